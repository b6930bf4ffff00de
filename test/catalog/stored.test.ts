import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { type Connection, connect } from '../../coordinator/library.ts';
import { run, workspace } from './support.ts';

const { folder, home, write } = workspace();
const catalogFile = join(home, 'catalog/catalog.json');
const command = join(import.meta.dirname, '../../dist/shell/bin.cjs');
let db: Connection;

beforeAll(async () => {
  db = await connect({ workingDirectory: folder });
});
beforeEach(() => {
  for (const name of ['catalog', 'warehouse']) rmSync(join(home, name), { recursive: true, force: true });
});
afterAll(() => db.close());

/** Gives the folder that holds its tables. */
function installFixture(version: number, edit = (text: string) => text) {
  const [fixture, root] = [join(import.meta.dirname, `fixtures/version-${version}`), join(folder, 'old')];
  rmSync(root, { recursive: true, force: true });
  cpSync(fixture, root, { recursive: true });
  write(
    'home/catalog/catalog.json',
    edit(readFileSync(join(fixture, 'catalog.json'), 'utf8')).replaceAll('/ROOT', root),
  );
  return root;
}

test('a catalog of format version 1 opens whole', async () => {
  installFixture(1);
  const check = async () => {
    expect(await run(db, 'SHOW DATABASES')).toEqual(['default ', 'shop Sales']);
    expect(await run(db, 'FROM shop.orders ORDER BY id')).toEqual(['1 9.50 2025', '2 20.00 2026']);
    expect(await run(db, 'FROM notes ORDER BY id')).toEqual(['1 a,b 1', '2 null 2']);
    expect(await run(db, 'FROM shop.summary')).toEqual(['29.50 north']);
    expect(await run(db, 'SHOW COLUMN STATS shop.orders')).toContain('id INT 2 0');
    expect((await db.rows('SHOW PARTITIONS shop.orders')).map((row) => `${row.year} ${row['#rows']}`)).toEqual([
      '2025 1',
      '2026 1',
      '2027 0',
    ]);
    expect(await run(db, 'DESCRIBE FORMATTED shop.orders')).toEqual(
      expect.arrayContaining(['total DECIMAL(9,2) In euros', 'team finance ', 'Table Type: MANAGED_TABLE ']),
    );
    await expect(run(db, 'ALTER TABLE shop.orders ADD COLUMN gone INT')).rejects.toThrow('dropped column');
  };
  await check();
  await run(db, 'CREATE TABLE added (n INT)');
  await check();
});

test('a table of version 1 is empty without its folder only until the folder has been seen', async () => {
  const root = installFixture(1);
  for (const name of ['notes', 'elsewhere', 'warehouse']) rmSync(join(root, name), { recursive: true });
  await expect(run(db, 'FROM shop.orders')).rejects.toThrow('does not exist');
  expect(await run(db, 'FROM notes')).toEqual([]);
  expect(await run(db, "INSERT INTO notes VALUES (1, 'a', 1), (2, 'b', 2)", 'SELECT count(*) FROM notes')).toEqual([
    '2',
  ]);
  rmSync(join(root, 'notes'), { recursive: true });
  await expect(run(db, 'FROM notes')).rejects.toThrow('does not exist');
});

test('a folder that version 1 failed to delete is left alone', async () => {
  const loose = '"looseFolders": [{"location": "/ROOT/left", "host": "head", "pid": 0}]';
  const root = installFixture(1, (text) => text.replace(/"looseFolders": \[\s*\]/, loose));
  expect(readFileSync(catalogFile, 'utf8')).toContain('/left');
  cpSync(join(root, 'warehouse/shop.db/orders'), join(root, 'left'), { recursive: true });
  expect(await run(db, 'CREATE TABLE added (n INT)', "SELECT count(*) FROM 'old/left'")).toEqual(['2']);
});

test('a catalog of format version 2 opens whole, with a replacement and a drop that were cut short', async () => {
  vi.stubEnv('HADOOP_USER_NAME', '');
  const root = installFixture(2);
  const check = async () => {
    expect(await run(db, 'DESCRIBE replaced')).toEqual([expect.stringMatching(/^s VARCHAR/)]);
    expect(await run(db, 'FROM kept, replaced')).toEqual(['2 2026 x1']);
  };
  await check();
  await run(db, 'CREATE TABLE added (n INT)', "COMMENT ON TABLE replaced IS 'text'");
  await check();
  expect(readdirSync(join(root, 'warehouse'))).toEqual(['kept', 'replaced']);
});

test.each([
  ['{"formatVersion": 3, "other": []}', /format version 3.*Upgrade/],
  ['{"formatVersion": 1, "databases": [', /is damaged/],
  ['', /is damaged/],
])('the catalog %j is refused and left as it is, and files can still be read', async (text, message) => {
  write('home/catalog/catalog.json', text);
  write('a.csv', 'n\n1\n');
  for (const sql of ['SHOW TABLES', 'CREATE DATABASE d', 'CREATE TABLE t (n INT)', 'FROM t']) {
    await expect(run(db, sql)).rejects.toThrow(message);
  }
  expect(readFileSync(catalogFile, 'utf8')).toBe(text);
  expect(await run(db, "FROM 'a.csv'")).toEqual(['1']);
});

test('shells that change the catalog at once lose nothing, and only one makes each table', async () => {
  const numbers = Array.from({ length: 15 }, (_, number) => number);
  const scriptOf = (shell: string) =>
    numbers
      .map(
        (n) =>
          `CREATE VIEW ${shell}${n} AS SELECT ${n}; CREATE TABLE IF NOT EXISTS both${n} AS SELECT '${shell}' AS maker;`,
      )
      .join('');
  await Promise.all(['a', 'b'].map((shell) => promisify(execFile)(process.execPath, [command, '-q', scriptOf(shell)])));
  expect(await run(db, 'SHOW TABLES')).toHaveLength(45);
  expect(await run(db, `SELECT count(*) FROM (${numbers.map((n) => `FROM both${n}`).join(' UNION ALL ')})`)).toEqual([
    '15',
  ]);
  expect(readdirSync(join(home, 'warehouse'))).toHaveLength(15);
});

test('what a killed shell was making is no table, and the next change removes its folder and its lock', async () => {
  const child = spawn(process.execPath, [
    command,
    '-q',
    'CREATE TABLE endless AS SELECT range AS n FROM range(10000000000000)',
  ]);
  try {
    await vi.waitUntil(() => existsSync(catalogFile), { timeout: 60_000 });
  } finally {
    child.kill('SIGKILL');
  }
  await once(child, 'exit');
  write('home/warehouse/endless/part.parquet', 'as if its commit had begun');
  const [{ host }] = JSON.parse(readFileSync(catalogFile, 'utf8')).looseFolders;
  writeFileSync(join(home, 'catalog', `lock-${child.pid}-${Buffer.from(host).toString('hex')}-0`), '');
  expect(await run(db, 'SHOW TABLES')).toEqual([]);
  await run(db, 'CREATE TABLE other AS SELECT 1 AS n');
  expect(readdirSync(join(home, 'warehouse'))).toEqual(['other']);
  expect(readdirSync(join(home, 'catalog'))).toEqual(['catalog.json']);
});
