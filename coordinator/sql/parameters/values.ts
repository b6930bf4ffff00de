import { invalid } from '../../../base/index.ts';
import type { Dialect } from '../../settings.ts';
import { type Token, tokenize } from '../lexer.ts';
import { constantOf, type Parameter, type ParameterValue, unroundedConstantsOf } from './constants.ts';
import { parameterFamilies } from './families.ts';

/** An array for `?` and `$1`, an object for `$name`. */
export type Parameters = readonly Parameter[] | Readonly<Record<string, Parameter>>;

function typedValue(value: Parameter | undefined, key: string, dialect: Dialect): ParameterValue {
  const isWhole = (typeof value === 'number' || typeof value === 'bigint') && Number.isSafeInteger(Number(value));
  if (isWhole) return Number(value);
  return typeof value === 'string' ? value : { constant: constantOf(value, `$${key}`, dialect) };
}

/** A program's values as they travel in a request: one for each parameter in the text, in its order. */
export function parameterValues(
  sql: string,
  parameters: Parameters = [],
  dialect: Dialect = 'standard',
): ParameterValue[] {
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
  const typed = new Map([...keys].map(([token, key]) => [token, typedValue(values.get(key), key, dialect)]));
  for (const family of keys.size > 1 ? parameterFamilies(tokens) : []) {
    const names = family.map((token) => keys.get(token) as string);
    const members = names.map((key) => values.get(key) as Parameter);
    const shared = unroundedConstantsOf(members, `$${names[0]}, with those beside it,`, dialect);
    for (const [at, constant] of shared?.entries() ?? []) typed.set(family[at] as Token, { constant });
  }
  for (const key of unused) invalid(`The statement has no parameter $${key}`);
  return [...typed.values()];
}
