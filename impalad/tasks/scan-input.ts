import { sumBy } from '../../base/index.ts';
import type { ReadContext } from '../../connectors/index.ts';
import type { StatementOptions } from '../../kernel/index.ts';
import type { ScanInput } from '../protocol.ts';
import { isHot, type OpenContext, type ScanItem, selectSplits } from './select-splits.ts';

export interface Wave extends OpenContext {
  /** For the statement that reads the wave. */
  readonly statement: StatementOptions;
}

let nextTableId = 1;

/** The first splits that fit both bounds, and at least one. */
function nextWave(splits: readonly ScanItem[], maxCount: number, maxBytes: number): readonly ScanItem[] {
  let bytes = 0;
  const end = splits.findIndex((split, index) => {
    bytes += isHot(split) ? 0 : split.cacheBytes;
    return index > 0 && (index >= maxCount || bytes > maxBytes);
  });
  return end < 0 ? splits : splits.slice(0, end);
}

/**
 * Gives a SELECT of a scan's rows. Splits that fit the file cache together are read by the fragment itself. Otherwise,
 * and under a limit, they are read in waves into a table that can spill, each wave freeing the cache for the next.
 */
export async function openScan(
  input: ScanInput,
  items: readonly ScanItem[],
  context: ReadContext,
  openWave: (splits: number) => Wave,
): Promise<string> {
  // The other half is for the fragment's other scans, and for other queries.
  const maxBytes = context.cache.capacityBytes / 2;
  const { limit = Infinity } = input;
  let maxCount = limit === Infinity ? Infinity : 1;
  if (nextWave(items, maxCount, maxBytes).length === items.length) {
    return selectSplits(input, items, context);
  }

  const { kernel } = context;
  const table = `scanned_${nextTableId++}`;
  context.onCleanUp(async () => void (await kernel.run(`DROP TABLE IF EXISTS ${table}`)));
  let rows = 0;
  for (let rest = items; rest === items || (rest.length > 0 && rows < limit); maxCount *= 2) {
    const splits = nextWave(rest, maxCount, maxBytes);
    const write = rest === items ? `CREATE TABLE ${table} AS` : `INSERT INTO ${table}`;
    const wave = openWave(sumBy(splits, (split) => (isHot(split) ? split.splits.length : 1)));
    try {
      const select = await selectSplits(input, splits, wave.context);
      const tail = limit === Infinity ? '' : ` LIMIT ${limit - rows}`;
      rows += await kernel.run(`${write} ${select}${tail}`, wave.statement);
    } finally {
      await wave.cleanUp();
    }
    rest = rest.slice(splits.length);
  }
  return `SELECT * FROM ${table}`;
}
