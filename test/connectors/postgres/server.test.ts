import { readFileSync, writeFileSync } from 'node:fs';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { quoteName } from '../../../base/index.ts';
import { closeConnectors } from '../../../connectors/sources/registry.ts';
import { connect } from '../../../coordinator/library.ts';
import { requireService } from '../../services/index.ts';
import { postgres } from '../../services/postgres.ts';
import { destroySandbox, Sandbox } from '../../services/support/sandbox.ts';
import { checkPasswords, connectionChecks, type ServerSql } from '../sql/connection-checks.ts';
import { among, compare, LARGE_ROWS, scanChecks } from '../sql/scan-checks.ts';
import { connectAdmin, useDatabase } from '../sql/test-database.ts';

const env = await requireService('postgres');

const server: ServerSql = {
  series: (count) => `(SELECT generate_series(1, ${count}) seq) s`,
  sleep: 'pg_sleep(600)::text',
  countSleepers: `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`,
  maxScans: 8,
  createBump: `CREATE FUNCTION bump() RETURNS int LANGUAGE sql AS 'INSERT INTO log VALUES (2) RETURNING id'`,
};

describe.skipIf(!env)('PostgreSQL', () => {
  const db = useDatabase(env?.TEST_POSTGRES_URL);
  beforeAll(async () => {
    await db.run(`CREATE TYPE state AS ENUM ('rare', 'common');
      CREATE TABLE large (id int PRIMARY KEY, code varchar(9) COLLATE "en-x-icu" UNIQUE, fixed char(9), state state, amount numeric)
        WITH (autovacuum_enabled = false);
      INSERT INTO large SELECT seq, 'k' || seq, 'k' || seq, CASE WHEN seq < 4 THEN 'rare' ELSE 'common' END::state, seq * 0.01
        FROM ${server.series(LARGE_ROWS)};
      CREATE INDEX ON large (fixed); CREATE INDEX ON large (state);
      -- As when the sample misses the rare label.
      ALTER TABLE large ALTER state SET (n_distinct = 1); ANALYZE large`);
  });

  /** A backend reports its counters when it exits. */
  async function rowsReadByServer() {
    await closeConnectors();
    const others = 'SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()';
    await expect.poll(() => db.run(others), { timeout: 60_000 }).toEqual([]);
    await db.run('SELECT pg_stat_force_next_flush()');
    return Number(
      (await db.run(`SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'large'`))[0]?.[0],
    );
  }

  it.each([
    among('id', ['1', '2', '3'], 'BIGINT'),
    among('id', ['1.0', '2.0', '3.0', '3.5'], 'DECIMAL(11,1)'),
    among('code', ['k1', 'k2', 'k3']),
    among('fixed', ['k1', 'k2', 'k3']),
    compare('state', '=', 'rare'),
    compare('id', '<=', '3', 'INTEGER'),
  ])('reads under 1% of a table to find three rows by $column', async (filter) => {
    const before = await rowsReadByServer();
    expect(await db.harness.scanRows(await db.table('large'), { filters: [filter] })).toHaveLength(3);
    const read = (await rowsReadByServer()) - before;
    expect(read).toBeGreaterThanOrEqual(3);
    expect(read).toBeLessThan(LARGE_ROWS / 100);
  });

  it.each(['rar', 'RARE', '', '{rare}', 'NULL'])("finds no row for '%s', which is no label", async (text) => {
    expect(await db.harness.scanRows(await db.table('large'), { filters: [compare('state', '=', text)] })).toEqual([]);
  });

  it.each([0, 2])(
    'reads under 1% of a table to join it with three keys of a CSV file, on %i daemons',
    async (daemons) => {
      const keys = db.harness.write('keys.csv', 'id\n7\n50000\n99999\n');
      const before = await rowsReadByServer();
      const engine = await connect({ daemons, memory: '512MB', sources: { db: db.url } });
      const rows = await engine
        .rows(`SELECT code FROM '${keys}' JOIN db.large USING (id) ORDER BY id`)
        .finally(() => engine.close());
      expect(rows).toEqual([{ code: 'k7' }, { code: 'k50000' }, { code: 'k99999' }]);
      expect((await rowsReadByServer()) - before).toBeLessThan(LARGE_ROWS / 100);
    },
  );

  scanChecks(db, 'public', quoteName, server);
  connectionChecks(db, server);

  it('follows the search path, and suggests tables beyond it', async () => {
    await db.run(
      `CREATE SCHEMA sales; CREATE TABLE sales.deals (); CREATE TABLE sales."Both" (v int); CREATE TABLE "Both" (v int)`,
    );
    const url = `${db.url}?options=${encodeURIComponent('-c search_path=sales,public')}`;
    expect((await db.table('both', url)).name).toBe('db.sales.Both');
    expect((await db.table('both')).name).toBe('db.public.Both');
    await expect(db.table('deals')).rejects.toThrow('Table db.deals does not exist. Did you mean db.sales.deals?');
    await expect(db.table('deals', url)).rejects.toThrow('db.sales.deals has no column');
  });

  it('keeps columns apart that differ only in letter case', async () => {
    await db.run('CREATE MATERIALIZED VIEW cased AS SELECT 1 a, 2 "A", 3 a_1');
    expect(await db.harness.scanRows(await db.table('cased'))).toEqual([{ a: 1, A_2: 2, a_1: 3 }]);
  });

  it('splits a partitioned table by a uuid', async () => {
    await db.run(`CREATE TABLE hashed (id uuid PRIMARY KEY) PARTITION BY HASH (id);
      CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 1, REMAINDER 0);
      INSERT INTO hashed SELECT md5(seq::text)::uuid FROM ${server.series(120_000)}; ANALYZE hashed`);
    const scan = { oneByOne: true, sql: 'SELECT count(*)::INT AS n FROM scan' };
    const counts = (await db.harness.scanRows(await db.table('hashed'), scan)).map(({ n }) => Number(n));
    expect(counts.map((count) => Math.round(count / 10_000))).toEqual([4, 4, 4]);
    expect(counts.reduce((sum, count) => sum + count)).toBe(120_000);
  });

  it('logs in with a password, and says when it is wrong', async () => {
    // The shared server trusts everyone.
    const sandbox = new Sandbox('postgres-login', { attached: true });
    onTestFinished(() => destroySandbox(sandbox.record));
    const url = new URL((await postgres.start(sandbox)).TEST_POSTGRES_URL);
    const rules = sandbox.path('data', 'pg_hba.conf');
    writeFileSync(rules, `host all reader 127.0.0.1/32 scram-sha-256\n${readFileSync(rules)}`);
    const admin = await connectAdmin(url.href);
    await admin.query(`SELECT pg_reload_conf(); CREATE USER reader PASSWORD 'p@ss/w:rd';
      CREATE TABLE log AS SELECT 1 id, 2 hidden; GRANT SELECT (id) ON log TO reader`);
    await admin.end();
    url.username = 'reader';
    await checkPasswords(db, url);
    await closeConnectors();
  });
});
