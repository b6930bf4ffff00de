// Runs TPC-H from HDFS as MapReduce jobs on the test cluster, and compares each answer with bare DuckDB's.
// Usage, after a build: npx tsx bench/mapreduce.ts [--scale 0.01] [--parallel 2] [q01 q02 ...]
import { parseArgs } from 'node:util';
import { mapBounded } from '../base/index.ts';
import { Session } from '../coordinator/index.ts';
import { tpchOnHdfs, uniqueFolder } from '../test/mapreduce/support.ts';
import { requireService } from '../test/services/index.ts';
import { ask, difference, openBareDuckDb } from '../test/support/answers.ts';
import { removeFromHdfs } from '../test/support/upload.ts';
import { ensureTpch } from '../test/tpc/data.ts';
import { overFiles } from '../test/tpc/queries.ts';

const { values, positionals } = parseArgs({
  options: { scale: { type: 'string', default: '0.01' }, parallel: { type: 'string', default: '2' } },
  allowPositionals: true,
});
const [env, local] = await Promise.all([requireService('yarn'), ensureTpch(Number(values.scale))]);
if (!env || !local) process.exit(1);
Object.assign(process.env, env);

const folder = uniqueFolder();
const session = await Session.open({ settings: { engine: 'mapreduce' } });
const duckdb = await openBareDuckDb();
try {
  const remote = await tpchOnHdfs(env, local, folder);
  const queries = local.queries.filter(({ name }) => positionals.length === 0 || positionals.includes(name));
  const faults = await mapBounded(queries, Number(values.parallel), async ({ name, sql }) => {
    try {
      const expected = await duckdb.ask(overFiles(sql, local));
      const actual = await ask(session, overFiles(sql, remote));
      const { daemons: tasks, elapsedMs } = actual.profile;
      const jobs = new Set(tasks.flatMap((task) => /^attempt_\d+_\d+/.exec(task.name) ?? [])).size;
      const fault = jobs === 0 ? 'no job ran' : difference(actual, expected, { ordered: true });
      console.log(
        `${name}\t${jobs} jobs\t${tasks.length} tasks\t${Math.round(elapsedMs / 1000)} s\t${fault ?? 'same'}`,
      );
      return fault;
    } catch (error) {
      console.log(`${name}\t${error}`);
      return error;
    }
  });
  const same = faults.filter((fault) => fault === undefined).length;
  console.log(`${same} of ${queries.length} answers equal bare DuckDB's`);
  process.exitCode = same > 0 && same === queries.length ? 0 : 1;
} finally {
  await session.close();
  duckdb.close();
  await removeFromHdfs(env, folder);
}
