import { sizedCache } from '../../../base/index.ts';
import type { Literal } from '../../../connectors/index.ts';
import type { Dialect } from '../../settings.ts';
import { applyEdits, type Edit } from '../edited-sql.ts';
import { isWord, type Token, tokenize } from '../lexer.ts';
import { constantOf, type ParameterValue } from './constants.ts';
import { findOperands, type Operand } from './operands.ts';

/** A query whose text is the same for all values of its parameters, and of the constants that change from run to run. */
export interface Slots {
  readonly sql: string;
  readonly values: readonly Literal[];
}

/** A slot is this text and its number in a cast that fails, so the optimiser knows its type and cannot fold it. */
export const SLOT_MARK = 'springbok slot ';

/** The spaces keep a constant from merging with a neighbour, as in E'...' or --1. */
function constantFor(value: ParameterValue, dialect: Dialect): string {
  return ` ${typeof value === 'object' ? value.constant : constantOf(value, '', dialect)} `;
}

/** The edits that put each parameter's value in its place. */
function parameterEdits(tokens: readonly Token[], values: readonly ParameterValue[], dialect: Dialect): Edit[] {
  const parameters = tokens.filter(({ kind }) => kind === 'parameter').slice(0, values.length);
  return parameters.map(({ start, end }, at) => ({
    start,
    end,
    replacement: constantFor(values[at] as ParameterValue, dialect),
  }));
}

/** The statement with its parameters' values as constants. */
export function withConstants(sql: string, values: readonly ParameterValue[], dialect: Dialect): string {
  return values.length === 0 ? sql : applyEdits(sql, parameterEdits(tokenize(sql, dialect), values, dialect));
}

const MAX_SLOTS = 100;
const MAX_LENGTH = 20_000;

/** By a query's text without its operands: their texts when it was last seen, or null for those that have changed. */
const seenOperands = sizedCache<ReadonlyArray<string | null>>(1 << 20);

/** The operands that are parameters, or that had another value in an earlier query of the same shape. */
function changing(sql: string, operands: readonly Operand[]): Operand[] {
  const shape = applyEdits(
    sql,
    operands.map((operand) => ({ ...operand, replacement: '?' })),
  );
  const before = seenOperands.get(shape);
  const texts = operands.map(({ start, end, isParameter }, at) => {
    const text = sql.slice(start, end);
    return isParameter || (before && before[at] !== text) ? null : text;
  });
  seenOperands.set(shape, texts, { size: sql.length });
  return operands.filter((_, at) => texts[at] === null);
}

/** For a query of the standard dialect: slots in the place of the changing values that its WHERE clauses compare. */
export function withSlots(sql: string, given: readonly ParameterValue[]): Slots | undefined {
  if (sql.length > MAX_LENGTH || sql.includes(SLOT_MARK)) return undefined;
  const tokens = tokenize(sql);
  if (!isWord(tokens[0], 'SELECT', 'WITH', 'FROM') || tokens.some((token) => isWord(token, 'PIVOT', 'PIVOT_WIDER')))
    return undefined;
  const operands = findOperands(tokens, given).filter(({ literal }) => !literal.text.includes(SLOT_MARK));
  const slotted = operands.length > 0 ? changing(sql, operands) : [];
  if (slotted.length === 0 || slotted.length > MAX_SLOTS) return undefined;
  const slots = slotted.map(({ start, end, literal: { type } }, at): Edit => {
    const mark = `'${SLOT_MARK}${at}'`;
    return { start, end, replacement: ` CAST(${type === 'VARCHAR' ? `CAST(${mark} AS UUID)` : mark} AS ${type}) ` };
  });
  const others = parameterEdits(tokens, given, 'standard').filter(({ end }) => !slots.some((slot) => slot.end === end));
  const edits = [...slots, ...others].sort((a, b) => a.start - b.start);
  return { sql: applyEdits(sql, edits).replace(/[\s;]+$/, ''), values: slotted.map(({ literal }) => literal) };
}
