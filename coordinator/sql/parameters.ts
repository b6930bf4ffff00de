import { SpringbokError } from '../../kernel/errors.ts';
import type { Dialect } from '../settings.ts';
import { applyEdits } from './edited-sql.ts';
import { quoteString, tokenize } from './lexer.ts';

export type Parameter =
  | null
  | boolean
  | number
  | bigint
  | string
  | Date
  | Uint8Array
  | readonly Parameter[]
  | { readonly [name: string]: Parameter };

/** An array for `?` and `$1`, an object for `$name`. */
export type Parameters = readonly Parameter[] | Readonly<Record<string, Parameter>>;

function refuse(message: string): never {
  throw new SpringbokError('INVALID_QUERY', message);
}

function constantOf(value: Parameter | undefined, name: string, dialect: Dialect): string {
  if (value === undefined) refuse(`No value was given for the parameter ${name}`);
  if (value === null) return 'NULL';
  // A bare string takes the type that its place needs, such as DATE.
  if (typeof value === 'string') return quoteString(value, dialect);
  if (typeof value === 'boolean') return String(value);
  if (typeof value === 'bigint' && BigInt.asIntN(128, value) !== value) return `CAST('${value}' AS BIGNUM)`;
  if (typeof value === 'bigint' || Number.isSafeInteger(value)) return `(${value})`;
  if (typeof value === 'number') return `CAST('${value}' AS DOUBLE)`;
  if (value instanceof Date) {
    if (Number.isNaN(value.getTime())) refuse(`The parameter ${name} is an invalid Date`);
    return `CAST('${value.toISOString()}' AS TIMESTAMPTZ)`;
  }
  if (value instanceof Uint8Array) return `from_hex('${Buffer.from(value).toString('hex')}')`;
  if (Array.isArray(value)) return `[${value.map((item) => constantOf(item, name, dialect)).join(', ')}]`;
  if (![Object.prototype, null].includes(Object.getPrototypeOf(value))) refuse(`The parameter ${name} is no SQL value`);
  const fields = Object.entries(value).map(
    ([key, item]) => `\`${key.replaceAll('`', '``')}\` := ${constantOf(item, name, dialect)}`,
  );
  return `struct_pack(${fields.join(', ')})`;
}

/** Writes the values into the statement as constants, since only a query without parameters can be planned. */
export function bindParameters(sql: string, parameters: Parameters = [], dialect: Dialect = 'standard'): string {
  const values = new Map(
    Array.isArray(parameters)
      ? parameters.map((value, index) => [String(index + 1), value])
      : Object.entries(parameters).map(([name, value]) => [name.toLowerCase(), value]),
  );
  const unused = new Set(values.keys());
  let lastPosition = 0;
  const edits = tokenize(sql, dialect)
    .filter(({ kind }) => kind === 'parameter')
    .map(({ text, start, end }) => {
      const key = text.slice(1).toLowerCase() || String(lastPosition + 1);
      lastPosition = Math.max(lastPosition, Number(key) || 0);
      unused.delete(key);
      // The spaces keep a constant from merging with a neighbour, as in E'...' or --1.
      return { start, end, replacement: ` ${constantOf(values.get(key), `$${key}`, dialect)} ` };
    });
  for (const key of unused) refuse(`The statement has no parameter $${key}`);
  return applyEdits(sql, edits);
}
