import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import type { Table } from '../../connectors/contracts/connector.ts';
import { connect } from '../../coordinator/library.ts';
import { Binder } from '../../coordinator/sql/binder.ts';
import { requireService } from '../services/index.ts';
import { mongodb } from '../services/mongodb.ts';
import { destroySandbox, Sandbox } from '../services/support/sandbox.ts';
import { unlessToolMissing } from '../services/support/tools.ts';
import { uniqueName } from '../writes/support.ts';
import { useMongo } from './mongodb/support.ts';
import { MYSQL_SERVERS, series } from './mysql/servers.ts';
import { startProxy } from './sql/proxy.ts';
import { compare } from './sql/scan-checks.ts';
import { connectAdmin, useDatabase } from './sql/test-database.ts';

const ACCOUNTS = 120_000;
const TOTAL = 100 * ACCOUNTS;
const ROUNDS = 5;

const postgres = (await requireService('postgres'))?.TEST_POSTGRES_URL;
const standalone = (await requireService('mongodb'))?.TEST_MONGODB_URL;
const sandbox = new Sandbox('replica-set', { attached: true });
afterAll(() => destroySandbox(sandbox.record));
const replicaSet = await unlessToolMissing('mongodb', () => mongodb.start(sandbox, { isReplicaSet: true }));

/** Each transfer takes 2 from the first account, and gives 1 to the last account and 1 to the vault. */
async function checkTotals(url: string, daemons: number, transfer: () => Promise<unknown>) {
  const engine = await connect({ daemons, memory: '512MB', sources: { db: url } });
  let isDone = false;
  const transfers = (async () => {
    while (!isDone) await transfer();
  })();
  onTestFinished(async () => {
    isDone = true;
    await transfers;
    await engine.close();
  });
  const vaults = new Set<unknown>();
  for (let round = 0; round < ROUNDS; round++) {
    // The product is not pushed down, so the first sum reads every split. The second is the server's.
    const [row] = await engine.rows(`SELECT (read + vault)::INT AS scanned, (pushed + vault)::INT AS pushed, vault FROM
      (SELECT sum(sign(balance) * abs(balance)) AS read FROM db.accounts),
      (SELECT sum(balance) AS pushed FROM db.accounts), (SELECT balance AS vault FROM db.vault)`);
    expect(row).toMatchObject({ scanned: TOTAL, pushed: TOTAL });
    vaults.add(row?.vault);
  }
  expect(vaults.size).toBeGreaterThan(1);
}

/** The change comes between the query for a PIVOT's columns and the one for its rows. */
async function checkPivot(url: string, from: string, change: () => Promise<unknown>) {
  const engine = await connect({ memory: '512MB', sources: { db: url } });
  onTestFinished(() => engine.close());
  const pivot = 'PIVOT db.sales ON region USING sum(n)::INT';
  await engine.rows(`CREATE TEMPORARY VIEW pivoted AS ${pivot}`);
  const { optimize } = Binder.prototype;
  const spy = vi.spyOn(Binder.prototype, 'optimize').mockImplementation(async function (sql, ...rest) {
    if (/pivot/i.test(sql)) await change();
    return optimize.call(this, sql, ...rest);
  });
  onTestFinished(() => spy.mockRestore());
  const expected = await engine.rows('SELECT sum(n)::INT AS north FROM db.sales');
  // A text that has been planned before is not optimised again.
  expect(await engine.rows(`SELECT north FROM ${from || `(${pivot})`} AS ${uniqueName()}`)).toEqual(expected);
  expect(await engine.rows('SELECT DISTINCT region FROM db.sales')).toEqual([{ region: 'south' }]);
}

const postgresRows = `(SELECT generate_series(1, ${ACCOUNTS}) seq) s`;
const SQL_SERVERS = [
  { product: 'PostgreSQL', url: postgres, options: '', rows: postgresRows },
  { product: 'PostgreSQL on one connection', url: postgres, options: '?connections=1', rows: postgresRows },
  ...MYSQL_SERVERS.map((server) => ({ ...server, options: '', rows: series(ACCOUNTS) })),
].filter(({ url }) => url);

describe.each(SQL_SERVERS)('$product', ({ url, options, rows }) => {
  const db = useDatabase(url);
  beforeAll(async () => {
    await db.run(`CREATE TABLE accounts (id int PRIMARY KEY, balance int); INSERT INTO accounts SELECT seq, 100 FROM ${rows};
      CREATE TABLE vault AS SELECT 0 AS balance; ANALYZE ${url === postgres ? '' : 'TABLE'} accounts`);
  });

  it.each([0, 2])('shows no transfer in part, on %i daemons', async (daemons) => {
    await checkTotals(db.url + options, daemons, () =>
      db.run(`BEGIN; UPDATE accounts SET balance = balance - 2 WHERE id = 1; UPDATE vault SET balance = balance + 1;
        UPDATE accounts SET balance = balance + 1 WHERE id = ${ACCOUNTS}; COMMIT`),
    );
  });

  it.each([
    'TRUNCATE TABLE reloaded; INSERT INTO reloaded VALUES (2)',
    'DROP TABLE reloaded; CREATE TABLE reloaded AS SELECT 2 AS id',
  ])('does not read a table as empty after %s', async (change) => {
    await db.run('DROP TABLE IF EXISTS reloaded; CREATE TABLE reloaded AS SELECT 1 AS id');
    const [vault, table] = [await db.table('vault', db.url + options), await db.table('reloaded', db.url + options)];
    await db.harness.inQuery(async (query) => {
      const read = async (of: Table) => {
        const plan = await db.harness.plan(of, {}, query);
        return db.harness.readSplits(of, plan, plan.splits);
      };
      await read(vault);
      await db.run(change);
      await expect(read(table)).rejects.toMatchObject({ code: 'UNAVAILABLE' });
    });
    expect(await db.harness.scanRows(table)).toEqual([{ id: 2 }]);
  });

  it.each(['', 'pivoted'])("reads a PIVOT's columns and rows at one moment %s", async (from) => {
    await db.run(
      "DROP TABLE IF EXISTS sales; CREATE TABLE sales (region text, n int); INSERT INTO sales VALUES ('north', 5)",
    );
    await checkPivot(db.url + options, from, () => db.run("UPDATE sales SET region = 'south'"));
  });

  it("reads on in the snapshot after one of the query's scans was abandoned", async () => {
    const table = await db.table('accounts', db.url + options);
    const plan = await db.plan(table);
    const abandon = new AbortController();
    const stall = () => new Promise<void>(() => abandon.abort());
    await expect(db.receive(plan, stall, abandon.signal)).rejects.toMatchObject({ code: 'CANCELLED' });
    await db.run('INSERT INTO accounts VALUES (0, 0)');
    const sql = 'SELECT count(*)::INT AS n FROM scan';
    expect(await db.harness.readSplits(table, plan, plan.splits, { sql })).toEqual([{ n: ACCOUNTS }]);
  });

  it('fails, and takes no other snapshot, when the connection that holds it is lost', async () => {
    const proxy = await startProxy(db.url + options);
    const table = await db.table('vault', proxy.url);
    const plan = await db.plan(table);
    proxy.dropConnections();
    const outcome = () => db.harness.readSplits(table, plan, plan.splits).catch((error) => error.code);
    // The server takes a moment to notice.
    await expect.poll(outcome, { timeout: 60_000 }).toBe('UNAVAILABLE');
    expect(await db.harness.scanRows(table)).toHaveLength(1);
  });

  it('leaves no transaction open after a query that ends, fails or is left', async () => {
    const engine = await connect({ memory: '512MB', sources: { db: db.url + options } });
    onTestFinished(() => engine.close());
    await engine.rows('FROM db.vault');
    await expect(engine.rows("SELECT error('late' || balance) FROM db.vault")).rejects.toThrow('late');
    for await (const _ of engine.stream('FROM db.accounts, db.vault')) break;
    const admin = await connectAdmin(db.url);
    onTestFinished(() => admin.end());
    // On MySQL this waits for every transaction that has read the table.
    await admin.query('ALTER TABLE vault ADD spare int');
    const open =
      "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'";
    if (url === postgres) await expect.poll(() => admin.query(open)).toEqual([]);
  });
});

describe.each(MYSQL_SERVERS)('a MyISAM table on $product', ({ url }) => {
  const db = useDatabase(url);

  it('is read twice only if the rows of the first read have not changed', async () => {
    await db.run('CREATE TABLE plain (id int, n int) ENGINE = MyISAM; INSERT INTO plain VALUES (1, 1), (2, 2)');
    const table = await db.table('plain');
    await db.harness.inQuery(async (query) => {
      const read = async (id: number) => {
        const plan = await db.harness.plan(table, { filters: [compare('id', '=', String(id), 'INTEGER')] }, query);
        return db.harness.readSplits(table, plan, plan.splits);
      };
      await read(1);
      await db.run('UPDATE plain SET n = 7 WHERE id = 2');
      expect(await read(2)).toEqual([{ id: 2, n: 7 }]);
      await db.run('UPDATE plain SET n = 9');
      await expect(read(2)).rejects.toMatchObject({ code: 'UNAVAILABLE' });
    });
  });
});

describe.skipIf(!standalone)('a standalone MongoDB', () => {
  const mongo = useMongo(standalone);

  it.each([{}, { capped: true, size: 1 << 24 }])(
    'gives each document once while its index changes: %j',
    async (kind) => {
      const count = 20_000;
      const accounts = await mongo.create(
        Array.from({ length: count }, (_, n) => ({ n })),
        kind,
      );
      await accounts.createIndex({ n: 1 });
      const engine = await connect({ memory: '512MB', sources: { db: `${standalone}/${mongo.db.databaseName}` } });
      let isDone = false;
      const updates = (async () => {
        for (let _id = 0; !isDone; _id = (_id + 1) % count)
          await accounts.updateOne({ _id }, { $inc: { n: 2 * count } });
      })();
      onTestFinished(async () => {
        isDone = true;
        await updates;
        await engine.close();
      });
      for (let round = 0; round < ROUNDS; round++) {
        for (const counted of ['*', 'hash(_id)']) {
          const sql = `SELECT count(${counted})::INT AS n FROM db.${accounts.collectionName} WHERE n >= 0`;
          expect(await engine.rows(sql)).toEqual([{ n: count }]);
        }
      }
    },
  );
});

describe.skipIf(!replicaSet)('a MongoDB replica set', () => {
  const url = replicaSet?.TEST_MONGODB_URL;
  const mongo = useMongo(url);
  const { db, client, harness } = mongo;
  beforeAll(async () => {
    await mongo.create(Array(ACCOUNTS).fill({ balance: 100 }), {}, 'accounts');
    await mongo.create([{ balance: 0 }], {}, 'vault');
  });

  it.each([0, 2])('shows no transfer in part, on %i daemons', async (daemons) => {
    const changes = [
      ['accounts', 0, -2],
      ['vault', 0, 1],
      ['accounts', ACCOUNTS - 1, 1],
    ];
    await checkTotals(`${url}/${db.databaseName}`, daemons, () =>
      client.withSession((session) =>
        session.withTransaction(async () => {
          for (const [name, _id, balance] of changes) {
            await db.collection(name).updateOne({ _id }, { $inc: { balance } }, { session });
          }
        }),
      ),
    );
  });

  it("reads a PIVOT's columns and rows at one moment", async () => {
    const sales = await mongo.create([{ region: 'north', n: 5 }], {}, 'sales');
    await checkPivot(`${url}/${db.databaseName}`, '', () => sales.updateOne({}, { $set: { region: 'south' } }));
  });

  it('shows a write that no majority has confirmed yet, in each kind of collection', async () => {
    const kinds = { plain: {}, capped: { capped: true, size: 4096 }, series: { timeseries: { timeField: 'at' } } };
    for (const [name, options] of Object.entries({ ...kinds, view: { viewOn: 'plain', pipeline: [] } })) {
      const collection = await db.createCollection(name, options);
      if (name !== 'view') await collection.insertOne({ at: new Date(), v: 1 }, { writeConcern: { w: 1 } });
      expect(await mongo.values(await mongo.resolve(name)), name).toEqual([1n]);
    }
  });

  it('says what to do when the snapshot has expired', async () => {
    const table = await mongo.resolve('vault');
    const plan = await harness.plan(table);
    await client.db('admin').command({ setParameter: 1, minSnapshotHistoryWindowInSeconds: 0 });
    const read = async () => {
      await db.collection('vault').updateOne({}, { $inc: { balance: 1 } });
      return harness.readSplits(table, plan, plan.splits).catch((error) => error.message);
    };
    await expect.poll(read, { timeout: 60_000 }).toMatch(/outlasted its snapshot.*readConcernLevel=local/);
    const unpinned = await harness.plan(await mongo.resolve('vault', '/?readConcernLevel=local'));
    expect(unpinned.notes).toContain('read without a snapshot');
  });
});
