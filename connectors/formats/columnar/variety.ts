import { foldName } from '../../../base/index.ts';
import type { ColumnPath, Literal } from '../../contracts/filter.ts';
import { comparable, type Domain, type Key } from '../comparable.ts';
import type { InspectedFile } from '../format.ts';
import type { ChunkStatistics, ColumnarProfile } from './profile.ts';
import { plainLeafAt } from './prune.ts';

// What footers show of how a column's values are spread. These guesses choose plans, and no result depends on them.

type Files = readonly InspectedFile<ColumnarProfile>[];

/** A dictionary with more entries than this share of its chunk's rows is probably a small part of all values. */
const MAX_DICTIONARY_SHARE = 0.1;

function chunksOf(
  files: Files,
  column: ColumnPath,
): Array<{ chunk: ChunkStatistics; rows: number; domain: Domain | undefined }> {
  const path = column.map(foldName);
  return files.flatMap(({ profile: { schema, groups } }) => {
    const index = plainLeafAt(path, schema);
    const domain = schema.leaves[index]?.domain;
    return index < 0
      ? []
      : groups.map(({ chunks, rows }) => ({ chunk: chunks[index] as ChunkStatistics, rows, domain }));
  });
}

/** Whether the bounds of any two row groups are apart. */
export function isClusteredBy(files: Files, column: ColumnPath): boolean {
  let lowestMax: Key | undefined;
  let highestMin: Key | undefined;
  for (const { chunk, domain } of chunksOf(files, column)) {
    if (!domain || chunk.min === undefined || chunk.max === undefined) continue;
    const keyOf = domain.kind === 'text' ? String : Number;
    if (lowestMax === undefined || keyOf(chunk.max) < lowestMax) lowestMax = keyOf(chunk.max);
    if (highestMin === undefined || keyOf(chunk.min) > highestMin) highestMin = keyOf(chunk.min);
    if (lowestMax < highestMin) return true;
  }
  return false;
}

/** From the range of whole numbers, or from the sizes of dictionaries. */
export function guessDistinct(files: Files, column: string): number | undefined {
  const chunks = chunksOf(files, [column]);
  let [low, high, largest, total] = [Infinity, -Infinity, 0, 0];
  for (const { chunk, rows, domain } of chunks) {
    const isCountable = domain && domain.kind !== 'text' && domain.kind !== 'float' && chunk.min !== undefined;
    low = Math.min(low, isCountable ? Number(chunk.min) : -Infinity);
    high = Math.max(high, isCountable ? Number(chunk.max) : Infinity);
    const { distinct = Infinity } = chunk;
    largest = Math.max(largest, distinct <= MAX_DICTIONARY_SHARE * rows ? distinct : Infinity);
    total += distinct;
  }
  const guess = Math.min(high - low + 1, total, isClusteredBy(files, [column]) ? Infinity : largest);
  return chunks.length > 0 && Number.isFinite(guess) ? guess : undefined;
}

/** As `Table.positionOf`. */
export function positionOf(files: Files, column: string, literal: Literal): number | undefined {
  const chunks = chunksOf(files, [column]);
  const domain = chunks[0]?.domain;
  const constant = domain && domain.kind !== 'text' ? comparable(domain, literal) : undefined;
  if (!constant) return undefined;
  let [low, high] = [Infinity, -Infinity];
  for (const { chunk, domain: own } of chunks) {
    if (own !== domain || chunk.min === undefined || chunk.max === undefined) return undefined;
    low = Math.min(low, Number(constant.keyOf(chunk.min)));
    high = Math.max(high, Number(constant.keyOf(chunk.max)));
  }
  const position = (Number(constant.value) - low) / (high - low);
  return Number.isFinite(position) ? Math.min(1, Math.max(0, position)) : undefined;
}
