import { beforeAll, describe, expect, it } from 'vitest';
import type { Table } from '../../../connectors/contracts/connector.ts';
import type { Comparison, Filter } from '../../../connectors/contracts/filter.ts';
import { emptyScanMetrics } from '../../../connectors/storage/scan-metrics.ts';
import type { ServerSql } from './connection-checks.ts';
import type { TestDatabase } from './test-database.ts';

export const LARGE_ROWS = 100_000;

export const compare = (column: string, op: Comparison, text: string, type = 'VARCHAR'): Filter => ({
  kind: 'compare',
  column: [column],
  op,
  value: { type, text },
});
export const among = (column: string, texts: string[], type = 'VARCHAR'): Filter => ({
  kind: 'in',
  column: [column],
  values: texts.map((text) => ({ type, text })),
});

/** Needs the table `large`: `id` is the key from 1 to LARGE_ROWS, and the indexed `code` is 'k' and the id. */
export function scanChecks(db: TestDatabase, schema: string, quote: (name: string) => string, server: ServerSql) {
  const { harness } = db;
  const side = (columns: string[], keys: string[], ...filters: Filter[]) => ({ columns, keys, filters });
  const lines = async (table?: Table, ...filters: Filter[]) =>
    (await harness.scanRows(table as Table, { filters, sql: 'FROM scan ORDER BY ALL' })).map((row) =>
      Object.values(row).map(String).join(),
    );

  describe('names', () => {
    const ODD = 'a"b`c\'; ?$1 ä';
    beforeAll(async () => {
      const tables = ['Twin', 'TWIN', 'Single'].map((name) => `CREATE TABLE ${quote(name)} AS SELECT '${name}' AS v`);
      await db.run(`${tables.join(';')}; CREATE TABLE ${quote(ODD)} AS SELECT 1 AS ${quote(ODD)}`);
    });

    it('are found in any letter case, and the exact spelling wins', async () => {
      expect((await db.table([schema.toUpperCase(), 'sINGLE'])).name).toBe(`db.${schema}.Single`);
      expect(await lines(await db.table('single'))).toEqual(['Single']);
      expect(await lines(await db.table('TWIN'))).toEqual(['TWIN']);
      expect(await lines(await db.table([schema.toUpperCase(), 'Twin']))).toEqual(['Twin']);
      await expect(db.table('twin')).rejects.toThrow(/db.twin could be db.\w+.twin or db.\w+.twin/i);
    });

    it.each([[['absent']], [['absent', 'Single']], [['a', 'b', 'c']], [[]]])('are missed for %j', async (path) => {
      await expect(db.table(path)).rejects.toMatchObject({ code: 'NOT_FOUND' });
    });

    it('are quoted', async () => {
      expect(await lines(await db.table(ODD), compare(ODD, '=', '1', 'INTEGER'))).toEqual(['1']);
    });

    it('are listed', async () => {
      const source = await db.source();
      expect(await source.listTables([schema.toUpperCase()], harness.context)).toContainEqual([schema, 'Twin']);
      const schemas = (await source.listTables([], harness.context)).map(([first]) => first);
      expect(schemas).toContain(schema);
      expect(schemas).not.toContain('information_schema');
    });
  });

  describe('splits', () => {
    const sql = 'SELECT count(*)::INT AS n, sum(id)::BIGINT AS total FROM scan';

    it.runIf(schema === 'public')('hold each row once, and none that arrives after planning', async () => {
      const table = await db.table('large');
      const plan = await db.plan(table, { columns: ['id'] });
      expect(plan.splits.map(({ label }) => label)).toEqual(['id < 50001', '50001 <= id']);
      await db.run("INSERT INTO large (id, code) VALUES (-5, 'x'), (200000, 'y')");
      const metrics = emptyScanMetrics();
      const read = (splits: typeof plan.splits) =>
        harness.readSplits(table, plan, splits, { columns: ['id'], sql, metrics });
      expect((await Promise.all(plan.splits.map((split) => read([split])))).flat()).toEqual([
        { n: 50_000, total: 1_250_025_000n },
        { n: 50_000, total: 3_750_025_000n },
      ]);
      expect(await read(plan.splits)).toEqual([{ n: 100_000, total: 5_000_050_000n }]);
      expect(metrics.rowsFetched).toEqual({ db: 200_000 });
      await db.run('DELETE FROM large WHERE id IN (-5, 200000)');
    });

    it('are not made for a narrow range of keys', async () => {
      const filters = [compare('id', '>', '99990', 'INTEGER')];
      const scan = { columns: [], filters, sql: 'SELECT count(*) AS n FROM scan' };
      expect(await harness.scanRows(await db.table('large'), { ...scan, oneByOne: true })).toEqual([{ n: 10n }]);
    });
  });

  describe('pushdown', () => {
    it('takes thousands of keys, and abridges them in its notes', async () => {
      const ids = Array.from({ length: 3000 }, (_, index) => String(index + 1));
      const table = await db.table('large');
      for (const filter of [
        among('id', ids, 'BIGINT'),
        among(
          'code',
          ids.map((id) => `${Number(id) % 3 ? 'k' : 'K'}${id}`),
        ),
      ]) {
        const scan = { columns: ['id'], filters: [filter] };
        expect(await harness.scanRows(table, scan)).toHaveLength(
          filter.kind === 'in' && filter.column[0] === 'id' ? 3000 : 2000,
        );
        const notes = (await db.plan(table, scan)).notes.join('\n');
        expect(notes).toMatch(/^sql: SELECT .* WHERE .*\nparameters: .*"k?2".* more/);
        expect(notes.length).toBeLessThan(600);
      }
    });

    it('stops at a filter that the server cannot apply exactly', async () => {
      await db.run(`CREATE TABLE few AS SELECT seq AS id FROM ${server.series(5)}`);
      const table = await db.table('few');
      const [known, unknown] = [compare('id', '>', '1', 'INTEGER'), compare('id', '>', '1e+100', 'DOUBLE')];
      const limit = { rows: 1, orderBy: [] };
      expect(await harness.scanRows(table, { filters: [known], limit })).toHaveLength(1);
      expect(
        await harness.scanRows(table, { filters: [{ kind: 'and', filters: [known, unknown] }], limit }),
      ).toHaveLength(4);
      expect(
        await harness.scanRows(table, { filters: [{ kind: 'or', filters: [known, unknown] }], limit }),
      ).toHaveLength(5);
      expect(
        table.pushAggregate?.({ filters: [unknown], groupBy: [], aggregates: [{ function: 'count' }] }),
      ).toBeUndefined();
      const right = { ...side([], ['id']), table };
      expect(table.pushJoin?.({ type: 'inner', left: side(['id'], ['id'], unknown), right })).toBeUndefined();
    });

    it('goes on through derived tables', async () => {
      await db.run(`CREATE TABLE picks (id int, code varchar(9));
        INSERT INTO picks VALUES (1, 'k7'), (2, 'K7'), (3, 'k8'), (4, NULL), (5, 'k7'), (6, 'k9')`);
      const [picks, large] = [await db.table('picks'), await db.table('large')];
      const joined = picks.pushJoin?.({
        type: 'left',
        left: side(['id', 'code'], ['code'], compare('id', '<', '6', 'INTEGER')),
        right: { ...side(['id'], ['code'], compare('id', '<>', '8', 'INTEGER')), table: large },
      });
      expect(joined?.columns.map(({ name }) => name)).toEqual(['id', 'code', 'id_1']);
      expect(await lines(joined, { kind: 'isNull', column: ['id_1'] })).toEqual([
        '2,K7,null',
        '3,k8,null',
        '4,null,null',
      ]);

      const aggregates = [
        { function: 'sum', column: 'id' },
        { function: 'count', column: 'id_1' },
      ] as const;
      const grouped = joined?.pushAggregate?.({ filters: [compare('code', '<', 'k8')], groupBy: ['code'], aggregates });
      expect(await lines(grouped)).toEqual(['K7,2,0', 'k7,6,2']);
      expect(await lines(grouped, compare('code', '=', 'K7'))).toEqual(['K7,2,0']);
      expect(await lines(grouped, compare('sum(id)', '>', '2.5', 'DECIMAL(38,1)'))).toEqual(['k7,6,2']);

      const right = { ...side(['id'], ['code']), table: picks };
      const again = grouped?.pushJoin?.({ type: 'inner', left: side(['sum(id)'], ['code']), right });
      expect(await lines(again)).toEqual(['2,2', '6,1', '6,5']);
    });

    it.each([
      ['decimal(9,2)', ['1.00', '1.50', '2.00', '2.49'], 'int', ['1', '3']],
      ['decimal(9,3)', ['1.500', '1.501', '1.499'], 'decimal(5,2)', ['1.50']],
      ['bigint', ['5', '4294967301', '2147483648'], 'int', ['5', '2147483647']],
      ['timestamp(6)', ['2024-03-01 00:00:00', '2024-03-01 00:00:00.4'], 'timestamp(0)', ['2024-03-01 00:00:00']],
      ['varchar(9)', ['ab', 'abc', 'ab '], 'char(2)', ['ab']],
    ])('joins a %s with a narrower indexed key', async (wide, wideValues, narrow, narrowValues) => {
      const filler = narrow.startsWith('time') ? [] : Array.from({ length: 90 }, (_, index) => index + 10);
      await db.run(`DROP TABLE IF EXISTS wide, narrow; CREATE TABLE wide (v ${wide}); CREATE TABLE narrow (v ${narrow} PRIMARY KEY);
        INSERT INTO wide VALUES ('${wideValues.join("'), ('")}');
        INSERT INTO narrow VALUES ('${[...narrowValues, ...filler].join("'), ('")}')`);
      const right = { ...side(['v'], ['v']), table: await db.table('narrow') };
      const joined = (await db.table('wide')).pushJoin?.({ type: 'inner', left: side(['v'], ['v']), right });
      expect(await lines(joined)).toHaveLength(1);
    });

    it('does not join tables of two sources', async () => {
      const [table, other] = [await db.table('large'), await db.table('large', `${db.url}?measure_decimals=all`)];
      const keyed = side(['id'], ['id']);
      expect(table.pushJoin?.({ type: 'inner', left: keyed, right: { ...keyed, table } })).toBeDefined();
      expect(table.pushJoin?.({ type: 'inner', left: keyed, right: { ...keyed, table: other } })).toBeUndefined();
    });
  });
}
