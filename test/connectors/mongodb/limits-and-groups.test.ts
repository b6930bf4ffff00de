import { Decimal128, Long } from 'mongodb';
import { describe, expect, test } from 'vitest';
import { requireService } from '../../services/index.ts';
import { useMongo, where } from './support.ts';

const env = await requireService('mongodb');
const decimal = (text) => Decimal128.fromString(text);
const of = (...names) => ({ aggregates: names.map((name) => ({ function: name, column: 'v' })) });
const COUNT = { aggregates: [{ function: 'count' }] };

describe.skipIf(!env)('MongoDB limits and groups', () => {
  const mongo = useMongo(env?.TEST_MONGODB_URL ?? 'mongodb://127.0.0.1');

  test('a limit is pushed only past an exact filter', async () => {
    const limit = { rows: 1, orderBy: [] };
    const plain = await mongo.tableOf(['y', 'x', 'x']);
    expect(await mongo.fetched(plain, { filters: [where('v', '=', 'x')], limit })).toBe(1);
    const mixed = await mongo.tableOf([['x'], ['x', 'y'], 'x']);
    expect(await mongo.top(mixed, [where('v', '=', 'x')], limit)).toHaveLength(1);
  });

  test('top-N puts NULL and NaN where SQL does, and fetches few documents', async () => {
    const table = await mongo.tableOf([null, Number.NaN, undefined, ...Array.from({ length: 50 }, (_, i) => i + 0.5)]);
    const limit = (descending, nullsFirst) => ({ rows: 2, orderBy: [{ column: 'v', descending, nullsFirst }] });
    const top = async (...order) => (await mongo.top(table, [], limit(...order))).map((row) => row.v);
    expect(await top(false, false)).toEqual([0.5, 1.5]);
    expect(await top(true, false)).toEqual([Number.NaN, 49.5]);
    expect(await top(true, true)).toEqual([null, null]);
    expect(await mongo.fetched(table, { limit: limit(false, false) })).toBe(4);
  });

  test('sums neither overflow nor round, and are NULL for no values', async () => {
    const longs = await mongo.tableOf([Long.MAX_VALUE, Long.MAX_VALUE, 1, null]);
    expect(await mongo.groups(longs, of('sum', 'count'))).toEqual(['18446744073709551615,3']);
    expect(await mongo.groups(longs, { ...of('sum', 'count'), filters: [where('v', 'isNull')] })).toEqual(['null,0']);
    expect(await mongo.groups(longs, { ...of('sum', 'count'), filters: [where('v', '=', 5)] })).toEqual(['null,0']);
    const decimals = await mongo.tableOf([decimal('9E+33'), decimal('9E+33'), decimal('0.01')]);
    expect(await mongo.groups(decimals, of('sum'))).toEqual([`18${'0'.repeat(33)}.01`]);
  });

  test('min and max know NaN, and sums of doubles stay in the engine', async () => {
    const table = await mongo.tableOf([1.5, Number.NaN, 2]);
    expect(await mongo.groups(table, of('min', 'max'))).toEqual(['1.5,nan']);
    expect(await mongo.groups(table, of('sum'))).toBeUndefined();
  });

  test('groups are formed on the server, with null and missing in one', async () => {
    const table = await mongo.tableOf(['a', 'a', 'a', null, undefined]);
    const request = { ...COUNT, filters: [], groupBy: ['v'] };
    expect(await mongo.groups(table, request)).toEqual(['a,3', 'null,2']);
    expect(await mongo.fetched(table.pushAggregate(request), {})).toBe(2);
    expect(await mongo.groups(await mongo.tableOf([1, '1']), request)).toBeUndefined();
  });

  test.each([
    [1, 'x'],
    [1, 2.5],
    [1, [1]],
    [0.5, Long.MAX_VALUE],
    [decimal('0.5'), decimal('0.25')],
    [decimal('0.5'), decimal('NaN')],
    ['1', 1],
  ])('beside %j, %j outside the sample is not miscounted', async (usual, odd) => {
    const table = await mongo.withOutlier({ v: usual }, { v: odd });
    const run = (request) => mongo.fetched(table.pushAggregate({ filters: [], groupBy: [], ...request }), {});
    for (const request of [
      of('min'),
      of('count'),
      { ...COUNT, groupBy: ['v'] },
      { ...COUNT, filters: [where('v', 'isNotNull')] },
    ]) {
      await expect(run(request)).rejects.toThrow(/field 'v' of the document with _id 77/);
    }
  });

  test.each([
    [1, 'x'],
    ['b', 5],
    ['b', ['z']],
  ])('beside %j, %j outside the sample is not sorted away', async (usual, odd) => {
    const table = await mongo.withOutlier({ v: usual }, { v: odd });
    for (const descending of [false, true]) {
      const limit = { rows: 1, orderBy: [{ column: 'v', descending, nullsFirst: false }] };
      await expect(mongo.fetched(table, { limit })).rejects.toThrow('_id 77');
    }
  });

  test('an array outside the sample does not use up a limit', async () => {
    const table = await mongo.withOutlier({ v: 'y' }, { v: ['x'] });
    const scan = { filters: [where('v', '=', 'x')], limit: { rows: 1, orderBy: [] } };
    await expect(mongo.fetched(table, scan)).rejects.toThrow('_id 77');
  });
});
