import { Decimal128, ObjectId } from 'mongodb';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { connect } from '../../../coordinator/library.ts';
import { requireService } from '../../services/index.ts';
import { useMongo } from './support.ts';

const env = await requireService('mongodb');
const [A, B] = ['a'.repeat(24), 'b'.repeat(24)];

describe.skipIf(!env)('SQL over MongoDB', () => {
  const url = env?.TEST_MONGODB_URL ?? 'mongodb://127.0.0.1';
  const mongo = useMongo(url);
  let db: Awaited<ReturnType<typeof connect>>;
  const lines = async (sql) => (await db.rows(sql)).map((row) => Object.values(row).map(String).join());

  beforeAll(async () => {
    const price = (text) => Decimal128.fromString(text);
    await mongo.create(
      [
        { _id: new ObjectId(A), Name: 'Ann', Home: { City: 'Oslo' } },
        { _id: new ObjectId(B), Name: 'Bo' },
      ],
      {},
      'People',
    );
    await mongo.create(
      [
        { who: new ObjectId(A), n: 1, price: price('0.03'), tag: ['x', 'y'], items: [{ sku: 7 }, { sku: 8 }] },
        { who: A, n: 2, price: price('1200.5'), tag: 'x', rare: { a: 1 } },
        { who: B, n: null, tag: 42 },
        { who: 'nobody' },
      ],
      {},
      'orders',
    );
    await mongo.create([], {}, 'empty');
    await mongo.create([{ s: { a: 1 } }, { s: { a: 1, b: 2 }, rare: 3 }, { s: { a: 1 } }], {}, 'sparse');
    const home = `${url}/${mongo.db.databaseName}`;
    db = await connect({ sources: { m: home, few: `${home}?sampleSize=2` } });
  });
  afterAll(() => db.close());

  test.each([
    ['SELECT name, count(*) FROM m.people p JOIN m.orders o ON o.who = p._id GROUP BY 1 ORDER BY 1', ['Ann,2', 'Bo,1']],
    [`SELECT home.city FROM m.PEOPLE WHERE _id = '${A}' AND home.CITY = 'Oslo'`, ['Oslo']],
    ["SELECT name FROM m.people WHERE _id = 'not hex'", []],
    ['SELECT _id FROM m.orders WHERE NOT (n = 1)', ['1']],
    ['SELECT _id FROM m.orders WHERE NOT (n > 1 OR n IS NULL)', ['0']],
    ['SELECT _id FROM m.orders WHERE n NOT IN (1, 5)', ['1']],
    ['SELECT _id FROM m.orders WHERE n NOT IN (1, NULL)', []],
    ['SELECT count(*), count(n), sum(price) FROM m.orders', ['4,2,1200.53']],
    ['SELECT _id FROM m.orders WHERE price < 1200.5000000000000000000000000000001', ['0', '1']],
    ["SELECT _id FROM m.orders WHERE tag = 'x' LIMIT 1", ['1']],
    ["SELECT _id FROM m.orders WHERE tag = '42'", ['2']],
    ['SELECT _id FROM m.orders WHERE n % 2 = 0 LIMIT 1', ['1']],
    ['SELECT item.sku FROM m.orders, unnest(items) AS t(item) ORDER BY 1', ['7', '8']],
    ['SELECT count(*) FROM m.empty', ['0']],
  ])('%s', async (sql, expected) => {
    for (const pushdown of [false, true]) {
      await db.rows(`SET pushdown=${pushdown}`);
      expect(await lines(sql)).toEqual(expected);
    }
  });

  test('the keys of a CSV file reach the server', async () => {
    const keys = mongo.harness.write('keys.csv', `id\n${B}\n`);
    expect(await lines(`SELECT name FROM '${keys}' k JOIN m.people p ON p._id = k.id`)).toEqual(['Bo']);
    expect(db.profile?.rowsFetched).toEqual({ m: 1 });
  });

  test('EXPLAIN shows the pipeline', async () => {
    const plan = await lines("EXPLAIN SELECT _id FROM m.people WHERE name = 'Bo'");
    expect(plan.join()).toContain('[{"$match":{"Name":{"$in":["Bo"]}}},');
  });

  test.each([
    'SELECT rare FROM {}',
    'SELECT t.rare FROM {} t',
    'SELECT s.b FROM {}',
    'SELECT 1 FROM {} JOIN (SELECT 3 AS rare) USING (rare)',
    'SELECT * FROM {}',
  ])('%s finds a rare field, or says how to widen the sample', async (sql) => {
    expect((await lines(sql.replace('{}', 'm.sparse'))).join()).toMatch(/[123]/);
    await expect(db.rows(sql.replace('{}', 'few.sparse'))).rejects.toThrow('Add sampleSize=all');
  });
});
