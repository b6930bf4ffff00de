import { Session } from '../coordinator/index.ts';
import { ask, difference, openBareDuckDb } from '../test/support/answers.ts';
import { ensureTpch } from '../test/tpc/data.ts';
import { overFiles } from '../test/tpc/queries.ts';
import { childDaemons, megabytesOf } from './processes.ts';

// How evenly TPC-H spreads over daemons, and in how much memory (Linux):
// npx tsx bench/distribution.ts [SCALE] [DAEMONS] [MEMORY]

const [scale = 1, daemons = 4] = process.argv.slice(2, 4).map(Number);
const data = await ensureTpch(scale);
if (!data) process.exit(1);
const session = await Session.open({ daemons, memory: process.argv[4] });
const duckdb = await openBareDuckDb();
const percentOfLargest = (amounts: number[]): number =>
  Math.round((100 * Math.max(...amounts)) / amounts.reduce((sum, amount) => sum + amount));

const totalCpu: number[] = Array(daemons).fill(0);
const table: Record<string, object> = {};
for (const query of data.queries) {
  const sql = overFiles(query.sql, data);
  const { profile, ...answer } = await ask(session, sql);
  const fault = difference(answer, await duckdb.ask(sql), { ordered: true });
  if (fault) process.exitCode = 1;
  profile.daemons.forEach(({ cpuMs }, index) => {
    totalCpu[index] += cpuMs;
  });
  table[query.name] = {
    answer: fault ?? 'equals DuckDB',
    'rows to coordinator, beyond the result': profile.rowsToCoordinator - profile.rows,
    "busiest daemon's CPU %": percentOfLargest(profile.daemons.map(({ cpuMs }) => cpuMs)),
    'MB shuffled': Math.round(profile.bytesShuffled / 1e5) / 10,
  };
}
console.table(table);
console.log(`Over all queries, the busiest daemon used ${percentOfLargest(totalCpu)}% of the daemons' CPU time.`);
console.log(`Peak resident memory of the daemons, in MB: ${childDaemons().map((pid) => megabytesOf(pid, 'VmHWM'))}`);
await session.close();
duckdb.close();
