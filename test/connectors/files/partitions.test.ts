import { linkSync, mkdirSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { typePartition } from '../../../connectors/tables/partition-values.ts';
import { useHarness } from '../harness.ts';
import { compare, writeParquet } from '../parquet/support.ts';

const harness = useHarness();
const namesOf = (table) => table.columns.map(({ name }) => name).join(' ');

test.each([
  ['k', '1 -20 0', 'BIGINT'],
  ['k', '9223372036854775808', 'VARCHAR'],
  ['k', '1 NULL', 'BIGINT'],
  ['zip', '01234 98765', 'VARCHAR'],
  ['state', '01 12', 'VARCHAR'],
  ['orderMonth', '01 12', 'BIGINT'],
  ['k', '+1 1e3', 'VARCHAR'],
  ['k', '1.50 -2.25', 'DECIMAL(18,2)'],
  ['version', '1.1 1.10', 'VARCHAR'],
  ['k', '2024-02-29', 'DATE'],
  ['k', '2023-02-29', 'VARCHAR'],
  ['k', '2024-03-01_12:30:00.5', 'TIMESTAMP'],
  ['k', '2024-03-01_24:00:00', 'VARCHAR'],
  ['k', 'true false', 'BOOLEAN'],
])('the partition %s of %s is %s', (name, texts, type) => {
  expect(
    typePartition(
      name,
      texts.split(' ').map((text) => text.replace('_', ' ')),
    ).type,
  ).toBe(type);
});

describe('a partitioned table', () => {
  const folders = [
    "year=2023/city=O'Hare",
    'year=2024/city=M%C3%A1laga',
    'year=2024/city=__HIVE_DEFAULT_PARTITION__',
    'Year=2025',
  ];
  beforeAll(async () => {
    for (const [id, folder] of folders.entries())
      await writeParquet(harness, `sales/${folder}/0.parquet`, `SELECT ${id} AS id`);
  });

  test.each([false, true])('has its folders as columns (split by split: %s)', async (oneByOne) => {
    const rows = await harness.scanRows(await harness.files('sales'), { oneByOne, columns: ['city', 'id', 'Year'] });
    expect(rows.map(Object.values)).toEqual([
      [null, 3, 2025n],
      ["O'Hare", 0, 2023n],
      ['Málaga', 1, 2024n],
      [null, 2, 2024n],
    ]);
  });

  const where = (sql: string, ...columns: string[]) => ({ predicates: [{ sql, columns }] });
  const [in2024, idIsOne] = [compare('Year', '=', 'BIGINT', '2024'), compare('id', '>=', 'INTEGER', '0')];
  test.each([
    ['a predicate', where("lower(city) LIKE 'm%'", 'city'), [1]],
    ['a predicate on a stored column', where('id = "Year"', 'id', 'Year'), [3, 0, 1, 2]],
    ['a predicate that fails on some', where('city::INTEGER = 1', 'city'), [0, 1]],
    ['a file name', where("filename LIKE '%2023%'", 'filename'), [0]],
    ['a filter', { filters: [in2024, { kind: 'isNull', column: ['city'] }] }, [2]],
    ['no keys', { filters: [{ kind: 'in', column: ['city'], values: [] }] }, []],
    ['either', { filters: [{ kind: 'or', filters: [in2024, idIsOne] }] }, [3, 0, 1, 2]],
    [
      'part of each',
      { filters: [{ kind: 'or', filters: [{ kind: 'and', filters: [in2024, idIsOne] }, in2024] }] },
      [1, 2],
    ],
  ])('is pruned by %s', async (_, scan, ids) => {
    const table = await harness.files('sales', {}, { mentionedNames: ['filename'] });
    expect((await harness.scanRows(table, { ...scan, columns: ['id'] })).map(({ id }) => id)).toEqual(ids);
  });

  test('takes the partitions that end a typed path, unless told not to', async () => {
    expect(namesOf(await harness.files(`sales/${folders[0]}/0.parquet`))).toBe('id year city');
    expect(namesOf(await harness.files('sales', { hive_partitioning: false, union_by_name: true }))).toBe('id');
    expect(namesOf(await harness.files(await writeParquet(harness, 'run=7/out/a.parquet', 'SELECT 1 AS id')))).toBe(
      'id',
    );
  });

  test('gives file and folder names on request', async () => {
    const table = await harness.files('sales/Y*', {}, { mentionedNames: ['dir1', 'filename', 'dir0'] });
    expect(await harness.scanRows(table, { columns: ['filename', 'dir0', 'dir1'] })).toEqual([
      { filename: 'sales/Year=2025/0.parquet', dir0: 'Year=2025', dir1: null },
    ]);
    expect(namesOf(await harness.files('sales', { filename: true }))).toBe('id Year city filename');
    expect(namesOf(await harness.files('sales', { filename: 'origin' }))).toBe('id Year city origin');
    await expect(harness.files('sales', { filename: 'ID' })).rejects.toThrow('already have a column "ID"');
    await expect(harness.files('sales', { sheet: 'a' })).rejects.toThrow('read_parquet has no option sheet');
  });
});

test('stored columns win over the names of the path and of the kernel', async () => {
  for (const id of [1, 2])
    await writeParquet(harness, `own/p=${id}/0.parquet`, "SELECT 'mine' AS filename, 9 AS file_index");
  const rows = await harness.scanRows(await harness.files('own', {}, { mentionedNames: ['filename'] }));
  expect(rows).toEqual([1n, 2n].map((p) => ({ filename: 'mine', file_index: 9, p })));
});

test("a stored partition column keeps its values, and takes the folder's where a file lacks it", async () => {
  await writeParquet(harness, 'both/k=1/0.parquet', "SELECT 1 AS id, unnest(['01', NULL]) AS k");
  await writeParquet(harness, 'both/k=2/0.parquet', 'SELECT 2 AS id');
  const table = await harness.files('both');
  expect(await harness.scanRows(table)).toEqual([
    { id: 1, k: '01' },
    { id: 1, k: null },
    { id: 2, k: '2' },
  ]);
  const scan = { filters: [compare('k', '=', 'VARCHAR', '2')], sql: "SELECT id FROM scan WHERE k = '2'" };
  expect(await harness.scanRows(table, scan)).toEqual([{ id: 2 }]);
});

test('a list is read in its order, with repeats', async () => {
  for (const name of ['a', 'b']) await writeParquet(harness, `${name}.parquet`, `SELECT '${name}' AS v`);
  const rows = await harness.scanRows(await harness.files(['b.parquet', 'a.parquet', 'a.parquet']));
  expect(rows.map(({ v }) => v)).toEqual(['b', 'a', 'a']);
});

test('over a thousand partitions are read, each with its own value', async () => {
  const count = Number(process.env.PARTITIONS ?? 1200);
  const source = await writeParquet(harness, 'one.parquet', 'SELECT 2 AS v');
  for (let part = 0; part < count; part++) {
    mkdirSync(`${harness.directory}/many/p=${part}`, { recursive: true });
    linkSync(source, `${harness.directory}/many/p=${part}/0.parquet`);
  }
  const table = await harness.files('many');
  const rows = await harness.scanRows(table, { sql: 'SELECT (p * v)::INTEGER AS n FROM scan WHERE p % 3 = 1' });
  expect(rows.map(({ n }) => n)).toEqual([...Array(count).keys()].filter((p) => p % 3 === 1).map((p) => p * 2));
  const plan = await harness.plan(table, { predicates: [{ sql: 'p < 3', columns: ['p'] }] });
  expect(plan.notes).toContain(`files: 3 of ${count}, pruned by path`);
});
