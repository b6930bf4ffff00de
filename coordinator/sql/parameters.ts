import { SpringbokError } from '../../kernel/errors.ts';
import type { Dialect } from '../settings.ts';
import { applyEdits } from './edited-sql.ts';
import { tokenize } from './lexer.ts';
import { constantOf, type Parameter } from './parameter-constants.ts';

export type { Parameter };

/** An array for `?` and `$1`, an object for `$name`. */
export type Parameters = readonly Parameter[] | Readonly<Record<string, Parameter>>;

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
  for (const key of unused) throw new SpringbokError('INVALID_QUERY', `The statement has no parameter $${key}`);
  return applyEdits(sql, edits);
}
