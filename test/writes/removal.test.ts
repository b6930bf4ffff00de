import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { writer } from '../../connectors/storage/hdfs/writer.ts';
import { writerFor } from '../../connectors/storage/index.ts';
import { createToken, hashToken, startCoordinator } from '../../coordinator/index.ts';
import { callHdfs, removeFromHdfs } from '../support/upload.ts';
import { filesUnder, newContext, storedUnder, uniqueName, useFolder, useHdfs, useS3, useSession } from './support.ts';

const folder = useFolder();
const [hdfs, s3] = [await useHdfs(), await useS3()];
const { run, rows } = await useSession({ threads: 1, workingDirectory: folder });

function put(root: string, files: Record<string, string>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, root, path)), { recursive: true });
    writeFileSync(join(folder, root, path), content);
  }
}

/** Without the files that Springbok wrote. */
const foreignIn = (root: string) =>
  filesUnder(join(folder, root)).filter((path) => !/_springbok|part-\d{13}/.test(path));

const DOCUMENTS = { 'README.md': '# Orders\n', 'load.sh': 'echo 1\n', 'thesis.docx': 'PK\x03\x04' };

describe('COPY with OVERWRITE', () => {
  test.each([
    ['parquet', ['budget.csv', 'notes.md', 'server.log', 'thesis.docx', 'todo.txt']],
    ['json', ['budget.csv', 'notes.md', 'old.parquet', 'server.log', 'thesis.docx', 'todo.txt']],
  ])('to %s keeps what is not its data', async (format, kept) => {
    const root = uniqueName();
    put(root, { 'thesis.docx': 'PK\x03\x04', 'notes.md': 'a,b\n', 'budget.csv': 'n\n1\n', 'todo.txt': 'milk\n' });
    put(root, { 'server.log': 'up\n', 'part-00000-a.csv': 'n\n1\n' });
    await run(`COPY (SELECT 1 AS n) TO '${root}/old.parquet'`);
    const notices = await run(`COPY (SELECT 2 AS n) TO '${root}/' (OVERWRITE, FORMAT ${format})`);
    expect(foreignIn(root)).toEqual(kept);
    expect(notices.slice(0, 2)).toEqual([
      format === 'parquet' ? 'Deleted 2 files' : 'Deleted 1 file',
      expect.stringMatching(`^Kept ${kept.length} other files, such as '.*budget.csv'`),
    ]);
    expect(await rows(`FROM '${root}/*.${format}*'`)).toEqual(['2']);
  });

  test('tells the files of jobs from names like theirs', async () => {
    const root = uniqueName();
    const kept = ['202401_1.csv', '000001_1_report.xlsx', 'data_2024.csv', 'part-00001-notes.tex', 'part-00002.tar.gz'];
    const jobs = ['000000_0', '000000_0_copy_1.gz', 'part-r-00000', 'part-00000-1f-c000.csv'];
    put(root, Object.fromEntries([...kept, ...jobs].map((name) => [name, 'n\n'])));
    await run(`COPY (SELECT 2 AS n) TO '${root}/' (OVERWRITE)`);
    expect(foreignIn(root)).toEqual(kept.sort());
  });

  test.each(['todo.txt', 'Makefile'])('to CSV refuses %s, which would be read with the new files', async (name) => {
    const root = uniqueName();
    put(root, { [name]: 'milk\n', 'old.csv': 'n\n1\n' });
    await expect(run(`COPY (SELECT 2 AS n) TO '${root}/' (OVERWRITE, FORMAT csv)`)).rejects.toThrow(
      `${name}' would be read`,
    );
    expect(foreignIn(root)).toEqual([name, 'old.csv'].sort());
  });
});

describe.each([
  ['PARQUET', { 'budget.csv': 'n\n1\n', 'notes.xyz': 'milk\n' }],
  ['TEXTFILE', { 'budget.xlsx': 'PK\x03\x04' }],
  ['JSONFILE', { 'budget.csv': 'n\n1\n', Makefile: 'all:\n' }],
])('a %s table', (format, strays) => {
  async function newTable(properties = '') {
    const name = uniqueName();
    put(name, DOCUMENTS);
    await run(`CREATE EXTERNAL TABLE ${name} (n INT) STORED AS ${format} LOCATION '${name}' ${properties}`);
    await run(`INSERT INTO ${name} VALUES (1)`);
    // As Hive names it.
    const [own] = filesUnder(join(folder, name)).filter((path) => path.startsWith('part-'));
    writeFileSync(join(folder, name, '000000_0'), readFileSync(join(folder, name, own)));
    return name;
  }

  test('reads no document, and removes only its data', async () => {
    const name = await newTable();
    expect(await rows(`FROM ${name}`)).toEqual(['1', '1']);
    expect(await run(`TRUNCATE ${name}`)).toEqual(['Deleted 2 files']);
    expect([await rows(`FROM ${name}`), foreignIn(name)]).toEqual([[], Object.keys(DOCUMENTS)]);
  });

  test.each([
    'TRUNCATE $',
    'INSERT OVERWRITE $ VALUES (2)',
    `CREATE OR REPLACE TABLE $ STORED AS ${format} AS SELECT 2 AS n`,
    'DROP TABLE $',
  ])('keeps files of other kinds through %s', async (sql) => {
    const name = await newTable("TBLPROPERTIES ('external.table.purge'='true')");
    const others = { ...strays, '.git/config': '[core]\n' };
    put(name, others);
    expect(await run(sql.replace('$', name))).toContain('Deleted 2 files');
    expect(foreignIn(name)).toEqual(Object.keys({ ...DOCUMENTS, ...others }).sort());
  });
});

test.each(['thesis.tex', 'main.c', 'backup.tar'])('a text table does not remove %s with its rows', async (stray) => {
  const name = uniqueName();
  const data = { 'a.dat': '1\n', 'app.log.2': '2\n', 'events.2026-01-01': '3\n' };
  put(name, { ...data, [stray]: 'text\n' });
  await run(`CREATE TABLE ${name} (s STRING) LOCATION '${name}' TBLPROPERTIES ('external.table.purge'='true')`);
  for (const sql of ['TRUNCATE $', "INSERT OVERWRITE $ VALUES ('x')", "CREATE OR REPLACE TABLE $ AS SELECT 'x' AS s"])
    await expect(run(sql.replace('$', name))).rejects.toThrow(`${stray}': it is read as rows`);
  expect(foreignIn(name)).toHaveLength(4);
  await run(`DROP TABLE ${name}`);
  expect(foreignIn(name)).toEqual([stray]);
});

test('a table does not remove the files of one whose folder lies inside its own', async () => {
  await run(
    "CREATE TABLE around (n INT) STORED AS PARQUET LOCATION 'around'",
    "CREATE TABLE inside LOCATION 'around/inside' AS SELECT 1 AS n",
  );
  for (const sql of [
    'TRUNCATE around',
    'INSERT OVERWRITE around VALUES (2)',
    "CREATE OR REPLACE TABLE around LOCATION 'around' AS SELECT 2 AS n",
  ])
    await expect(run(sql)).rejects.toThrow(/default\.inside|not empty/);
  expect(await rows('FROM inside')).toEqual(['1']);
  await run('TRUNCATE inside', 'INSERT OVERWRITE around VALUES (2)');
});

test('DROP TABLE takes what jobs leave with the folder, and follows no link', async () => {
  await run('CREATE TABLE linked AS SELECT 1 AS n', 'CREATE TABLE spark AS SELECT 1 AS n', "COPY spark TO 'target'");
  const warehouse = `${folder}-home/warehouse`;
  for (const name of ['_SUCCESS', '._SUCCESS.crc']) writeFileSync(`${warehouse}/spark/${name}`, 'x');
  symlinkSync(join(folder, 'target'), `${warehouse}/linked/more`);
  await run('DROP TABLE linked', 'DROP TABLE spark');
  expect([existsSync(`${warehouse}/spark`), await rows("FROM 'target'")]).toEqual([false, ['1']]);
});

test('a removal says how many files and partitions went', async () => {
  const insert = 'INSERT INTO counted SELECT 1, range FROM range(4)';
  await run('CREATE TABLE counted (n INT) PARTITIONED BY (p INT)', insert, insert);
  const said = async (sql: string) => (await run(sql))[0];
  expect(await said('ALTER TABLE counted DROP PARTITION (p = 0)')).toBe('Deleted 2 files of 1 partition');
  expect(await said('INSERT OVERWRITE counted VALUES (2, 1), (2, 2)')).toBe('Deleted 4 files of 2 partitions');
  expect(await said('DROP TABLE counted')).toBe('Deleted 4 files of 3 partitions');
});

describe.each([
  { storage: 'a local folder', place: folder },
  { storage: 'HDFS', place: hdfs?.url },
  { storage: 'S3', place: s3?.url },
])('on $storage', ({ place }) => {
  test.skipIf(!place)('CREATE makes a missing folder, and afterwards a missing one is an error', async () => {
    const name = uniqueName();
    const [location, added] = [`${place}/${name}`, `${place}/${name}-added`];
    const made = (path: string) => [`Made the folder '${path}', which did not exist`];
    const create = `CREATE EXTERNAL TABLE ${name} (n INT) PARTITIONED BY (p INT) STORED AS PARQUET LOCATION '${location}'`;
    expect(await run(create)).toEqual(made(location));
    expect(await run(`ALTER TABLE ${name} ADD PARTITION (p = 2) LOCATION '${added}'`)).toEqual(made(added));
    expect(await rows(`FROM ${name}`)).toEqual([]);
    const insert = `INSERT INTO ${name} VALUES (1, 1), (2, 2)`;
    await run(insert, `TRUNCATE ${name}`, insert);
    for (const [lost, mend] of [
      [added, `PARTITION (p = 2) SET LOCATION '${added}'`],
      [location, `SET LOCATION '${location}'`],
    ]) {
      await (await writerFor(lost)).removeTree(lost, newContext());
      for (const sql of [`SELECT count(*) FROM ${name}`, insert, `SHOW PARTITIONS ${name}`]) {
        await expect(run(sql)).rejects.toMatchObject({
          code: 'NOT_FOUND',
          message: expect.stringContaining(`'${lost}' of table`),
        });
      }
      expect(await run(`ALTER TABLE ${name} ${mend}`)).toEqual(made(lost));
      expect(await rows(`FROM ${name}`)).toEqual(lost === added ? ['1 1'] : []);
    }
  });
});

test('a managed table whose folder has vanished can be replaced or dropped', async () => {
  const location = `${folder}-home/warehouse/vanished`;
  await run('CREATE TABLE vanished (n INT)');
  for (const sql of ['CREATE OR REPLACE TABLE vanished AS SELECT 1 AS n', 'DROP TABLE vanished']) {
    rmSync(location, { recursive: true });
    await expect(rows('FROM vanished')).rejects.toThrow('does not exist');
    await run(sql);
  }
  expect(existsSync(location)).toBe(false);
});

describe.skipIf(!hdfs)('on HDFS', async () => {
  if (!hdfs) return;
  const [ana, bob] = [uniqueName(), uniqueName()];
  const tokens = { [ana]: createToken(), [bob]: createToken() };
  const users = Object.fromEntries(Object.entries(tokens).map(([user, token]) => [user, { token: hashToken(token) }]));
  const [secret, warehouse] = ['open sesame', `${hdfs.path}/warehouse`];
  await callHdfs(hdfs.env, 'PUT', warehouse, { op: 'MKDIRS', permission: 1777 });
  await callHdfs(hdfs.env, 'PUT', `/user/${ana}`, { op: 'MKDIRS' });
  await callHdfs(hdfs.env, 'PUT', `/user/${ana}`, { op: 'SETOWNER', owner: ana });
  const server = await startCoordinator({ warehouse: `${hdfs.url}/warehouse`, secret, users, threads: 1 });
  afterAll(() => Promise.all([server.close(), removeFromHdfs(hdfs.env, `/user/${ana}`)]));
  const coordinator = `127.0.0.1:${server.port}`;
  const [anas, bobs] = await Promise.all([ana, bob].map((user) => useSession({ coordinator, token: tokens[user] })));
  const operator = await useSession({ coordinator, secret });
  const dataIn = async (location: string) =>
    (await storedUnder(location).catch(() => [])).filter((path) => path.endsWith('.parquet'));
  const create = (name: string, properties = '') =>
    `CREATE TABLE ${name} PARTITIONED BY (p) ${properties} AS SELECT 1 AS n, 1 AS p`;

  test.each([
    ['DROP TABLE $', 'DROP TABLE $ PURGE'],
    ['TRUNCATE $', 'TRUNCATE $ PURGE'],
    ['ALTER TABLE $ DROP PARTITION (p = 1)', 'ALTER TABLE $ DROP PARTITION (p = 1) PURGE'],
    ['INSERT OVERWRITE $ VALUES (2, 1)', undefined],
    ['CREATE OR REPLACE TABLE $ AS SELECT 2 AS n', undefined],
    ["COPY (SELECT 2 AS n) TO '@/$' (OVERWRITE)", "COPY (SELECT 2 AS n) TO '@/$' (OVERWRITE, PURGE)"],
  ])('%s uses the trash unless it purges', async (plain, purging) => {
    const [kept, purged] = [uniqueName(), uniqueName()];
    const on = (sql: string, name: string) => sql.replace('$', name).replace('@', `${hdfs.url}/warehouse`);
    const trashOf = (name: string) => `${hdfs.env.TEST_WEBHDFS_URL}/user/${ana}/.Trash/Current${warehouse}/${name}`;
    await anas.run(create(kept), create(purged, purging ? '' : "TBLPROPERTIES ('auto.purge'='true')"));
    expect((await anas.run(on(plain, kept)))[0]).toBe('Moved 1 file of 1 partition to the trash');
    expect((await anas.run(on(purging ?? plain, purged)))[0]).toBe('Deleted 1 file of 1 partition');
    expect([await rows(`FROM '${trashOf(kept)}'`), await dataIn(trashOf(purged))]).toEqual([['1 1'], []]);
  });

  test('a user who has no trash is told that the files are deleted', async () => {
    expect((await bobs.run(create('homeless'), 'DROP TABLE homeless')).at(-1)).toBe('Deleted 1 file of 1 partition');
  });

  test.each([
    ['that only its owner may write', []],
    ['whose partition only its owner may write', [['', 777]]],
    [
      'with sticky folders',
      [
        ['', 1777],
        ['/p=1', 1777],
        ['/_springbok', 777],
      ],
    ],
  ])('another user cannot remove the files of a table %s', async (_, modes) => {
    const name = uniqueName();
    await anas.run(create(name));
    for (const [path, permission] of modes)
      await callHdfs(hdfs.env, 'PUT', `${warehouse}/${name}${path}`, { op: 'SETPERMISSION', permission });
    for (const sql of [`DROP TABLE ${name}`, `TRUNCATE ${name}`, `CREATE OR REPLACE TABLE ${name} (m INT)`])
      await expect(bobs.run(sql), sql).rejects.toMatchObject({ code: 'ACCESS_DENIED' });
    await operator.run(`CREATE TABLE ${name}2 (n INT)`);
    expect(await operator.rows(`FROM ${name}`)).toEqual(['1 1']);
  });

  test("a drop that was cut short is finished by its own user, and not with another's rights", async () => {
    await anas.run(create('cut'));
    const failing = (['trash', 'put'] as const).map((call) =>
      vi.spyOn(writer, call).mockRejectedValue(new Error('cut off')),
    );
    expect((await anas.run('DROP TABLE cut')).at(-1)).toContain('could not be deleted yet');
    for (const spy of failing) spy.mockRestore();
    await operator.run('CREATE TABLE later (n INT)');
    expect(await dataIn(`${hdfs.url}/warehouse/cut`)).toHaveLength(1);
    await anas.run('CREATE TABLE even_later (n INT)');
    expect(await dataIn(`${hdfs.url}/warehouse/cut`)).toEqual([]);
  });
});
