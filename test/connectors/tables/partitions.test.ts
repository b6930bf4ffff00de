import { mkdirSync, statSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import type { Filter } from '../../../connectors/contracts/filter.ts';
import type { Table } from '../../../connectors/index.ts';
import { listPartitions } from '../../../connectors/tables/declared/partitions.ts';
import { useHarness } from '../harness.ts';
import { tablesOn } from './support.ts';

const harness = useHarness();
const { path, declare, resolve, read, texts, parquet } = tablesOn(harness);
const ID = { id: 'INTEGER' };

describe('a declared table', () => {
  it('is empty while its folder is missing or empty, and sees files as they come', async () => {
    const table = declare('growing', ID, { partitionBy: { day: 'DATE' } });
    expect(await read(table)).toEqual([]);
    mkdirSync(path('growing'));
    expect(await read(table)).toEqual([]);
    expect(await listPartitions(table, harness.context)).toEqual([]);
    expect(await listPartitions(declare('growing', ID), harness.context)).toMatchObject([{ values: [], files: [] }]);
    await parquet('growing/day=2024-03-01/000000_0', 'SELECT 1 AS id');
    expect(await texts(table)).toEqual([['1', '2024-03-01']]);
    expect((await resolve(table)).estimatedRows).toBe(1);
    expect((await resolve({ ...table, rowsPerByte: 2 })).estimatedRows).toBe(
      2 * statSync(path('growing/day=2024-03-01/000000_0')).size,
    );
  });

  it('casts partition values, and sorts them by type', async () => {
    const folders = [
      'month=10/city=a%2Fb',
      'month=02/city=NULL',
      'MONTH=2/city=NULL/sub',
      'month=__HIVE_DEFAULT_PARTITION__/city=007',
    ];
    for (const [id, folder] of folders.entries()) await parquet(`cast/${folder}/f`, `SELECT ${id} AS id, 99 AS month`);
    const table = declare('cast', ID, { partitionBy: { month: 'TINYINT', city: 'VARCHAR' } });
    const partitions = await listPartitions(table, harness.context);
    expect(partitions.map(({ values, files }) => [...values, files.length])).toEqual([
      ['2', 'NULL', 2],
      ['10', 'a/b', 1],
      [null, '007', 1],
    ]);
    expect((await read(table, { columns: ['month'], oneByOne: true })).map(({ month }) => month)).toEqual([
      2,
      2,
      10,
      null,
    ]);
    expect(await read(table, { columns: [], sql: 'SELECT count(*)::INT AS n FROM scan' })).toEqual([{ n: 4 }]);
  });

  it.each([
    ['n=1.5/f', /"1.5" in '.*n=1.5' does not fit the type INTEGER of partition column 'n'/],
    ['n=abc/f', /"abc" in/],
    ['stray', /stray' is not in a partition's folder, n=/],
    ['other=1/f', /not in a partition's folder/],
    ['backup/n=1/f', /not in a partition's folder/],
  ])('refuses %s', async (file, message) => {
    const folder = `bad-${file.replace(/\W/g, '')}`;
    await parquet(`${folder}/${file}`, 'SELECT 1 AS id');
    await expect(read(declare(folder, ID, { partitionBy: { n: 'INTEGER' } }))).rejects.toThrow(message);
  });

  it('needs no file of a pruned partition, and prunes row groups', async () => {
    await parquet('pruned/n=1/f', 'SELECT range::INT AS id FROM range(6144)', ', ROW_GROUP_SIZE 2048');
    harness.write('pruned/n=2/f', 'damaged'.repeat(10_000));
    const table = await resolve(declare('pruned', { id: 'BIGINT' }, { partitionBy: { n: 'INTEGER' } }));
    const plan = await harness.plan(table, {
      filters: [{ kind: 'compare', column: ['id'], op: '<', value: { type: 'BIGINT', text: '5' } }],
      predicates: [{ sql: 'n % 2 = 1', columns: ['n'] }],
    });
    expect(plan.notes).toEqual([
      'format: parquet',
      'partitions: 1 of 2',
      'files: 1',
      'splits: 1 of 3, pruned by statistics',
    ]);
    await expect(harness.plan(table)).rejects.toThrow(/n=2\/f/);
  });

  it('tells the planner as much as the path of its files does', async () => {
    await parquet('known/a', 'SELECT range::INT AS id, (range % 7)::INT AS kind FROM range(100)');
    await parquet('known/b', 'SELECT range::INT AS id, (range % 7)::INT AS kind FROM range(100, 5001)');
    const knowledgeOf = (table: Table) => ({
      rows: table.estimatedRows,
      kinds: table.guessDistinct?.('kind'),
      position: table.positionOf?.('id', { type: 'INTEGER', text: '1250' }),
      prunes: [table.mayPruneBy?.(['id']), table.mayPruneBy?.(['kind'])],
    });
    const known = { rows: 5001, kinds: 7, position: 0.25, prunes: [true, false] };
    expect(knowledgeOf(await harness.files(path('known')))).toEqual(known);
    expect(knowledgeOf(await resolve(declare('known', { ...ID, kind: 'INTEGER' })))).toEqual(known);
  });

  it('reports a damaged file when it is scanned, and not when it is bound', async () => {
    harness.write('damaged/f', 'damaged'.repeat(100));
    const table = await resolve(declare('damaged', ID));
    await expect(harness.plan(table)).rejects.toThrow(/damaged\/f/);
  });

  it('opens only the partitions that a limit needs, unless a filter may drop their rows', async () => {
    for (let n = 0; n < 12; n++) await parquet(`limited/n=${n}/f`, `SELECT ${n} AS id FROM range(2)`);
    const table = await resolve(declare('limited', ID, { partitionBy: { n: 'INTEGER' } }));
    const above = (column: string): Filter => ({
      kind: 'compare',
      column: [column],
      op: '>',
      value: { type: 'INTEGER', text: '0' },
    });
    const opened = async (rows: number, filters: Filter[] = [], orderBy = []) =>
      (await harness.plan(table, { filters, limit: { rows, orderBy } })).notes[1];
    expect(await opened(2)).toBe('partitions: 1 of 12');
    expect(await opened(3, [above('n')])).toBe('partitions: 9 of 12');
    expect(await opened(100)).toBe('partitions: 12 of 12');
    expect(await opened(1, [above('id')])).toBe('partitions: 12 of 12');
    expect(await opened(1, [], [{ column: 'id', descending: true, nullsFirst: false }])).toBe('partitions: 12 of 12');
  });

  it('reads a declared partition from its own location, once, in place of its folder', async () => {
    await parquet('own/n=1/f', 'SELECT 1 AS id');
    await parquet('own/n=02/f', 'SELECT -1 AS id');
    await parquet('elsewhere/f', 'SELECT 2 AS id');
    await parquet('own/inside/f', 'SELECT 3 AS id');
    await parquet('own/inside/deeper/f', 'SELECT 4 AS id');
    const places = { 2: 'elsewhere', 3: 'own/inside/', 4: 'own/inside/deeper', 5: 'missing' };
    const partitions = Object.entries(places).map(([n, place]) => ({ values: [n], location: path(place) }));
    const table = declare('own', ID, { partitionBy: { n: 'INTEGER' }, partitions });
    expect(await read(table)).toEqual([1, 2, 3, 4].map((n) => ({ id: n, n })));
    expect(await listPartitions(table, harness.context)).toHaveLength(5);
  });

  it("gives each row's file to a statement that asks", async () => {
    await parquet('named/f', 'SELECT 1 AS id');
    const table = await resolve(declare('named', { id: 'SMALLINT' }), 'input__file__name');
    expect(await harness.scanRows(table)).toEqual([{ id: 1, input__file__name: path('named/f') }]);
  });
});
