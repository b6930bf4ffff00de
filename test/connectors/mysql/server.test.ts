import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import type { Table } from '../../../connectors/contracts/connector.ts';
import { dialect } from '../../../connectors/sources/mysql/index.ts';
import { type SqlScan, scanStatement } from '../../../connectors/sources/sql/connector.ts';
import { checkPasswords, connectionChecks, type ServerSql } from '../sql/connection-checks.ts';
import { among, compare, LARGE_ROWS, scanChecks } from '../sql/scan-checks.ts';
import { useDatabase } from '../sql/test-database.ts';
import { MYSQL_SERVERS, series } from './servers.ts';

const server: ServerSql = {
  series,
  sleep: 'sleep(600)',
  countSleepers: `SELECT count(*) FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND STATE = 'User sleep'`,
  maxScans: 32,
  createBump: 'CREATE FUNCTION bump() RETURNS int BEGIN INSERT INTO log VALUES (2); RETURN 2; END',
};

describe.each(MYSQL_SERVERS)('$product', ({ url, isMariaDb }) => {
  const db = useDatabase(url, 'CHARACTER SET utf8mb4');
  beforeAll(async () => {
    await db.run(`CREATE TABLE large (id int PRIMARY KEY, code varchar(9) UNIQUE, old varchar(9) CHARACTER SET latin1 UNIQUE, n int);
      INSERT INTO large SELECT seq, concat('k', seq), concat('ä', seq), seq FROM ${server.series(LARGE_ROWS)};
      ANALYZE TABLE large`);
  });

  it.each([
    among('id', ['1', '2', '3.5'], 'DECIMAL(11,1)'),
    among('code', ['k1', 'k2']),
    compare('code', '=', 'k1'),
    among('old', ['ä1', '😀']),
  ])('lets an index find $column', async (filter) => {
    const { scan } = await db.plan(await db.table('large'), { filters: [filter] });
    const { text, values } = scanStatement(scan as SqlScan, { index: 0 }, dialect);
    const [plan = []] = await db.run(`EXPLAIN ${text}`, [...values]);
    expect(plan).toContainEqual(expect.stringMatching(/^(const|ref|range)$/));
  });

  it('keeps a large join that no index serves', async () => {
    const table = await db.table('large');
    const joinOn = (key: string): Table | undefined => {
      const side = { columns: ['id'], filters: [], keys: [key] };
      return table.pushJoin?.({ type: 'inner', left: side, right: { ...side, table } });
    };
    expect(joinOn('n')).toBeUndefined();
    const counted = joinOn('code')?.pushAggregate?.({ filters: [], groupBy: [], aggregates: [{ function: 'count' }] });
    expect(await db.harness.scanRows(counted as Table)).toEqual([{ 'count(*)': BigInt(LARGE_ROWS) }]);
  });

  it.each([600_000, 9_000_000])('gives the first rows when one has %i bytes of JSON', async (bytes) => {
    await db.run(`CREATE TABLE sorted_${bytes} (n int, j json);
      INSERT INTO sorted_${bytes} VALUES (2, json_array(repeat('x', ${bytes}))), (3, '[]'), (1, '[1]')`);
    const limit = { rows: 2, orderBy: [{ column: 'n', descending: false, nullsFirst: false }] };
    const sql = 'SELECT n, length(j)::INT AS bytes FROM scan ORDER BY n LIMIT 2';
    expect(await db.harness.scanRows(await db.table(`sorted_${bytes}`), { limit, sql })).toEqual([
      { n: 1, bytes: 3 },
      { n: 2, bytes: bytes + 4 },
    ]);
  });

  scanChecks(db, db.name, dialect.quote, server);
  connectionChecks(db, server);

  it('needs the database in a name unless the URL has one', async () => {
    expect((await db.table([db.name, 'large'], url)).name).toBe(`db.${db.name}.large`);
    await expect(db.table('large', url)).rejects.toThrow('db.large does not name a table. Write db.<database>.<table>');
  });

  it.each([
    ['sslmode=require', 'the URL has an option other than'],
    ['ssl-mode=maybe', 'ssl-mode must be one of'],
    ...(isMariaDb ? [['ssl-mode=required', 'secure connection']] : []),
  ])('does not connect in the clear when asked for %s', async (option, message) => {
    await expect(db.table('large', `${db.url}?${option}`)).rejects.toThrow(message);
  });

  it('logs in with a password, and says when it is wrong', async () => {
    const user = `'${db.name}'@'localhost'`;
    await db.run(`CREATE USER ${user} IDENTIFIED BY 'p@ss/w:rd'; GRANT SELECT ON log TO ${user}`);
    onTestFinished(async () => void (await db.run(`DROP USER ${user}`)));
    await checkPasswords(db, Object.assign(new URL(db.url), { username: db.name }));
  });
});
