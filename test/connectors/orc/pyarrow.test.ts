import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { emptyScanMetrics, sumOfBytes } from '../../../connectors/storage/scan-metrics.ts';
import { type Connection, connect } from '../../../coordinator/library.ts';
import { damagedCopies, unlessRefused, useInputs } from '../inputs/support.ts';

// ORC's C++ writer is the judge. `ORC_TABLES=200` makes a long run.
const SEEDS = Array.from({ length: Number(process.env.ORC_TABLES ?? 10) }, (_, seed) => seed);
const CODECS = ['uncompressed', 'zlib', 'snappy', 'lz4', 'zstd'];

const { harness, python, bytesOf, rows } = useInputs();
let db: Connection;
const at = (name: string) => `'${join(harness.directory, name)}'`;
const arrays = async (sql: string) => (await db.rows(sql)).map((row) => Object.values(row));

beforeAll(async () => {
  db = await connect({ memory: '512MB', hotMemory: 0 });
  await python(`SEEDS = [${SEEDS}]
${readFileSync(new URL('tables.py', import.meta.url), 'utf8')}
import os
def save(path, options={}, **columns):
    os.makedirs(os.path.dirname(path) or '.', exist_ok=True)
    pa.orc.write_table(pa.table(columns), path, **options)
n = range(10_000)
moment = lambda at: datetime.datetime(1969, 12, 1) + datetime.timedelta(hours=at, microseconds=at)
save('sorted.orc', dict(stripe_size=1, batch_size=1000), id=n, name=[f'{at:05}' + 'é' * 40 for at in n],
    price=[decimal.Decimal(at - 500) / 100 for at in n], day=pa.array(n, pa.int32()).cast(pa.date32()), moment=list(map(moment, n)),
    share=[float('nan') if at == 2000 else at / 4 for at in n], late=[at if at >= 9000 else None for at in n],
    flag=[at < 1000 for at in n], place=[{'x': at} for at in n])
save('long.orc', dict(compression='zstd'), id=range(300_000), text=pa.array(range(300_000)).cast(pa.string()))
save('nanos/a', moment=pa.array([1_000_000_001, -1_500_000_001], pa.timestamp('ns')))
save('grown/year=1/a.orc', id=pa.array([1], pa.int16()), s=[{'a': 1}])
save('grown/year=2/a.orc', ID=[2], s=[{'b': 'x', 'a': 2}], added=['new'])
save('old/000000_0', _col0=[1, 2], _col1=['a', 'b'])
save('old/000001_0', name=['c'], id=[3])
save('acid.orc', operation=[0], originalTransaction=[1], bucket=[0], rowId=[0], currentTransaction=[1], row=[{'a': 1}])
save('none.orc', id=pa.array([], pa.int32()))
save('latin.orc', id=[1], text=pa.array([b'caf\\xe9']).view(pa.string()))
save('union.orc', u=pa.UnionArray.from_sparse(pa.array([0, 1, 0], pa.int8()), [pa.array([1, 2, None]), pa.array(['a', 'b', 'c'])]))`);
}, 600_000);
afterAll(() => db?.close());

test.each(SEEDS)('random table %i has the types and rows of its Parquet twin', async (seed) => {
  const [orc, parquet] = ['orc', 'parquet'].map((extension) => at(`random${seed}.${extension}`));
  expect(await db.rows(`DESCRIBE FROM ${orc}`)).toEqual(await db.rows(`DESCRIBE FROM ${parquet}`));
  const texts = (file: string) => db.rows(`SELECT COLUMNS(*)::VARCHAR FROM ${file}`);
  expect(await texts(orc)).toEqual(await texts(parquet));
});

test.each(SEEDS.filter((seed) => seed % 4 === 1))('statistics hide no row of random table %i', async (seed) => {
  const [orc, parquet] = ['orc', 'parquet'].map((extension) => at(`random${seed}.${extension}`));
  for (const column of 'flag tiny big twice words day cents wide moment instant place.city place.at.x'.split(' ')) {
    const [[type, ...ends]] = await arrays(
      `SELECT any_value(typeof(${column})), min(${column})::VARCHAR, max(${column})::VARCHAR FROM ${parquet}`,
    );
    const equalities = ends.flatMap((end) =>
      end === null || end.includes('\0') ? [] : `= '${end.replaceAll("'", "''")}'::${type}`,
    );
    for (const condition of [...equalities, 'IS NULL']) {
      const count = (file: string) => arrays(`SELECT count(*), sum(id) FROM ${file} WHERE ${column} ${condition}`);
      expect(await count(orc), `${column} ${condition}`).toEqual(await count(parquet));
    }
  }
});

test.each([
  ['id BETWEEN 999 AND 1000', 2, 2],
  ["name >= '09990'", 10, 1],
  ['price < -4.98', 2, 1],
  ["day = '1970-01-03'", 1, 1],
  ["moment < '1969-12-01 01:00:00.000002'", 2, 1],
  ['share > 2499.5', 2, 2],
  ['late IS NOT NULL', 1000, 1],
  ['late IS NULL', 9000, 9],
  ['flag = true', 1000, 1],
  ['place.x IN (5, 9999)', 2, 2],
])('%s reads only the stripes that may match', async (condition, count, stripes) => {
  expect(await arrays(`SELECT id FROM ${at('sorted.orc')} WHERE ${condition}`)).toHaveLength(count);
  expect(db.profile.daemons.reduce((sum, { rowsScanned }) => sum + rowsScanned, 0)).toBe(1000 * stripes);
});

test("only the wanted columns' streams are read", async () => {
  const metrics = emptyScanMetrics();
  await harness.scanRows(await harness.files('sorted.orc'), { columns: ['id'], metrics, oneByOne: true });
  expect(sumOfBytes(metrics)).toBeLessThan(bytesOf('sorted.orc').length / 100);
});

test('a stripe of many batches keeps its order', async () => {
  const sql =
    'SELECT count(*)::INT n FROM (SELECT *, row_number() OVER () - 1 AS place FROM scan) WHERE id = place AND text = id::VARCHAR';
  expect(await rows('long.orc', sql)).toEqual([{ n: 300_000 }]);
});

test('the files of a folder are merged by name', async () => {
  expect(
    await db.rows(`SELECT id::INT id, s::VARCHAR s, added, year::INT AS year FROM read_orc(${at('grown')})`),
  ).toEqual([
    { id: 1, s: "{'a': 1, 'b': NULL}", added: null, year: 1 },
    { id: 2, s: "{'a': 2, 'b': x}", added: 'new', year: 2 },
  ]);
  expect(await arrays(`SELECT count(id)::INT FROM ${at('none.orc')}`)).toEqual([[0]]);
});

test('nanoseconds are never lost unasked', async () => {
  const read = (table: string) => arrays(`SELECT moment::VARCHAR FROM ${table}`);
  await expect(read(at('nanos'))).rejects.toThrow(/nanos\/a'.*"moment" has nanoseconds.*timestamps_as/);
  const precise = [['1970-01-01 00:00:01.000000001'], ['1969-12-31 23:59:58.499999999']];
  expect(await read(`read_orc(${at('nanos')}, timestamps_as => 'timestamp_ns')`)).toEqual(precise);
  expect(await read(`read_orc(${at('nanos')}, timestamps_as => 'timestamp')`)).toEqual([
    ['1970-01-01 00:00:01'],
    ['1969-12-31 23:59:58.499999'],
  ]);
  await db.rows(`CREATE EXTERNAL TABLE orc_nanos (moment TIMESTAMP_NS) STORED AS ORC LOCATION ${at('nanos')}`);
  expect(await read('orc_nanos')).toEqual(precise);
});

test('a union is a struct of its tag and its branches', async () => {
  expect(await arrays(`SELECT u.tag, u.field0::INT, u.field1 FROM ${at('union.orc')}`)).toEqual([
    [0, 1, null],
    [1, null, 'b'],
    [0, null, null],
  ]);
});

test("a declared table matches old Hive's files by position, and cannot be written", async () => {
  await db.rows(`CREATE EXTERNAL TABLE orc_old (id INT, name STRING, added INT) STORED AS ORC LOCATION ${at('old')}`);
  expect(await arrays('FROM orc_old WHERE id > 1')).toEqual([
    [2, 'b', null],
    [3, 'c', null],
  ]);
  for (const change of [
    'INSERT INTO orc_old VALUES (1, 2, 3)',
    'DELETE FROM orc_old WHERE id = 1',
    'CREATE TABLE orc_new STORED AS ORC AS SELECT 1 a',
  ])
    await expect(db.rows(change)).rejects.toThrow('stored as ORC, which cannot be written');
  await expect(db.rows('ALTER TABLE orc_old DROP COLUMN id')).rejects.toThrow('by position');
  expect(await arrays('SELECT count(*)::INT FROM orc_old')).toEqual([[3]]);
});

test.each([
  ['acid.orc', /acid.orc'.*transactional \(ACID\)/],
  ['latin.orc', /latin.orc'.*"text" has bytes that are not valid UTF-8/],
])('%s is refused', async (name, message) => {
  await expect(rows(name)).rejects.toThrow(message);
});

test.each(CODECS)(
  'a damaged file, %s, gives rows or an error that names it',
  async (codec) => {
    let number = 0;
    for (const copy of damagedCopies(bytesOf(`small-${codec}.orc`), codec === 'uncompressed' ? 60 : 15)) {
      const name = `damaged-${codec}-${number++}.orc`;
      harness.write(name, copy);
      await unlessRefused(rows(name, 'SELECT max(length(scan::VARCHAR)) FROM scan'), name);
    }
  },
  600_000,
);
