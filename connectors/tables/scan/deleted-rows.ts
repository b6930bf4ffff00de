import { Int64, makeData } from 'apache-arrow';
import { getOrCreate, mapBounded, messageOf, sizedCache, sumBy } from '../../../base/index.ts';
import { batchOf } from '../../batch-builder.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { cannotRead } from '../../storage/failures.ts';
import { readBytes } from '../../storage/index.ts';
import type { FileInfo } from '../../storage/storage.ts';
import type { PositionDeletes } from '../table-snapshot.ts';
import { decodeVector, unframeVector } from './deletion-vector.ts';
import { withFileRows } from './select-file.ts';

/** A row's place in a scan is its file's number above this many bits of its position. */
export const POSITION_BITS = 40;
const PARALLEL_FILES = 8;
const BATCH_ROWS = 1 << 20;

type PositionsByPath = ReadonlyMap<string, BigInt64Array>;

/** Both are weighed in bytes. */
const knownVectors = sizedCache<BigInt64Array>(128 << 20);
const knownLists = sizedCache<PositionsByPath>(128 << 20);

function decoded(location: string, decode: () => BigInt64Array): BigInt64Array {
  try {
    return decode();
  } catch (error) {
    const reason = error instanceof RangeError ? 'it is cut off' : messageOf(error);
    throw cannotRead('BAD_DATA', location, `a deletion vector is damaged: ${reason}`);
  }
}

async function readVector(
  { file, range, count }: PositionDeletes & { kind: 'vector' },
  context: ReadContext,
): Promise<BigInt64Array> {
  const key = JSON.stringify([file.location, file.identity, range, count]);
  const known = knownVectors.get(key);
  if (known) return known;
  const framed = Buffer.from((await readBytes(file, range, context)).buffer);
  const positions = decoded(file.location, () => decodeVector(unframeVector(framed), count));
  knownVectors.set(key, positions, { size: key.length + positions.byteLength });
  return positions;
}

async function readList(file: FileInfo, format: string, context: ReadContext): Promise<PositionsByPath> {
  const key = JSON.stringify([file.location, file.identity]);
  const known = knownLists.get(key);
  if (known) return known;
  const lists = new Map<string, BigInt64Array>();
  await withFileRows(file, format, ['file_path', 'pos'], context, async (select) => {
    const sql = `SELECT CAST(file_path AS VARCHAR), list(CAST(pos AS BIGINT)) FROM (${select}) WHERE pos >= 0 GROUP BY 1`;
    for await (const batch of context.kernel.stream(sql, context.statement)) {
      const [paths, positions] = [batch.getChildAt(0), batch.getChildAt(1)];
      for (let row = 0; row < batch.numRows; row++) lists.set(paths?.get(row), positions?.get(row).toArray().slice());
    }
  });
  knownLists.set(key, lists, { size: key.length + sumBy([...lists], ([path, own]) => path.length + own.byteLength) });
  return lists;
}

/** A SELECT of the places of the deleted rows. `deletes` has an entry for each file's number. */
export async function selectDeleted(
  deletes: ReadonlyArray<readonly PositionDeletes[]>,
  context: ReadContext,
): Promise<string> {
  const lists = new Map<string, Promise<PositionsByPath>>();
  const positionsOf = async (one: PositionDeletes): Promise<BigInt64Array | undefined> => {
    if (one.kind === 'vector') return readVector(one, context);
    if (one.kind === 'inline')
      return decoded(one.origin, () => decodeVector(Buffer.from(one.base64, 'base64'), one.count));
    return (await getOrCreate(lists, one.file.location, () => readList(one.file, one.format, context))).get(one.path);
  };
  const numbered = deletes.flatMap((own, number) => own.map((one) => ({ one, number })));
  const found = await mapBounded(numbered, PARALLEL_FILES, async ({ one, number }) => ({
    number,
    positions: (await positionsOf(one)) ?? new BigInt64Array(),
  }));
  const buffer = context.createRowBuffer([{ name: 'place', type: 'BIGINT' }]);
  const capacity = Math.min(
    BATCH_ROWS,
    sumBy(found, ({ positions }) => positions.length),
  );
  // Halves of 32 bits are far quicker than bigints.
  let [places, filled] = [new Uint32Array(2 * capacity), 0];
  const flush = async (): Promise<void> => {
    await buffer.append(
      batchOf([makeData({ type: new Int64(), data: new BigInt64Array(places.buffer, 0, filled / 2) })]),
    );
    [places, filled] = [new Uint32Array(2 * capacity), 0];
  };
  for (const { number, positions } of found) {
    const halves = new Uint32Array(positions.buffer, positions.byteOffset, 2 * positions.length);
    for (let at = 0; at < halves.length; at += 2) {
      const high = halves[at + 1] as number;
      // No file has so many rows, and the position must not pass for one of the next file.
      if (high >>> (POSITION_BITS - 32) !== 0) continue;
      places[filled++] = halves[at] as number;
      places[filled++] = (number << (POSITION_BITS - 32)) | high;
      if (filled === places.length) await flush();
    }
  }
  if (filled > 0) await flush();
  return buffer.seal();
}
