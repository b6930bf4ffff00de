import type { Literal } from '../../../connectors/index.ts';
import type { Dialect } from '../../settings.ts';
import { applyEdits, type Edit } from '../edited-sql.ts';
import { isWord, type Token, tokenize } from '../lexer.ts';
import { constantOf } from './constants.ts';

/** Text, a safe integer, or any other value as an SQL constant of its exact type. */
export type ParameterValue = string | number | { readonly constant: string };

/** A query whose text is the same for all values of its parameters. */
export interface Slots {
  readonly sql: string;
  readonly values: readonly Literal[];
}

/** A slot is this text and its number in a cast that fails, so the optimiser knows its type and cannot fold it. */
export const SLOT_MARK = 'springbok slot ';

/** `fill` gives the SQL for the parameter at a position among the tokens, or leaves it to be a constant. */
function replaceParameters(
  sql: string,
  tokens: readonly Token[],
  values: readonly ParameterValue[],
  dialect: Dialect,
  fill?: (value: ParameterValue, at: number) => string | undefined,
): string {
  const pending = values.values();
  const edits = tokens.flatMap(({ kind, start, end }, at): Edit[] => {
    const value = kind === 'parameter' ? pending.next().value : undefined;
    if (value === undefined) return [];
    const constant = typeof value === 'object' ? value.constant : constantOf(value, '', dialect);
    // The spaces keep a constant from merging with a neighbour, as in E'...' or --1.
    return [{ start, end, replacement: ` ${fill?.(value, at) ?? constant} ` }];
  });
  return applyEdits(sql, edits);
}

/** The statement with its parameters' values as constants. */
export function withConstants(sql: string, values: readonly ParameterValue[], dialect: Dialect): string {
  return values.length === 0 ? sql : replaceParameters(sql, tokenize(sql, dialect), values, dialect);
}

function literalOf(value: ParameterValue): Literal | undefined {
  if (typeof value === 'number') return { type: Math.abs(value) < 2 ** 31 ? 'INTEGER' : 'BIGINT', text: String(value) };
  if (typeof value === 'object' || /[\0\p{Surrogate}]/u.test(value) || value.includes(SLOT_MARK)) return undefined;
  const isDate = /^[1-9]\d{3}-\d\d-\d\d$/.test(value) && new Date(value).toJSON()?.startsWith(value);
  return { type: isDate ? 'DATE' : 'VARCHAR', text: value };
}

const MAX_SLOTS = 100;

/** For a plain SELECT of the standard dialect: slots in the place of the parameters of its WHERE clause. */
export function withSlots(sql: string, given: readonly ParameterValue[]): Slots | undefined {
  if (given.length === 0 || given.length > MAX_SLOTS || sql.includes(SLOT_MARK)) return undefined;
  const tokens = tokenize(sql);
  const isPlain = tokens.every((token, at) => isWord(token, 'SELECT', 'JOIN', 'PIVOT', 'PIVOT_WIDER') === (at === 0));
  const start = tokens.findIndex((token) => token.depth === 0 && isWord(token, 'WHERE'));
  if (!isPlain || start < 0) return undefined;
  const end = tokens.findIndex(
    (token, at) => at > start && isWord(token, 'GROUP', 'HAVING', 'QUALIFY', 'ORDER', 'LIMIT'),
  );
  const values: Literal[] = [];
  const slotted = replaceParameters(sql, tokens, given, 'standard', (value, at) => {
    const literal = at > start && (at < end || end < 0) ? literalOf(value) : undefined;
    if (!literal) return undefined;
    const mark = `'${SLOT_MARK}${values.push(literal) - 1}'`;
    return `CAST(${literal.type === 'VARCHAR' ? `CAST(${mark} AS UUID)` : mark} AS ${literal.type})`;
  });
  return values.length > 0 ? { sql: slotted.replace(/[\s;]+$/, ''), values } : undefined;
}
