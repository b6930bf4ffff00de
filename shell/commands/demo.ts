import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { countText, sumBy } from '../../base/index.ts';
import { type QueryProfile, Session, type SessionOptions, writeSampleData } from '../../coordinator/index.ts';
import { printOwnTable } from '../output/formats.ts';
import { print } from '../output/standard-output.ts';
import { ScriptRunner } from '../script-runner.ts';
import { Shell } from '../shell.ts';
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

async function printShares({ daemons, rowsToCoordinator }: QueryProfile, signal: AbortSignal): Promise<void> {
  const total = sumBy(daemons, ({ rowsScanned }) => rowsScanned);
  const rows = daemons.map(({ name, rowsScanned, bytesRead, cpuMs }) => [
    name,
    countText(rowsScanned),
    `${countText((100 * rowsScanned) / total)}%`,
    ...[bytesRead.local, bytesRead.remote, cpuMs].map(countText),
  ]);
  await printOwnTable(['daemon', 'rows scanned', 'share', 'local bytes', 'remote bytes', 'CPU ms'], rows, signal);
  const sent = countText(rowsToCoordinator);
  await print([`The daemons scanned ${countText(total)} rows, and sent ${sent} to the coordinator.\n`], signal);
}

/** Shows the SQL, the plan, the result and each daemon's share. Relative paths start in `folder`. */
export async function showDemo(demo: Demo, folder: string, stopping: AbortSignal): Promise<void> {
  const { introduction, sql, ...cluster } = demo;
  const heading = (title: string): Promise<void> => print([`\n== ${title} ==\n\n`], stopping);
  await print([`${introduction}\n`], stopping);
  await heading('SQL');
  await print([`${sql};\n`], stopping);
  const session = await Session.open({ ...cluster, workingDirectory: folder });
  const shell = new Shell(session, {});
  const run = (text: string): Promise<void> => new ScriptRunner(shell, stopping).run([{ text }]);
  try {
    await heading('Plan');
    await run(`EXPLAIN ${sql}`);
    await heading('Result');
    await run(sql);
    await heading("Each daemon's share");
    if (shell.lastProfile) await printShares(shell.lastProfile, stopping);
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
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }, cleanUpMs);
}

export function runDemo(): Promise<void> {
  return withSampleData((folder, stopping) => showDemo(FILES_DEMO, folder, stopping));
}
