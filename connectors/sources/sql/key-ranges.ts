import { isInteger } from '../../../base/index.ts';
import { uuidText } from '../../casts/fits-type.ts';
import type { Filter } from '../../contracts/filter.ts';
import { translateFilters } from './conditions.ts';
import type { Ask } from './dialect.ts';
import { type Relation, referenceTo } from './relation.ts';
import { type Sql, sql, whereClause } from './statement.ts';

const ROWS_PER_SPLIT = 40_000;
const MAX_SPLITS = 16;

/** Splits are numbered in key order. The first and the last are open, so keys that arrive later fall in one too. */
export interface KeyRange {
  readonly index: number;
  readonly atLeast?: Sql | undefined;
  readonly below?: Sql | undefined;
  readonly label: string;
}

export const WHOLE_TABLE: KeyRange[] = [{ index: 0, label: 'all rows' }];

const uuidToNumber = (text: string): bigint => BigInt(`0x${text.replaceAll('-', '')}`);
const numberToUuid = (value: bigint): string => uuidText(value.toString(16).padStart(32, '0'));

export function isWorthSplitting({ key, estimatedRows }: Relation, filters: readonly Filter[]): boolean {
  if (!key || estimatedRows < 2 * ROWS_PER_SPLIT) return false;
  const { kernelType, comparing } = key.type;
  const isSpreadable = (isInteger(kernelType) || kernelType === 'UUID') && comparing?.key('') === '';
  // An equality leaves few rows, and each split would repeat the search for them.
  const looksUp = filters.some((filter) => filter.kind === 'in' || (filter.kind === 'compare' && filter.op === '='));
  return isSpreadable && !looksUp;
}

/** Cuts the span between the least and the greatest key into equal parts. It reads two index entries. */
export async function findKeyRanges(relation: Relation, filters: readonly Filter[], ask: Ask): Promise<KeyRange[]> {
  const { key, dialect } = relation;
  if (!key?.type.comparing) return WHOLE_TABLE;
  const { binding } = key.type.comparing;
  const reference = referenceTo(key, dialect);
  const keyFilters = filters.filter((filter) => filter.kind === 'compare' && filter.column[0] === key.name);
  const where = whereClause(translateFilters(keyFilters, relation).conditions);
  const end = async (direction: string): Promise<string | null | undefined> =>
    (await ask(sql`SELECT ${reference} FROM ${relation.from} t${where} ORDER BY 1 ${direction} LIMIT 1`))[0]?.[0];
  const [least, greatest] = [await end('ASC'), await end('DESC')];
  if (!least || !greatest) return WHOLE_TABLE;

  const [toNumber, toText] = key.type.kernelType === 'UUID' ? [uuidToNumber, numberToUuid] : [BigInt, String];
  const start = toNumber(least);
  const span = toNumber(greatest) - start + 1n;
  const rows = keyFilters.length > 0 ? Math.min(relation.estimatedRows, Number(span)) : relation.estimatedRows;
  const count = Math.min(MAX_SPLITS, Math.floor(rows / ROWS_PER_SPLIT), Number(span));
  if (count < 2) return WHOLE_TABLE;
  const cut = (index: number): string | undefined =>
    index > 0 && index < count ? toText(start + (span * BigInt(index)) / BigInt(count)) : undefined;
  return Array.from({ length: count }, (_, index) => {
    const [from, to] = [cut(index), cut(index + 1)];
    const atLeast = from === undefined ? undefined : sql`${reference} >= ${binding.one(from)}`;
    const below = to === undefined ? undefined : sql`${reference} < ${binding.one(to)}`;
    const label = `${from === undefined ? '' : `${from} <= `}${key.name}${to === undefined ? '' : ` < ${to}`}`;
    return { index, atLeast, below, label };
  });
}

/** Neighbours are read by one statement, which spares the server work. */
export function mergeNeighbours(ranges: readonly KeyRange[]): KeyRange[] {
  const merged: KeyRange[] = [];
  for (const range of ranges) {
    const previous = merged.at(-1)?.index === range.index - 1 ? merged.pop() : undefined;
    merged.push(previous ? { ...range, atLeast: previous.atLeast } : range);
  }
  return merged;
}
