import { createServer } from 'node:net';
import { inspect } from 'node:util';
import { Long, MaxKey, MongoClient, ObjectId } from 'mongodb';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { connector, createSource } from '../../../connectors/sources/mongodb/index.ts';
import { clientSourceUrl } from '../../../connectors/sources/registry.ts';
import { emptyScanMetrics } from '../../../connectors/storage/scan-metrics.ts';
import { mongodb } from '../../services/mongodb.ts';
import { freePort } from '../../services/support/network.ts';
import { destroySandbox, Sandbox } from '../../services/support/sandbox.ts';
import { unlessToolMissing } from '../../services/support/tools.ts';
import { useMongo, where } from './support.ts';

// A server of this file's own: it demands passwords, and nothing else moves its counters.
const sandbox = new Sandbox('mongodb-auth', { attached: true });
const env = await unlessToolMissing('mongodb', () => mongodb.start(sandbox, { requiresLogin: true }));
if (env) afterAll(() => destroySandbox(sandbox.record));
else await destroySandbox(sandbox.record);

const address = env?.TEST_MONGODB_URL.replace('mongodb://', '') ?? '127.0.0.1';
const DOCUMENTS = 100_000;
const ODD_IDS = [null, Number.NaN, -Infinity, 50_000.5, Long.MAX_VALUE, 'text', new ObjectId(), { a: 1 }, new MaxKey()];

describe.skipIf(!env)('a MongoDB server', () => {
  const mongo = useMongo(`mongodb://root:s3cret@${address}`);
  const { harness, db } = mongo;
  const status = async () => (await db.admin().serverStatus()).metrics;
  const operations = ($match) =>
    mongo.client
      .db('admin')
      .aggregate([{ $currentOp: {} }, { $match }])
      .toArray();
  async function withSource(url, use) {
    const source = createSource('crm', url);
    const resolve = (name, signal = harness.context.signal) =>
      source.resolve([db.databaseName, name], { mentionedNames: new Set() }, { ...harness.context, signal });
    return use(resolve).finally(() => source.close());
  }

  beforeAll(async () => {
    const first = new MongoClient(`mongodb://${address}`);
    await first.db('admin').command({ createUser: 'root', pwd: 's3cret', roles: ['root'] });
    await first.close();
    const ids = [...Array(DOCUMENTS - ODD_IDS.length).keys(), ...ODD_IDS];
    const documents = ids.map((_id, n) => ({ _id, n, code: `C${n}`, h: n, ...(n === 61_234 && { Rare: 2.5 }) }));
    const collection = db.collection('big');
    await collection.insertMany(documents, { forceServerObjectId: true });
    await collection.createIndexes([{ key: { n: 1 } }, { key: { code: 1 } }, { key: { h: 'hashed' } }]);
  });

  test('sends under 1% of the documents for three keys, inference included, and a rare field is found', async () => {
    const before = await status();
    const table = await mongo.resolve('big');
    const rows = await harness.scanRows(table, { columns: ['Rare'], filters: [where('n', 'in', [5, 61_234, 99_000])] });
    expect(rows).toEqual([{ Rare: null }, { Rare: 2.5 }, { Rare: null }]);
    expect((await status()).document.returned - before.document.returned).toBeLessThan(DOCUMENTS / 1000);
  });

  const keys = Array.from({ length: 3000 }, (_, i) => i * 7);
  test.each([
    ['a list of numbers', { filters: [where('n', 'in', keys)] }, 3000],
    ['a list of texts', { filters: [where('code', 'in', ['C1', 'C2', '3'])] }, 2],
    ['a list over a hashed index', { filters: [where('h', 'in', [1, 2])] }, 2],
    ['a range of numbers', { filters: [where('n', '>=', 50_000), where('n', '<=', 50_009)] }, 10],
    ['a range of texts', { filters: [where('code', '>=', 'C50000'), where('code', '<=', 'C50009')] }, 10],
    ['a top-N', { limit: { rows: 5, orderBy: [{ column: 'n', descending: false, nullsFirst: false }] } }, 5],
  ])('uses an index for %s', async (_, scan, rows) => {
    const table = await mongo.resolve('big');
    const before = await status();
    expect((await harness.plan(table, scan)).splits).toHaveLength(1);
    expect(await mongo.fetched(table, scan)).toBe(rows);
    const examined = (await status()).queryExecutor.scannedObjects - before.queryExecutor.scannedObjects;
    expect(examined).toBeLessThan(rows + 10);
  });

  test('inference examines no more than the sample, at both ends', async () => {
    const before = await status();
    const table = await mongo.resolve('big', '/?sampleSize=1000');
    expect(table.columns.map(({ name, type }) => `${name} ${type}`)).toEqual([
      '_id VARCHAR',
      'n BIGINT',
      'code VARCHAR',
      'h BIGINT',
    ]);
    expect((await status()).queryExecutor.scannedObjects - before.queryExecutor.scannedObjects).toBeLessThan(5000);
  });

  test('notes abridge long lists and hold no password', async () => {
    const table = await mongo.resolve('big');
    const { notes, splits } = await harness.plan(table, { filters: [where('n', 'in', keys)] });
    expect(notes[0]).toContain('{"n":{"$in":[0,7,14,21,28,35,42,49,56,63,... 2990 more]}}');
    expect(JSON.stringify([notes, splits, table.name, mongo.source().displayUrl])).not.toContain('s3cret');
  });

  test('ranges of _id give every document once, whatever its type', async () => {
    const table = await mongo.resolve('big');
    const metrics = emptyScanMetrics();
    const scan = {
      columns: ['n'],
      oneByOne: true,
      metrics,
      sql: 'SELECT count(*) AS rows, sum(n)::BIGINT AS total FROM scan',
    };
    const parts = await harness.scanRows(table, scan);
    expect(parts.length).toBeGreaterThan(5);
    expect(parts.every(({ rows }) => rows > 0 && rows < DOCUMENTS / 3)).toBe(true);
    expect(parts.reduce((sum, { total }) => sum + total, 0n)).toBe(BigInt((DOCUMENTS * (DOCUMENTS - 1)) / 2));
    expect(metrics.rowsFetched).toEqual({ mongo: DOCUMENTS });
  });

  test('cancelling a scan closes its cursor', async () => {
    const table = await mongo.resolve('big');
    const controller = new AbortController();
    const metrics = emptyScanMetrics();
    Object.defineProperty(metrics, 'rowsScanned', { get: () => 0, set: () => controller.abort() });
    await expect(harness.scanRows(table, { metrics, signal: controller.signal })).rejects.toMatchObject({
      code: 'CANCELLED',
    });
    expect(metrics.rowsFetched.mongo).toBeLessThan(DOCUMENTS);
    await vi.waitFor(async () => expect(Number((await status()).cursor.open.total)).toBe(0), 30_000);
  });

  test('cancelling stops a pipeline that has sent nothing yet', async () => {
    const slow = { $reduce: { input: { $range: [0, { $add: ['$n', 100_000] }] }, initialValue: 0, in: '$$this' } };
    await mongo.create([], { viewOn: 'big', pipeline: [{ $match: { $expr: { $lt: [slow, 0] } } }] }, 'slow');
    const running = () => operations({ op: 'command', 'command.aggregate': 'slow' });
    const controller = new AbortController();
    await withSource(`mongodb://root:s3cret@${address}`, async (resolve) => {
      const outcome = resolve('slow', controller.signal).catch((error) => error.code);
      await vi.waitFor(async () => expect(await running()).toHaveLength(1), 30_000);
      controller.abort();
      expect(await outcome).toBe('CANCELLED');
      await vi.waitFor(async () => expect(await running()).toEqual([]), 30_000);
    });
  });

  test.each([
    ['the server kills the cursor', () => db.admin().command({ killAllSessionsByPattern: [] })],
    ['the connector is closed', () => connector.close()],
  ])('if %s, the scan fails and is not cut short', async (_, disturb) => {
    const table = await mongo.resolve('big');
    const buffer = harness.context.createRowBuffer(table.columns);
    const append = vi.spyOn(buffer, 'append').mockImplementation(() => disturb().catch(() => undefined));
    vi.spyOn(harness.kernel, 'createRowBuffer').mockReturnValueOnce(buffer);
    await expect(mongo.fetched(table, {})).rejects.toThrow("MongoDB source 'mongo'");
    expect(append).toHaveBeenCalled();
  });

  test('a user who may only find can read a collection', async () => {
    await mongo.create([{ v: 'a' }, { v: 'b' }], {}, 'allowed');
    const privileges = [{ resource: { db: db.databaseName, collection: 'allowed' }, actions: ['find'] }];
    await db.command({ createRole: 'finder', privileges, roles: [] });
    await db.command({ createUser: 'ann', pwd: 'p@ss/word', roles: ['finder'] });
    await withSource(`mongodb://ann:p%40ss%2Fword@${address}/${db.databaseName}`, async (resolve) => {
      expect(await mongo.ids(await resolve('allowed'), where('v', '=', 'b'))).toBe('1');
      await expect(resolve('big')).rejects.toThrow('There is no collection');
    });
  });

  test('a wrong or missing password says so', async () => {
    const wrong = await withSource(`mongodb://root:hunter2@${address}`, (resolve) => resolve('big').catch((e) => e));
    expect(wrong).toMatchObject({ code: 'ACCESS_DENIED', message: expect.stringMatching(/'crm'.*wrong.*password/) });
    expect(inspect(wrong)).not.toContain('hunter2');
    await expect(withSource(`mongodb://${address}`, (resolve) => resolve('big'))).rejects.toThrow(
      /'crm'.*requires authentication/,
    );
  });

  test('an unreachable server is named, and waiting for a silent one can be cancelled', async () => {
    const port = await freePort();
    const url = `mongodb://root:hunter2@127.0.0.1:${port}`;
    const refused = await withSource(url, (resolve) => resolve('big').catch((error) => error));
    expect(refused).toMatchObject({
      code: 'UNAVAILABLE',
      message: expect.stringContaining("Cannot reach MongoDB source 'crm'"),
    });
    expect(inspect(refused)).not.toContain('hunter2');

    const controller = new AbortController();
    const silent = createServer((socket) => socket.once('data', () => controller.abort())).listen(port, '127.0.0.1');
    await expect(
      withSource(`${url}/?connectTimeoutMS=300`, (resolve) => resolve('big', controller.signal)),
    ).rejects.toMatchObject({
      code: 'CANCELLED',
    });
    // This waits for the driver's sockets to close.
    await new Promise((resolve) => silent.close(resolve));
  });

  test.each([
    'mongodb://root:hun@ter2@127.0.0.1',
    'mongodb://root:hun/ter2@127.0.0.1',
    'mongodb://root:hun?ter2@127.0.0.1',
    'mongodb://root:hun%ter2@127.0.0.1',
    'mongodb://root:hunter2@',
    'mongodb://root:hunter2',
    'mongodb://root:hunter2@127.0.0.1/?nonsense=1',
    'mongodb://root:hunter2@127.0.0.1/?sampleSize=0',
  ])('the URL %s is refused without its password', async (url) => {
    const error = await withSource(url, (resolve) => resolve('big')).catch((each) => each);
    expect(error.message).toContain("The URL of source 'crm' is not valid");
    expect(error.message).not.toMatch(/hun|ter2/);
  });

  test.each(['MONGODB-AWS', 'MONGODB-X509', 'GSSAPI', 'MONGODB-OIDC', 'MONGODB%2DAWS'])(
    "a server's client may not log in by %s",
    (mechanism) => {
      const url = clientSourceUrl(`mongodb://127.0.0.1:1/?AuthMechanism=${mechanism}`);
      expect(() => createSource('crm', url)).toThrow("would log in as the server's process");
    },
  );

  test("a server's client may log in by a password", () => {
    for (const rest of ['', '/shop', '/?authMechanism=SCRAM-SHA-256']) {
      const { displayUrl } = createSource('crm', clientSourceUrl(`mongodb://ann:pw@127.0.0.1:1${rest}`));
      expect(displayUrl).toMatch(/^mongodb:\/\/ann@127.0.0.1:1/);
    }
  });

  test('the URL is shown without its password and options', () => {
    const { displayUrl } = createSource(
      'crm',
      'mongodb://ann:pw@127.0.0.1:1,127.0.0.1:2/shop?tlsCertificateKeyFilePassword=pw',
    );
    expect(displayUrl).toBe('mongodb://ann@127.0.0.1:1,127.0.0.1:2/shop');
  });
});
