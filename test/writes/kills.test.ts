import { execFileSync } from 'node:child_process';
import { copyFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { bundle } from '../../build/bundle.mjs';
import { startCoordinator } from '../../coordinator/index.ts';
import { eventually, ROOT, useCommand } from '../shell/command.ts';
import { ask } from '../support/answers.ts';
import { storedUnder, uniqueName, useFolder, useHdfs, useS3, useSession } from './support.ts';

const folder = useFolder();
const [hdfs, s3] = [await useHdfs(), await useS3()];
const { start, folder: programs } = useCommand();
const { session, run, rows } = await useSession({ threads: 1 });
const server = await startCoordinator({ allow: [folder, hdfs?.url, s3?.url].filter(Boolean), threads: 1 });
afterAll(() => server.close());
const readOnly = await useSession({ coordinator: `127.0.0.1:${server.port}` });

type Step = [name: string, call: string, nth: number, outcome: 'old' | 'new'];

const STEPS: Step[] = [
  ['with one file staged', '^put .*staged$', 2, 'old'],
  ['before the record', '^put .*commit$', 1, 'old'],
  ['after the record', '^move', 1, 'new'],
  ['with one file moved', '^move', 2, 'new'],
  ['with all files moved', '^(removeFile|trash) .*parquet$', 1, 'new'],
  ['with one old file removed', '^(removeFile|trash) .*parquet$', 2, 'new'],
  ['before the commit is marked done', '^put .*done$', 1, 'new'],
];

// A bundle starts several times as quickly as the source. It finds the package and its dependencies beside it.
const stopAtStep = join(programs, 'stop-at-step.mjs');
copyFileSync(join(ROOT, 'package.json'), join(programs, 'package.json'));
symlinkSync(join(ROOT, 'node_modules'), join(programs, 'node_modules'));
await bundle(join(import.meta.dirname, 'stop-at-step.mjs'), stopAtStep);

const stopAt = (sql: string, writer: string, call: string, nth: number, signal: string) =>
  start([stopAtStep, sql, writer, call, String(nth), signal], {
    program: process.execPath,
  });

async function newTable(place: string) {
  const name = uniqueName();
  const location = `${place}/${name}`;
  await run(`CREATE EXTERNAL TABLE ${name} (v INT) PARTITIONED BY (p INT) STORED AS PARQUET LOCATION '${location}'`);
  const overwrite = (value: number) => `INSERT OVERWRITE ${name} VALUES (${value}, 1), (${value}, 2)`;
  return { name, location, overwrite };
}

const both = (value: number) => [`${value} 1`, `${value} 2`];

describe.concurrent.each([
  { storage: 'a local folder', place: folder, writer: 'local-writer', steps: STEPS },
  { storage: 'HDFS', place: hdfs?.url, writer: 'hdfs/writer', steps: STEPS },
  {
    storage: 'S3',
    place: s3?.url,
    writer: 'object-stores/s3-writer',
    steps: STEPS.toSpliced(3, 0, ['with one file copied', 'deleteObject .*staged', 1, 'new']),
  },
])('on $storage', ({ place, writer, steps }) => {
  test.skipIf(!place)('a kill at any step leaves the old rows or the new', async () => {
    const { name, location, overwrite } = await newTable(place);
    await run(overwrite(0));
    let current = 0;
    for (const [index, [when, call, nth, outcome]] of steps.entries()) {
      const { signal, stderr } = await stopAt(overwrite(index + 1), writer, call, nth, 'SIGKILL').ended;
      expect(signal, `${when}: ${stderr}`).toBe('SIGKILL');
      if (outcome === 'new') current = index + 1;

      const asKilled = await storedUnder(location);
      expect(await readOnly.rows(`FROM '${location}' ORDER BY p`), when).toEqual(both(current));
      expect(await readOnly.rows(`FROM '${location}/p=2'`), when).toEqual([`${current} 2`]);
      expect(await readOnly.rows(`FROM ${name} ORDER BY p`), when).toEqual(both(current));
      expect(await storedUnder(location), when).toEqual(asKilled);

      const use = [name, `'${location}'`, `'${location}/*/*.parquet'`][index % 3];
      expect(await rows(`FROM ${use} ORDER BY p`), when).toEqual(both(current));
      const files = await storedUnder(location);
      expect(
        files.filter((file) => file.endsWith('.parquet')),
        when,
      ).toHaveLength(2);
      // That includes what the writes before it had staged.
      if (outcome === 'new')
        expect(
          files.filter((file) => file.endsWith('.staged')),
          when,
        ).toEqual([]);
    }
  });
});

describe.concurrent.each([
  { storage: 'a local folder', place: folder, writer: 'local-writer' },
  { storage: 'HDFS', place: hdfs?.url, writer: 'hdfs/writer' },
])('on $storage', ({ place, writer }) => {
  test.skipIf(!place)('a replacement that is killed leaves the old columns and rows, or the new ones', async () => {
    const { name, location, overwrite } = await newTable(place);
    await run(overwrite(0));
    let expected = [
      { v: '0', p: '1' },
      { v: '0', p: '2' },
    ] as object[];
    for (const [index, [when, call, nth, outcome]] of STEPS.filter((_, index) =>
      [1, 2, 4, 6].includes(index),
    ).entries()) {
      const query = `SELECT 'x' AS c${index}, range AS k${index} FROM range(2)`;
      const replace = `CREATE OR REPLACE TABLE ${name} PARTITIONED BY (k${index}) STORED AS PARQUET LOCATION '${location}' AS ${query}`;
      expect((await stopAt(replace, writer, call, nth, 'SIGKILL').ended).signal, when).toBe('SIGKILL');
      if (outcome === 'new') expected = ['0', '1'].map((key) => ({ [`c${index}`]: 'x', [`k${index}`]: key }));
      const listed = await rows(`SELECT column_name FROM information_schema.columns WHERE table_name = '${name}'`);
      expect(listed, when).toEqual(Object.keys(expected[0]));
      for (const reader of [readOnly.session, session]) {
        const answer = await ask(reader, `FROM ${name} ORDER BY ALL`);
        expect([answer.names, answer.rows], when).toEqual([Object.keys(expected[0]), expected.map(Object.values)]);
      }
    }
    // Commits that know nothing of the catalog do not hide the outcome.
    for (const _ of [1, 2]) await run(`COPY (SELECT 'y' AS c3, 2 AS k3) TO '${location}' (APPEND, PARTITION_BY k3)`);
    await run(`INSERT INTO ${name} VALUES ('z', 3)`);
    expect(await rows(`SELECT c3 FROM ${name} ORDER BY k3`)).toEqual(['x', 'x', 'y', 'y', 'z']);
  });
});

describe.concurrent.each([
  { storage: 'a local folder', place: folder, writer: 'local-writer' },
  { storage: 'HDFS', place: hdfs?.url, writer: 'hdfs/writer' },
  { storage: 'S3', place: s3?.url, writer: 'object-stores/s3-writer' },
])('on $storage', ({ place, writer }) => {
  test.skipIf(!place)('a change of rows that is killed is made whole or not at all', async () => {
    const { name, location } = await newTable(place);
    await run(`INSERT INTO ${name} VALUES (1, 1), (2, 1), (3, 2), (4, 2)`);
    const merge = `MERGE INTO ${name} t USING (VALUES (12), (7)) s(v) ON t.v = s.v WHEN MATCHED THEN UPDATE SET p = 2
      WHEN NOT MATCHED THEN INSERT VALUES (v, 3)`;
    const kills: Array<[sql: string, call: string, nth: number, after: string]> = [
      [`DELETE FROM ${name} WHERE v % 2 = 1`, '^put .*staged$', 2, '1 1,2 1,3 2,4 2'],
      [`DELETE FROM ${name} WHERE v % 2 = 1`, '^move', 2, '2 1,4 2'],
      [`UPDATE ${name} SET v = v + 10`, '^(removeFile|trash) .*parquet$', 2, '12 1,14 2'],
      [merge, '^move', 1, '7 3,12 2,14 2'],
    ];
    for (const [sql, call, nth, after] of kills) {
      const { signal, stderr } = await stopAt(sql, writer, call, nth, 'SIGKILL').ended;
      expect(signal, `${sql}: ${stderr}`).toBe('SIGKILL');
      for (const read of [readOnly.rows, rows]) expect(String(await read(`FROM ${name} ORDER BY v`)), sql).toBe(after);
    }
    await run(`OPTIMIZE TABLE ${name}`);
    expect((await storedUnder(location)).filter((file) => /\.(staged|parquet)$/.test(file))).toHaveLength(2);
  });
});

test('a write that spans a partition with its own location is whole too', async () => {
  const { name, location, overwrite } = await newTable(folder);
  const elsewhere = `${location}-elsewhere`;
  await run(`ALTER TABLE ${name} ADD PARTITION (p = 2) LOCATION '${elsewhere}'`, overwrite(0));
  const steps: Array<[string, number, number]> = [
    ['^put .*commit$', 2, 0],
    ['^move', 1, 2],
    ['^removeFile .*parquet$', 2, 3],
  ];
  for (const [index, [call, nth, value]] of steps.entries()) {
    expect((await stopAt(overwrite(index + 1), 'local-writer', call, nth, 'SIGKILL').ended).signal).toBe('SIGKILL');
    expect(await readOnly.rows(`FROM ${name} ORDER BY p`)).toEqual(both(value));
    expect(await rows(`FROM '${elsewhere}'`)).toEqual([`${value}`]);
    expect(await rows(`FROM ${name} ORDER BY p`)).toEqual(both(value));
  }
});

test.each([
  ['before its record', '^put .*commit$', 1, ['0 1', '7 1', '0 2'], both(1)],
  ['in mid-commit', '^move', 2, ['1 1', '7 1', '1 2'], ['1 1', '7 1', '1 2']],
])('a writer that is frozen %s holds nobody up, and then succeeds', async (_, call, nth, meanwhile, atLast) => {
  const { name, overwrite } = await newTable(folder);
  await run(overwrite(0));
  const frozen = stopAt(overwrite(1), 'local-writer', call, nth, 'SIGSTOP');
  try {
    await eventually(() =>
      expect(String(execFileSync('ps', ['-o', 'stat=', '-p', String(frozen.child.pid)]))).toMatch(/^T/),
    );
    await run(`INSERT INTO ${name} VALUES (7, 1)`);
    expect(await rows(`FROM ${name} ORDER BY p, v`)).toEqual(meanwhile);
  } finally {
    frozen.child.kill('SIGCONT');
  }
  expect(await frozen.ended).toMatchObject({ status: 0, stdout: expect.stringContaining('Wrote 2 rows') });
  expect(await rows(`FROM ${name} ORDER BY p, v`)).toEqual(atLast);
});
