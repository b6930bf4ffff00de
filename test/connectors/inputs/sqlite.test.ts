import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { sourceFactory } from '../../../connectors/sources/registry.ts';
import type { TestScan } from '../harness.ts';
import { damagedCopies, unlessRefused, useInputs } from './support.ts';

const { harness, python, bytesOf } = useInputs();

/** Each call is a query of its own. */
function inTable<T>(file: string, name: string, use: (table: Awaited<ReturnType<typeof harness.files>>) => Promise<T>) {
  return harness.inQuery(async (query) => {
    const source = await sourceFactory('db', file)();
    return use(await source.resolve([name], { mentionedNames: new Set() }, query));
  });
}
const read = (file: string, name: string, scan: TestScan = {}) =>
  inTable(file, name, (table) => harness.scanRows(table, scan));
const lines = async (file: string, name: string) => [
  await inTable(file, name, async ({ columns }) => columns.map(({ type }) => type).join('|')),
  ...(await read(file, name, { sql: 'SELECT COLUMNS(*)::VARCHAR FROM scan' })).map((row) =>
    Object.values(row).map(String).join('|'),
  ),
];

/** What SQLite itself reads, by file and table, with integers as text and bytes in hexadecimal. */
let judged: Record<string, Record<string, unknown[][]>>;

beforeAll(async () => {
  const script = `
import json, random, shutil, sqlite3, zipfile
random.seed(1)
def create(name, *pragmas):
  db = sqlite3.connect(name, isolation_level=None)
  for pragma in ('synchronous=off', *pragmas): db.execute('PRAGMA ' + pragma)
  return db
def fill(db, count):
  db.executescript('''BEGIN; CREATE TABLE t (n BIGINT, id INTEGER PRIMARY KEY, x REAL, s TEXT, b BLOB);
    CREATE INDEX i ON t (s); CREATE TABLE w (n INT, s TEXT, k INT, PRIMARY KEY (s DESC, k)) WITHOUT ROWID''')
  some = lambda value: None if random.random() < 0.1 else value
  whole = lambda: random.choice([-1, 1]) * random.getrandbits(random.randint(0, 63))
  text = lambda: 'aé😀' * random.choice([0, 1, 2, 5, 20, random.randint(0, count)])
  for k in range(count):
    db.execute('REPLACE INTO t VALUES (?, ?, ?, ?, ?)', (some(whole()), whole(), some(random.choice([whole(), random.random()])), some(text()), some(random.randbytes(k % 9))))
    db.execute('INSERT INTO w VALUES (?, ?, ?)', (some(whole()), text(), k))
  db.executescript('DELETE FROM t WHERE n % 3 = 0; DELETE FROM w WHERE n % 3 = 0')
  return db
judged = {}
def judge(name, db):
  show = lambda value: value.hex().upper() if type(value) is bytes else str(value) if type(value) is int else value
  judged[name] = {table: [[show(value) for value in row] for row in db.execute('SELECT * FROM ' + table)] for table in 'tw'}
for name, *pragmas in [('plain.db',), ('small-pages.db', 'page_size=512', 'auto_vacuum=full'), ('large-pages.db', 'page_size=65536', 'encoding="UTF-16be"'),
  ('utf-16.db', 'encoding="UTF-16le"', 'journal_mode=persist'), ('closed-wal.db', 'journal_mode=wal')]:
  db = fill(create(name, *pragmas), 800)
  judge(name, db)
  db.close()
fill(create('tiny.db', 'page_size=512'), 60).execute('ALTER TABLE t ADD c DEFAULT 1')
def copy(old, new, suffix):
  for end in ('', suffix): shutil.copy(old + end, new + end)
db = fill(create('live', 'journal_mode=wal', 'wal_autocheckpoint=0', 'cache_size=1'), 600)
judge('only-wal.db', db)
copy('live', 'only-wal.db', '-wal')
db.executescript('PRAGMA wal_checkpoint(restart); UPDATE t SET n = 1 WHERE id % 9 = 0; DELETE FROM w WHERE k < 99')
for name in ('wal.db', 'wal.zip/wal.db'): judge(name, db)
db.executescript('BEGIN; UPDATE t SET n = 2')
copy('live', 'wal.db', '-wal')
with zipfile.ZipFile('wal.zip', 'w') as archive:
  for name in ('wal.db', 'wal.db-wal'): archive.write(name)
db = fill(create('writing', 'cache_size=1'), 500)
db.executescript('BEGIN; UPDATE t SET n = 2')
copy('writing', 'half.db', '-journal')
create('odd.db').executescript('''
  CREATE TABLE mixed (a INTEGER, b INTEGER, c NUMERIC, d, e TEXT, f REAL, g BOOLEAN, h BOOLEAN, i INT);
  INSERT INTO mixed VALUES (1, 1, 9007199254740993, 'x', 'x', 2, 1, 1, ''), ('n/a', 2.5, 0.5, 3.0, x'ff', 'none', 0, 2, 7);
  CREATE TABLE clocks (a TIME, b TIME); INSERT INTO clocks VALUES ('9:30', '25:00'), ('14:05:07.5', '10:00'), ('', NULL);
  CREATE TABLE times (a DATE, b DATETIME, c TIMESTAMP, d DATE, e DATETIME, f DATE);
  INSERT INTO times VALUES ('2024-02-29', '2024-01-01', '2024-01-01 12:00:00+02:00', '2023-02-29', 1700000000, '2024-01-01 10:30'),
    ('', '2024-01-01T01:02:03.456', '2024-01-01T00:00:00Z', '2024-01-01', 0, NULL);
  CREATE TABLE "a ""b"" (" ( -- not, a column
    [x y] integer /* ( */ , 'p' VARCHAR(3, 1) CHECK (p IN ('a,', ')')) REFERENCES mixed ON DELETE SET DEFAULT, "primary" AS (1) STORED,
    CONSTRAINT c UNIQUE (p) CONSTRAINT k PRIMARY KEY ("X Y" DESC));
  INSERT INTO "a ""b"" (" VALUES (5, 'a,');
  CREATE TABLE grown (id INTEGER PRIMARY KEY DESC);
  INSERT INTO grown VALUES (9);
  ALTER TABLE grown ADD a INT DEFAULT '-5'; ALTER TABLE grown ADD b TEXT DEFAULT 'it''s'; ALTER TABLE grown ADD c REAL DEFAULT -1;
  ALTER TABLE grown ADD d BOOLEAN NOT NULL DEFAULT TRUE; ALTER TABLE grown ADD e DEFAULT x'41'; ALTER TABLE grown ADD f DATE;
  CREATE TABLE computed (a INT, b INT AS (a + 1), c INT); INSERT INTO computed VALUES (1, 3);
  CREATE TABLE latin (a TEXT); INSERT INTO latin VALUES (CAST(x'e9' AS TEXT));
  CREATE TABLE empty (a INT, b); CREATE VIEW v AS SELECT 1;
  CREATE TABLE many AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 600000) SELECT i FROM n''')
print(json.dumps(judged))`;
  judged = JSON.parse(await python(script));
});

test.each([
  'plain.db',
  'small-pages.db',
  'large-pages.db',
  'utf-16.db',
  'closed-wal.db',
  'only-wal.db',
  'wal.db',
  'wal.zip/wal.db',
])('%s has the rows that SQLite reads, and nothing is written beside it', async (file) => {
  const before = readdirSync(harness.directory);
  const queries = { t: 'n::VARCHAR, id::VARCHAR, x, s, hex(b)', w: 'n::VARCHAR, s, k::VARCHAR' };
  for (const [name, list] of Object.entries(queries)) {
    const rows = await read(file, name, { sql: `SELECT ${list} FROM scan` });
    expect(rows.length).toBe(judged[file][name].length);
    expect(rows.find((row, at) => !isDeepStrictEqual(Object.values(row), judged[file][name][at]))).toBeUndefined();
  }
  expect(readdirSync(harness.directory)).toEqual(before);
});

test.each([
  [
    'mixed',
    'VARCHAR|DOUBLE|VARCHAR|VARCHAR|BLOB|VARCHAR|BOOLEAN|BIGINT|BIGINT',
    '1|1.0|9007199254740993|x|x|2.0|true|1|null',
    'n/a|2.5|0.5|3.0|\\xFF|none|false|2|7',
  ],
  ['clocks', 'TIME|VARCHAR', '09:30:00|25:00', '14:05:07.5|10:00', 'null|null'],
  [
    'TIMES',
    'DATE|TIMESTAMP|TIMESTAMP WITH TIME ZONE|VARCHAR|BIGINT|TIMESTAMP',
    '2024-02-29|2024-01-01 00:00:00|2024-01-01 10:00:00+00|2023-02-29|1700000000|2024-01-01 10:30:00',
    'null|2024-01-01 01:02:03.456|2024-01-01 00:00:00+00|2024-01-01|0|null',
  ],
  ['a "b" (', 'BIGINT|VARCHAR|BIGINT', '5|a,|1'],
  ['grown', 'BIGINT|BIGINT|VARCHAR|DOUBLE|BOOLEAN|BLOB|DATE', "9|-5|it's|-1.0|true|A|null"],
  ['empty', 'BIGINT|VARCHAR'],
])('the types of %s hold all its values', async (name, ...expected) => {
  expect(await lines('odd.db', name)).toEqual(expected);
});

test('a large table is read in splits', async () => {
  const sums = await read('odd.db', 'many', { sql: 'SELECT sum(i)::DOUBLE n FROM scan', oneByOne: true });
  expect([sums.length > 1, sums.reduce((sum, { n }) => sum + Number(n), 0)]).toEqual([true, 300_000 * 600_001]);
  expect(await read('odd.db', 'many', { columns: [], sql: 'SELECT count(*)::INT n FROM scan' })).toEqual([
    { n: 600_000 },
  ]);
});

test('what only SQLite can compute is refused by name', async () => {
  expect(await read('odd.db', 'computed', { columns: ['a', 'c'] })).toMatchObject([{ a: 1n, c: 3n }]);
  await expect(read('odd.db', 'computed')).rejects.toThrow('SQLite computes the column "b"');
  await expect(read('odd.db', 'v')).rejects.toThrow('db.v is a view');
  await expect(read('odd.db', 'latin')).rejects.toThrow('"a" has text that is not valid UTF-8');
  await expect(read('odd.db', 'nothing')).rejects.toThrow(/no table named db.nothing.*computed, empty/);
});

test('a later commit is seen by the next query, and a change during one fails it', async () => {
  const change = (sql: string) => python(`import sqlite3; sqlite3.connect('changing.db').executescript("${sql}")`);
  await change('CREATE TABLE t (a INT); INSERT INTO t VALUES (1)');
  const overtaken = inTable('changing.db', 't', (table) =>
    change("UPDATE t SET a = 'x'").then(() => harness.scanRows(table)),
  );
  await expect(overtaken).rejects.toThrow('it changed while the query was reading it');
  expect(await lines('changing.db', 't')).toEqual(['VARCHAR', 'x']);
});

test('a transaction that was cut short is not read', async () => {
  await expect(read('half.db', 't')).rejects.toThrow('a transaction is writing it, or was cut short');
});

/** The root of `t` is page 2, and its last child's number is 8 bytes into it. */
function withLastChild(page: number) {
  const bytes = bytesOf('plain.db');
  bytes.writeUInt32BE(page, 4096 + 8);
  return bytes;
}

test.each<[string, () => Buffer, RegExp]>([
  ['a cut-off file', () => bytesOf('plain.db').subarray(0, -4096), /SQLite database is cut off or damaged/],
  ['a page that is its own child', () => withLastChild(2), /page 2 is used twice/],
  ['a child past the end', () => withLastChild(2 ** 32 - 1), /it has no page/],
  ['a page of zeros', () => bytesOf('plain.db').fill(0, 4096, 8192), /page 2 is not part of a table/],
  ['text', () => Buffer.from('a,b\n'), /it is text. ATTACH takes a SQLite file/],
])('%s is an error', async (_, content, message) => {
  await expect(read(harness.write('bad.db', content()), 't')).rejects.toThrow(message);
});

test('a torn log ends at its last whole commit', async () => {
  const log = bytesOf('only-wal.db-wal');
  harness.write('torn.db', bytesOf('only-wal.db'));
  const counts = new Set<unknown>();
  for (const copy of damagedCopies(log, 20)) {
    harness.write('torn.db-wal', copy);
    counts.add((await unlessRefused(read('torn.db', 'w', { columns: ['k'] }), 'torn.db'))?.length);
  }
  // The commits made the tables with their rows, and then deleted some.
  expect([undefined, 600, judged['only-wal.db'].w.length]).toEqual(expect.arrayContaining([...counts]));
});

test('damage gives rows or an error that names the file', async () => {
  for (const copy of damagedCopies(bytesOf('tiny.db'), 80)) {
    harness.write('fuzzed.db', copy);
    for (const name of ['t', 'w']) {
      const reading = read(join(harness.directory, 'fuzzed.db'), name, {
        sql: 'SELECT sum(hash(*COLUMNS(*))) FROM scan',
      });
      await unlessRefused(reading, 'fuzzed.db');
    }
  }
});
