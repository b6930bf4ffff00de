import { copyFileSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { SpringbokError } from '../../base/index.ts';
import { storage } from '../../connectors/storage/local.ts';
import { writer } from '../../connectors/storage/local-writer.ts';
import { filesUnder, uniqueName, useFolder, useSession } from './support.ts';

const folder = useFolder();
const { session, run, rows } = await useSession({ threads: 1 });
afterEach(() => vi.restoreAllMocks());

/** Has `instead` stand in for the first call whose location matches. */
function once(object: object, method: string, location: RegExp, instead: (call: () => Promise<unknown>) => unknown) {
  const original = object[method];
  const spy = vi.spyOn(object, method).mockImplementation((...args) => {
    if (!location.test(args[0])) return original(...args);
    spy.mockRestore();
    return instead(() => original(...args));
  });
}

function newFolder() {
  const root = join(folder, uniqueName(), 't');
  const sql = (n: number, mode: string) =>
    `COPY (SELECT ${n} AS n, i AS p FROM range(2) t(i)) TO '${root}' (${mode}, PARTITION_BY p)`;
  const all = (path = root) => rows(`SELECT n FROM '${path}' ORDER BY n`).then((texts) => texts.join(''));
  return { root, sql, all, copy: (n: number, mode = 'APPEND') => run(sql(n, mode)) };
}

const cut = () => Promise.reject(new SpringbokError('UNAVAILABLE', 'The connection was cut'));

test.each(['', '/..', '/p=*/*'])(
  "a commit that passes between two folders' listings is seen whole, from t%s",
  async (from) => {
    const { root, all, copy } = newFolder();
    await copy(1);
    once(storage, 'list', /p=1$/, (list) => copy(2, 'OVERWRITE').then(list));
    expect(await all(root + from)).toBe('22');
  },
);

test('a query reads the state that it has listed, though its files are replaced', async () => {
  const { root, all, copy } = newFolder();
  await copy(1);
  once(storage, 'stat', /parquet$/, (stat) => copy(2, 'OVERWRITE').then(stat));
  expect([await all(), filesUnder(root).length, await all()]).toEqual(['11', 4, '22']);
});

test('a query that has given no row starts again if a write did not keep its files', async () => {
  const { all, copy } = newFolder();
  await copy(1);
  const unpin = () => rmSync(join(`${folder}-home`, 'scratch/pins'), { recursive: true });
  once(storage, 'stat', /parquet$/, (stat) => Promise.resolve(unpin()).then(() => copy(2, 'OVERWRITE').then(stat)));
  expect(await all()).toBe('22');
});

test('a table is listed though rows are added during every listing', async () => {
  const { all, copy } = newFolder();
  await copy(1);
  const original = storage.list;
  vi.spyOn(storage, 'list').mockImplementation(async (location, context) => {
    if (location.endsWith('p=1')) await copy(2);
    return original(location, context);
  });
  expect(await all()).toBe('11');
});

test('a query that names a table in two ways lists it once', async () => {
  await run('CREATE TABLE twice AS SELECT 1 AS n', 'CREATE VIEW again AS FROM default.twice');
  const list = vi.spyOn(storage, 'list');
  const query =
    'SELECT (SELECT count(*) FROM twice), (SELECT count(*) FROM springbok.default.twice), count(*) FROM again';
  expect(await rows(query)).toEqual(['1 1 1']);
  expect(list.mock.calls.filter(([location]) => location.endsWith('twice'))).toHaveLength(1);
});

test('a read looks at the log twice, and opens no record', async () => {
  const { root, all, copy } = newFolder();
  await copy(1);
  const [list, read] = [vi.spyOn(storage, 'list'), vi.spyOn(storage, 'read')];
  await all();
  const asked = [...list.mock.calls.map(([location]) => location), ...read.mock.calls.map(([file]) => file.location)];
  expect(asked.filter((location) => !location.includes('p='))).toEqual([
    `${root}/_springbok`,
    root,
    `${root}/_springbok`,
  ]);
});

test('a table that is replaced from itself loses no rows of an INSERT at the same time', async () => {
  const replace = 'CREATE OR REPLACE TABLE r AS SELECT n + 10 AS n FROM r';
  await run('CREATE TABLE r AS SELECT 1 AS n');
  once(writer, 'put', /commit$/, (put) => run('INSERT INTO r VALUES (2)').then(put));
  expect((await run(replace))[0]).toContain('The statement starts again');
  once(writer, 'put', /commit$/, (put) => run(replace).then(put));
  expect((await run('INSERT INTO r VALUES (3)'))[0]).toContain('The statement starts again');
  expect(await rows('FROM r ORDER BY n')).toEqual(['3', '21', '22']);
});

test.each(['2 AS b, 1 AS a', '1 AS a, 3 AS c, 2 AS b'])(
  'a new table has its columns right if its query gets %s',
  async (list) => {
    const [model, copy] = [uniqueName(), uniqueName()];
    await run(`CREATE TABLE ${model} AS SELECT 1 AS a, 2 AS b`);
    once(writer, 'makeFolder', RegExp(copy), (make) =>
      run(`CREATE OR REPLACE TABLE ${model} AS SELECT ${list}`).then(make),
    );
    await run(`CREATE TABLE ${copy} AS FROM ${model}`);
    expect([await rows(`SELECT a, b FROM ${copy}`), await rows(`FROM ${copy}`)]).toEqual([
      ['1 2'],
      await rows(`FROM ${model}`),
    ]);
  },
);

test.each([
  ['RENAME COLUMN n TO m', 'm'],
  ['SET FILEFORMAT JSONFILE', 'n'],
  ["SET LOCATION '$/moved'", 'n'],
  ["ADD PARTITION (p = 1) LOCATION '$/added'", 'n'],
])('a write that is about to commit follows ALTER TABLE ... %s', async (change, column) => {
  const name = uniqueName();
  await run(`CREATE TABLE ${name} (n INT) PARTITIONED BY (p INT)`);
  once(writer, 'put', /commit$/, (put) => run(`ALTER TABLE ${name} ${change.replace('$', folder)}`).then(put));
  await run(`INSERT INTO ${name} VALUES (7, 1)`);
  expect(await rows(`SELECT ${column}, p FROM ${name}`)).toEqual(['7 1']);
});

test('a write to a table that is dropped and made again goes to the new one, in the same folder', async () => {
  await run('CREATE TABLE reborn AS SELECT 1 AS n', 'INSERT INTO reborn VALUES (2)');
  const again = () => run('DROP TABLE reborn', 'CREATE TABLE reborn (m STRING) STORED AS TEXTFILE');
  once(writer, 'put', /commit$/, (put) => again().then(put));
  await run('INSERT INTO reborn VALUES (3)');
  expect(await rows("SELECT m, input__file__name LIKE '%/reborn/part-%' FROM reborn")).toEqual(['3 true']);
});

test('a table that moves to another folder loses no rows of an INSERT at the same time', async () => {
  await run(`CREATE EXTERNAL TABLE roaming LOCATION '${folder}/from' AS SELECT 1 AS n`);
  once(writer, 'put', /commit$/, (put) => run('INSERT INTO roaming VALUES (2)').then(put));
  await run(`CREATE OR REPLACE TABLE roaming LOCATION '${folder}/to' AS FROM roaming`);
  expect([await rows('FROM roaming ORDER BY n'), await rows(`FROM '${folder}/to' ORDER BY n`)]).toEqual([
    ['1', '2'],
    ['1', '2'],
  ]);
});

test('a write that loses every time is told to run again, and changes nothing', async () => {
  const { root, all, copy } = newFolder();
  await copy(1);
  let added = 0;
  // Another program takes no turns.
  const put = writer.put;
  vi.spyOn(writer, 'put').mockImplementation(async (location, ...rest) => {
    if (location.endsWith('.staged'))
      copyFileSync(join(root, filesUnder(root).at(-1)), join(root, `p=1/${++added}.parquet`));
    return put(location, ...rest);
  });
  await expect(copy(2, 'OVERWRITE')).rejects.toMatchObject({
    code: 'UNAVAILABLE',
    message: expect.stringContaining('run it again'),
  });
  expect(await all()).toBe('1'.repeat(2 + added));
});

test('an overwrite from itself runs again rather than lose rows that it has not read', async () => {
  const { root, all, copy } = newFolder();
  await copy(1);
  once(writer, 'put', /commit$/, (put) => copy(2).then(put));
  const notices = await run(`COPY (SELECT n + 5 AS n, p FROM '${root}') TO '${root}' (OVERWRITE, PARTITION_BY p)`);
  expect([notices[0], await all()]).toEqual([expect.stringContaining('The statement starts again'), '6677']);
});

test('a record that takes a number long since used and removed does not count', async () => {
  const { all, copy } = newFolder();
  once(writer, 'put', /commit$/, (put) =>
    copy(2)
      .then(() => copy(3))
      .then(put),
  );
  await copy(1);
  expect(await all()).toBe('112233');
});

test.each([
  ['whose reply is lost', (put: () => Promise<unknown>) => put().then(cut)],
  ['that never arrives', cut],
])('a record %s is committed once', async (_, instead) => {
  const { all, copy } = newFolder();
  once(writer, 'put', /commit$/, instead);
  await copy(1);
  expect(await all()).toBe('11');
});

test('a failure after the commit is no failure of the statement', async () => {
  const { root, all, copy } = newFolder();
  await copy(1);
  once(writer, 'removeFile', /parquet$/, cut);
  expect((await copy(2, 'OVERWRITE'))[0]).toContain('The write is committed');
  expect([await all(), filesUnder(root).length]).toEqual(['22', 4]);
});

test('a cancellation after the commit comes too late', async () => {
  const { sql, all } = newFolder();
  const controller = new AbortController();
  once(writer, 'move', /staged$/, (move) => {
    controller.abort();
    return move();
  });
  const kinds = [];
  for await (const { kind } of session.execute(sql(1, 'APPEND'), { signal: controller.signal })) kinds.push(kind);
  expect([kinds, await all()]).toEqual([['info', 'profile'], '11']);
});

test('a write whose staging has been removed replaces nothing', async () => {
  const { root, all, copy } = newFolder();
  await copy(1);
  once(writer, 'checkWritable', /p=/, (check) => {
    for (const path of filesUnder(root)) if (path.endsWith('.staged')) rmSync(join(root, path));
    return check();
  });
  await expect(copy(2, 'OVERWRITE')).rejects.toThrow('have been removed');
  expect(await all()).toBe('11');
});

test("another host's leftovers stay for a day", async () => {
  const { root, copy } = newFolder();
  await copy(1);
  const [recent, old] = [23, 25].map((hours) => `${Date.now() - hours * 3_600_000}-0a0b0c0d-77-00000000000a`);
  for (const id of [recent, old]) {
    writeFileSync(join(root, '_springbok', id), '');
    writeFileSync(join(root, '..', `.springbok-${id}`), '');
  }
  await copy(2);
  await run(`COPY (SELECT 1) TO '${root}/../a.csv'`);
  expect([recent, old].map((id) => existsSync(join(root, '_springbok', id)))).toEqual([true, false]);
  expect(readdirSync(join(root, '..')).sort()).toEqual([`.springbok-${recent}`, 'a.csv', 't']);
});
