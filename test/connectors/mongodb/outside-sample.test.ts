import { BSONSymbol, Decimal128 } from 'mongodb';
import { describe, expect, onTestFinished, test } from 'vitest';
import { decodeStages } from '../../../connectors/sources/mongodb/pushdown/pipeline-text.ts';
import { connect } from '../../../coordinator/library.ts';
import { requireService } from '../../services/index.ts';
import { useMongo, where } from './support.ts';

const env = await requireService('mongodb');
const top = (column: string, descending = false) => ({ rows: 2, orderBy: [{ column, descending, nullsFirst: false }] });

describe.skipIf(!env)('MongoDB documents outside the sample', () => {
  const mongo = useMongo(env?.TEST_MONGODB_URL ?? 'mongodb://127.0.0.1');

  test.each([
    ['userId', 'userID'],
    ['år', 'ÅR'],
  ])('are not passed over for spelling %s as %s', async (usual, odd) => {
    const table = await mongo.withOutlier({ [usual]: 1, other: 1 }, { [odd]: 5, other: 1 });
    const five = [where(usual, '=', 5)];
    const grouped = (request) => table.pushAggregate({ filters: [], groupBy: [], ...request });
    for (const [scanned, scan] of [
      [table, { columns: [usual] }],
      [table, { columns: [usual], filters: five }],
      [table, { columns: [usual], filters: [where(usual, 'isNotNull')] }],
      [table, { columns: [usual], filters: [where(usual, 'isNull')] }],
      [table, { columns: [usual], limit: top(usual, true) }],
      [grouped({ aggregates: [{ function: 'sum', column: usual }] }), {}],
      [grouped({ aggregates: [{ function: 'count' }], filters: five }), {}],
    ]) {
      await expect(mongo.fetched(scanned, scan), JSON.stringify(scan)).rejects.toThrow(
        `'${odd}' of the document with _id 77`,
      );
    }
    expect(await mongo.fetched(table, { columns: ['other'] })).toBe(3);
  });

  test.each([{ home: { zipCODE: 5 } }, { hOme: { zipCode: 5 } }])(
    'are not passed over for the path in %j',
    async (odd) => {
      const table = await mongo.withOutlier({ home: { zipCode: 1 }, other: 1 }, odd);
      const scan = { columns: ['home'], filters: [where('home.zipCode', '=', 5)] };
      await expect(mongo.fetched(table, scan)).rejects.toThrow('_id 77');
    },
  );

  test.each([[1], [true], [new Date(0)]])('are not left out of a top-N of %j for holding an array', async (usual) => {
    for (const v of [[], [[usual]], [null]]) {
      const table = await mongo.withOutlier({ v: usual }, { v });
      await expect(mongo.fetched(table, { limit: top('v') })).rejects.toThrow('_id 77');
    }
  });

  test.each([
    ['a double among decimals', Decimal128.fromString('5.1'), 5.1, 5.1],
    ['a symbol among strings', 'b', new BSONSymbol('s'), 'c'],
  ])('are counted rightly or reported: %s', async (_, usual, odd, literal) => {
    const table = await mongo.withOutlier({ v: usual }, { v: odd });
    for (const op of ['=', '<>', '<', '<=', '>', '>=']) {
      const counted = mongo.groups(table, { filters: [where('v', op, literal)], aggregates: [{ function: 'count' }] });
      await counted.catch((error) => expect(error.message, op).toContain('_id 77'));
    }
  });

  test('keep no index from serving a filter or a top-N', async () => {
    const collection = await mongo.create(Array.from({ length: 3000 }, (_, v) => ({ v, s: `k${v}`, other: 1 })));
    await collection.createIndexes([{ key: { v: 1 } }, { key: { s: 1 } }]);
    const table = await mongo.resolve(collection.collectionName, '/?sampleSize=10');
    for (const scan of [
      { filters: [where('v', 'in', [5, 6])] },
      { filters: [where('s', '=', 'k5')] },
      { limit: top('v') },
    ]) {
      for (const encoded of (await mongo.harness.plan(table, { columns: ['v', 's'], ...scan })).scan.pipelines) {
        const explained = JSON.stringify(await collection.aggregate(decodeStages(encoded)).explain('executionStats'));
        expect(Number(/"totalDocsExamined":(\d+)/.exec(explained)?.[1]), JSON.stringify(scan)).toBeLessThan(10);
      }
    }
  });

  test('are not passed over for a fraction among whole numbers', async () => {
    const { collectionName } = await mongo.create([{ v: 1 }, { _id: 77, v: 2.7 }, { v: 4 }]);
    const sources = { db: `${env?.TEST_MONGODB_URL}/${mongo.db.databaseName}?sampleSize=2` };
    const engine = await connect({ memory: '512MB', sources });
    onTestFinished(() => engine.close());
    const products = `SELECT v * 1.5 AS a, v * INTERVAL 1 DAY AS b, 2 * v * v AS c FROM db.${collectionName} WHERE _id = 2`;
    expect(await engine.rows(products)).toEqual([{ a: '6.0', b: '4 days', c: 32n }]);
    for (const condition of [
      'v > 2.5',
      'v = 2.7',
      'v > 2 AND v < 3',
      'v < 3',
      'v IN (2.7, 9)',
      'v + 1 < 4',
      'v * 2 = 5.4',
      'v * 2 > 5',
      'v * 10 = 27',
      '27 = 10 * v AND _id > 0',
    ]) {
      const outcome = await engine
        .rows(`SELECT _id FROM db.${collectionName} WHERE ${condition}`)
        .catch((error) => error.message);
      expect.soft(String(outcome), condition).toContain('_id 77');
    }
  });
});
