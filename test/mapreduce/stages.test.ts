import { rmSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { JobRunner } from '../../coordinator/execution/mapreduce/job-runner.ts';
import { Session } from '../../coordinator/index.ts';
import { writtenTables } from '../lakes/support.ts';
import { requireService } from '../services/index.ts';
import { caseChecker, cases } from '../sql/cases.ts';
import { ask, openBareDuckDb } from '../support/answers.ts';
import { withTables, writeSampleTables } from '../support/sample-tables.ts';
import { callHdfs, removeFromHdfs, uploadToHdfs } from '../support/upload.ts';
import { configurationWith, uniqueFolder } from './support.ts';

// How plans are cut into jobs, over real HDFS files. A job takes YARN seconds, so here each map task's work runs in
// this process. yarn.test.ts has the real jobs.

// All of them: MAPREDUCE_CASES=all npx vitest run test/mapreduce/stages
const STEP = 12;
const sample = (first: number) =>
  cases.filter((_, index) => process.env.MAPREDUCE_CASES === 'all' || index % STEP === first);

const [env, lakes] = await Promise.all([requireService('hdfs'), writtenTables()]);

describe.skipIf(!env)('MapReduce stages', async () => {
  const [local, folder] = [await writeSampleTables(), uniqueFolder()];
  const duckdb = await openBareDuckDb({ threads: '1' });
  const check = caseChecker(duckdb, local, `hdfs://${folder}`);
  const session = await Session.open({ threads: 1, settings: { engine: 'mapreduce' } });
  const asJob = vi.spyOn(JobRunner.prototype, 'asJob').mockImplementation(function (_, works, signal) {
    return Promise.all(works.map((work) => this.onCoordinator(JSON.parse(JSON.stringify(work)), signal)));
  });
  const tasksPerJob = () => asJob.mock.calls.map(([, works]) => works.length);
  const rowsOf = async (sql: string) => (await ask(session, withTables(sql, `hdfs://${folder}`))).rows;

  function configure(settings: object) {
    const all = { 'mapreduce.framework.name': 'yarn', 'springbok.mapreduce.directory': folder, ...settings };
    vi.stubEnv('HADOOP_CONF_DIR', configurationWith(env.HADOOP_CONF_DIR, local, all));
    vi.stubEnv('HADOOP_USER_NAME', env.HADOOP_USER_NAME);
  }

  beforeAll(() => uploadToHdfs(env, local, folder));
  beforeEach(() => void asJob.mockClear());
  afterAll(async () => {
    await session.close();
    duckdb.close();
    rmSync(local, { recursive: true });
    await removeFromHdfs(env, folder);
  });

  describe('with small input', () => {
    beforeAll(() => configure({}));

    it.each(sample(0))('$name', (one) => check(session, one));

    it('joins and aggregates in one job', async () => {
      const sql = 'SELECT count(name) FROM {sales} JOIN {customers} USING (customer) JOIN {products} USING (product)';
      expect([await rowsOf(sql), tasksPerJob()]).toEqual([[['20000']], [2]]);
    });

    it('computes random values once, however many tasks read them', async () => {
      const sql = `WITH c AS MATERIALIZED (SELECT customer, random() AS r FROM {customers})
        SELECT count(*) FROM (SELECT DISTINCT customer, r FROM {sales} JOIN c USING (customer))`;
      expect([await rowsOf(sql), tasksPerJob().length > 1]).toEqual([[['1000']], true]);
    });

    it('numbers the rows of a shared table whose size was only guessed', async () => {
      const sql = `WITH s AS MATERIALIZED (SELECT id FROM {sales} WHERE id % 7 < 6)
        SELECT max(n), count(DISTINCT n), (SELECT count(*) FROM s) FROM (SELECT row_number() OVER () AS n FROM s)`;
      expect(await rowsOf(sql)).toEqual([['20572', '20572', '20572']]);
    });

    it('keeps the collation of a shared table', async () => {
      const sql = `WITH p AS MATERIALIZED (SELECT label COLLATE NOCASE AS label, random() FROM {products})
        SELECT count(*) FROM p a JOIN p b USING (label)`;
      expect(await rowsOf(sql)).toEqual([['52']]);
    });

    it('runs nothing to explain', async () => {
      expect(String(await rowsOf('EXPLAIN SELECT sum(id) FROM {sales}'))).toContain('map-1');
      expect(tasksPerJob()).toEqual([]);
    });
  });

  it('refuses a working folder that others may write to', async () => {
    configure({ 'springbok.mapreduce.directory': `${folder}/open` });
    await callHdfs(env, 'PUT', `${folder}/open/${env.HADOOP_USER_NAME}/.springbok`, { op: 'MKDIRS', permission: 777 });
    await expect(rowsOf('SELECT sum(id) FROM {sales}')).rejects.toThrow('with permission 700');
  });

  describe('as with large input', () => {
    beforeAll(() => configure({ 'mapreduce.job.maps': 3, 'springbok.mapreduce.small-bytes': 0 }));

    it.each(sample(STEP / 2))('$name', (one) => check(session, one));

    it.each(['PARQUET', 'TEXTFILE', 'ICEBERG'])('changes the rows of a table stored as %s', async (format) => {
      vi.stubEnv('SPRINGBOK_HOME', `${local}/home`);
      const own = await Session.open({ threads: 1, settings: { engine: 'mapreduce' } });
      onTestFinished(() => own.close());
      const name = format.toLowerCase();
      await ask(
        own,
        `CREATE TABLE ${name} (id BIGINT, v INT) PARTITIONED BY (p INT) STORED AS ${format} LOCATION 'hdfs://${folder}/${name}'`,
      );
      await duckdb.run(`CREATE TABLE ${name} (id BIGINT, v INT, p INT)`);
      for (const sql of [
        `INSERT INTO ${name} SELECT id, 0, id % 2 FROM {sales} WHERE id < 9000`,
        `UPDATE ${name} SET v = 1, p = 2 WHERE id % 7 = 0`,
        `MERGE INTO ${name} t USING (FROM {sales} WHERE id % 3 = 0) s ON t.id = s.id
          WHEN MATCHED AND v = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET v = 2 WHEN NOT MATCHED THEN INSERT VALUES (s.id, 3, 1)`,
      ]) {
        asJob.mockClear();
        await ask(own, withTables(sql, `hdfs://${folder}`));
        await duckdb.run(withTables(sql, local));
        expect(tasksPerJob()).not.toEqual([]);
      }
      await ask(own, `OPTIMIZE TABLE ${name}`);
      const sums = `SELECT p, v, count(*), sum(id) FROM ${name} GROUP BY ALL ORDER BY ALL`;
      expect((await ask(own, sums)).rows).toEqual((await duckdb.ask(sums)).rows);
    });

    it.skipIf(!lakes).each(['vectors', 'keyed', 'delta_numbered'])(
      'leaves out the deleted rows of %s',
      async (name) => {
        const { path, answer } = lakes.named[name];
        await uploadToHdfs(env, path, `${folder}/${name}`);
        await uploadToHdfs(env, answer, `${folder}/${name}_answer`);
        const sumOf = (table: string) =>
          rowsOf(`SELECT count(*), sum(hash(*COLUMNS(*))) FROM 'hdfs://${folder}/${table}'`);
        const found = await sumOf(name);
        expect(tasksPerJob()).not.toEqual([]);
        expect(found).toEqual(await sumOf(`${name}_answer`));
      },
    );

    it('splits the files of a shuffle, so that each consumer reads only its share', async () => {
      expect(await rowsOf('SELECT count(*) FROM (SELECT id, max(note) FROM {sales} GROUP BY id)')).toEqual([['24000']]);
      const filesPerTask = asJob.mock.calls.map(([, works]) => works.map(({ outputs }) => outputs.length));
      expect(filesPerTask).toEqual([[1, 1, 1], [2, 2, 2], [1, 1, 1], [1]]);
    });
  });
});
