import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from '../coordinator/index.ts';
import { childDaemons, megabytesOf } from './processes.ts';

// Memory while a large result streams from three daemons to a client (Linux): npx tsx bench/streaming.ts [ROWS]

const rows = Number(process.argv[2] ?? 50e6);
const folder = mkdtempSync(join(tmpdir(), 'springbok-streaming-'));
const file = join(folder, 'rows.parquet');
// Another process writes the file, so that its memory is not counted here.
const write = `const { DuckDBInstance } = await import('@duckdb/node-api');
  await (await (await DuckDBInstance.create()).connect()).run(process.argv[1]);`;
const copy = `COPY (SELECT i AS id, 'row ' || i AS name FROM range(${rows}) t(i)) TO '${file}'`;
execFileSync(process.execPath, ['--input-type=module', '-e', write, copy]);

const db = await connect({ daemons: 3 });

const table: object[] = [];
let streamed = 0;
for await (const batch of db.stream(`FROM '${file}'`)) {
  streamed += batch.numRows;
  if (streamed < ((table.length + 1) * rows) / 5) continue;
  const daemons = Math.max(...childDaemons().map((pid) => megabytesOf(pid, 'VmHWM')));
  table.push({
    rows: streamed,
    'client and coordinator, peak MB': megabytesOf('self', 'VmHWM'),
    'largest daemon, peak MB': daemons,
  });
}
console.table(table);
await db.close();
rmSync(folder, { recursive: true });
