import { SpringbokError } from '../../../base/errors.ts';
import type { Dialect } from '../../settings.ts';
import { applyEdits } from '../edited-sql.ts';
import { type Token, tokenize } from '../lexer.ts';
import { constantOf, type Parameter, unroundedConstantsOf } from './constants.ts';
import { parameterFamilies } from './families.ts';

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
  const tokens = tokenize(sql, dialect);
  const keys = new Map<Token, string>();
  for (const token of tokens.filter(({ kind }) => kind === 'parameter')) {
    const key = token.text.slice(1).toLowerCase() || String(lastPosition + 1);
    lastPosition = Math.max(lastPosition, Number(key) || 0);
    unused.delete(key);
    keys.set(token, key);
  }
  const constants = new Map([...keys].map(([token, key]) => [token, constantOf(values.get(key), `$${key}`, dialect)]));
  for (const family of keys.size > 1 ? parameterFamilies(tokens) : []) {
    const names = family.map((token) => keys.get(token) as string);
    const shared = unroundedConstantsOf(
      names.map((key) => values.get(key) as Parameter),
      `$${names[0]}, with those beside it,`,
      dialect,
    );
    for (const [at, constant] of shared?.entries() ?? []) constants.set(family[at] as Token, constant);
  }
  // The spaces keep a constant from merging with a neighbour, as in E'...' or --1.
  const edits = [...constants].map(([{ start, end }, constant]) => ({ start, end, replacement: ` ${constant} ` }));
  for (const key of unused) throw new SpringbokError('INVALID_QUERY', `The statement has no parameter $${key}`);
  return applyEdits(sql, edits);
}
