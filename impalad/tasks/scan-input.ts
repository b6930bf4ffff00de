import { emptySelect, quoteName } from '../../base/index.ts';
import { connectorNamed, type ReadContext } from '../../connectors/index.ts';
import type { StatementOptions } from '../../kernel/index.ts';
import type { ScanInput } from '../protocol.ts';

type Splits = ScanInput['splits'];

export interface OpenContext {
  readonly context: ReadContext;
  cleanUp(): Promise<void>;
}

export interface Wave extends OpenContext {
  /** For the statement that reads the wave. */
  readonly statement: StatementOptions;
}

let nextTableId = 1;

export async function selectSplits(input: ScanInput, splits: Splits, context: ReadContext): Promise<string> {
  const connector = await connectorNamed(input.connector);
  const parts = splits.map(({ part }) => part);
  const rows = parts.length > 0 ? await connector.open(input.scan, parts, context) : emptySelect(input.columns);
  const names = input.columns.map(({ name }) => quoteName(name)).join(', ');
  const where = input.where ? ` WHERE ${input.where}` : '';
  return names ? `SELECT ${names} FROM (${rows}) AS scan(${names})${where}` : `SELECT true FROM (${rows})${where}`;
}

/** The first splits that fit both bounds, and at least one. */
function nextWave(splits: Splits, maxCount: number, maxBytes: number): Splits {
  let bytes = 0;
  const end = splits.findIndex((split, index) => {
    bytes += split.cacheBytes;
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
  context: ReadContext,
  openWave: (splits: number) => Wave,
): Promise<string> {
  // The other half is for the fragment's other scans, and for other queries.
  const maxBytes = context.cache.capacityBytes / 2;
  const { limit = Infinity } = input;
  let maxCount = limit === Infinity ? Infinity : 1;
  if (nextWave(input.splits, maxCount, maxBytes).length === input.splits.length) {
    return selectSplits(input, input.splits, context);
  }

  const { kernel } = context;
  const table = `scanned_${nextTableId++}`;
  context.onCleanUp(async () => void (await kernel.run(`DROP TABLE IF EXISTS ${table}`)));
  let rows = 0;
  for (let rest = input.splits; rest === input.splits || (rest.length > 0 && rows < limit); maxCount *= 2) {
    const splits = nextWave(rest, maxCount, maxBytes);
    const write = rest === input.splits ? `CREATE TABLE ${table} AS` : `INSERT INTO ${table}`;
    const wave = openWave(splits.length);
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
