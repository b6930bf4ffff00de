import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type QueryProfile, Session, type SessionOptions, writeSampleData } from '../../coordinator/index.ts';
import { OutputClosed, print } from '../output/standard-output.ts';
import { TablePrinter } from '../output/table.ts';
import { runStatement } from '../run-statement.ts';
import { untilStopped } from '../stop-signals.ts';

export interface Demo extends Pick<SessionOptions, 'daemons' | 'sources'> {
  readonly introduction: string;
  readonly sql: string;
}

const FILES_DEMO: Demo = {
  introduction: 'One statement joins partitioned Parquet with CSV, JSON and Excel, on a coordinator and two daemons.',
  daemons: 2,
  sql: `SELECT r.region, p.category, count(*) AS orders,
       round(sum(o.total * f.rate::DECIMAL(8, 4)), 2) AS revenue_eur
FROM 'orders' o
JOIN 'regions.csv' r USING (region_id)
JOIN 'products.json' p USING (product_id)
JOIN read_excel('rates.xlsx', sheet => '2026') f USING (currency)
WHERE o.quarter >= 3
GROUP BY ALL
ORDER BY revenue_eur DESC
LIMIT 8`,
};

function* sharesOf({ daemons, rowsToCoordinator }: QueryProfile): Iterable<string> {
  const count = (value: number): string => Math.round(value).toLocaleString('en-US');
  const total = daemons.reduce((sum, { rowsScanned }) => sum + rowsScanned, 0);
  const amounts = ['rows scanned', 'share', 'local bytes', 'remote bytes', 'CPU ms'];
  const table = new TablePrinter([
    { name: 'daemon', type: 'VARCHAR' },
    ...amounts.map((name) => ({ name, type: 'BIGINT' })),
  ]);
  yield* table.addRows(
    daemons.map(({ name, rowsScanned, bytesRead, cpuMs }) => [
      name,
      count(rowsScanned),
      `${count((100 * rowsScanned) / total)}%`,
      ...[bytesRead.local, bytesRead.remote, cpuMs].map(count),
    ]),
  );
  yield* table.end();
  yield `The daemons scanned ${count(total)} rows, and sent ${count(rowsToCoordinator)} to the coordinator.\n`;
}

/** Shows the SQL, the plan, the result and each daemon's share. Relative paths start in `folder`. */
export async function showDemo(demo: Demo, folder: string, stopping: AbortSignal): Promise<void> {
  const { introduction, sql, ...cluster } = demo;
  const heading = (title: string): Promise<void> => print([`\n== ${title} ==\n\n`], stopping);
  await print([`${introduction}\n`], stopping);
  await heading('SQL');
  await print([`${sql};\n`], stopping);
  const session = await Session.open({ ...cluster, workingDirectory: folder });
  try {
    await heading('Plan');
    await runStatement(session, `EXPLAIN ${sql}`, {}, stopping);
    await heading('Result');
    const profile = await runStatement(session, sql, {}, stopping);
    await heading("Each daemon's share");
    if (profile) await print(sharesOf(profile), stopping);
  } finally {
    await session.close();
  }
}

/** Lends a folder of sample data, and leaves nothing behind: the engine's caches go there too. */
export function withSampleData(
  use: (folder: string, stopping: AbortSignal) => Promise<void>,
  cleanUpMs?: number,
): Promise<void> {
  return untilStopped(async (stopping) => {
    const folder = await mkdtemp(join(tmpdir(), 'springbok-demo-'));
    process.env.SPRINGBOK_HOME = join(folder, 'state');
    try {
      await writeSampleData(folder);
      await use(folder, stopping);
    } catch (error) {
      if (!(error instanceof OutputClosed)) throw error;
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }, cleanUpMs);
}

export function runDemo(): Promise<void> {
  return withSampleData((folder, stopping) => showDemo(FILES_DEMO, folder, stopping));
}
