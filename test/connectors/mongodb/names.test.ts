import { describe, expect, test } from 'vitest';
import { requireService } from '../../services/index.ts';
import { useMongo, where } from './support.ts';

const env = await requireService('mongodb');

describe.skipIf(!env)('MongoDB names', () => {
  const mongo = useMongo(env?.TEST_MONGODB_URL ?? 'mongodb://127.0.0.1');
  const database = mongo.db.databaseName;
  const resolve = (path, suffix = '') =>
    mongo.source(suffix).resolve(path, { mentionedNames: new Set() }, mongo.harness.context);

  test('databases and collections are found in any letter case, with dots, and in the database of the URL', async () => {
    await mongo.create([{ v: 1 }], {}, 'Logs.Web');
    const found = [
      await resolve([database.toUpperCase(), 'logs', 'web']),
      await resolve([database.toLowerCase(), 'LOGS.WEB']),
      await resolve(['logs', 'web'], `/${database}`),
      await resolve([database, 'logs.web'], '/another'),
    ];
    expect(found.map(({ name }) => name)).toEqual(Array(4).fill(`mongo.${database}.Logs.Web`));
    expect(await mongo.values(found[0])).toEqual([1n]);
    expect(await mongo.source().listTables([], mongo.harness.context)).toContainEqual([database, 'Logs.Web']);
  });

  test('of two collections that differ in case, the exact spelling wins', async () => {
    await mongo.create([{ v: 1 }], {}, 'users');
    await mongo.create([{ v: 2 }], {}, 'Users');
    expect(await mongo.values(await resolve([database, 'Users']))).toEqual([2n]);
    await expect(resolve([database, 'USERS'])).rejects.toThrow("may mean 'Users' or 'users'");
  });

  test('a missing collection is named', async () => {
    const message = `There is no collection mongo.${database}.absent`;
    await expect(resolve([database, 'absent'])).rejects.toMatchObject({ code: 'NOT_FOUND', message });
    await expect(resolve(['absent'])).rejects.toThrow('Write mongo.database.collection');
  });

  test('a view is a table, even without _id', async () => {
    const { collectionName } = await mongo.create([{ n: 1 }, { n: 2 }, { n: 3 }]);
    const pipeline = [{ $project: { _id: 0, v: { $multiply: ['$n', 10] } } }];
    await mongo.create([], { viewOn: collectionName, pipeline }, 'tens');
    for (const suffix of ['', '/?sampleSize=2']) {
      const view = await mongo.resolve('tens', suffix);
      expect(await mongo.harness.scanRows(view, { filters: [where('v', '>', 20)] })).toEqual([{ v: 30n }]);
      expect(await mongo.harness.scanRows(view, { columns: [], sql: 'SELECT count(*) n FROM scan' })).toEqual([
        { n: 3n },
      ]);
      expect(await mongo.groups(view, { aggregates: [{ function: 'sum', column: 'v' }] })).toEqual(['60']);
    }
  });

  test('a time series is a table, and its buckets are not listed', async () => {
    const documents = [1, 2.5].map((v, second) => ({ at: new Date(second * 1000), v }));
    const table = await mongo.table(documents, { timeseries: { timeField: 'at' } });
    expect(await mongo.ids(table, where('at', '>', ['TIMESTAMP', '1970-01-01 00:00:00']))).toBe('1');
    expect(await mongo.groups(table, { aggregates: [{ function: 'max', column: 'v' }] })).toEqual(['2.5']);
    expect(String(await mongo.source().listTables([database], mongo.harness.context))).not.toContain('system.');
  });
});
