import { Decimal128, Long, ObjectId, UUID } from 'mongodb';
import { describe, expect, test } from 'vitest';
import { requireService } from '../../services/index.ts';
import { useMongo, where } from './support.ts';

const env = await requireService('mongodb');
const decimal = (text) => Decimal128.fromString(text);
const [A, B] = ['a'.repeat(24), 'b'.repeat(24)];
const GUID = '0f8fad5b-d9cb-469f-a165-70867728950e';
const CASELESS = { collation: { locale: 'en', strength: 2 } };

describe.skipIf(!env)('MongoDB filters', () => {
  const mongo = useMongo(env?.TEST_MONGODB_URL ?? 'mongodb://127.0.0.1');
  const ids = (table, op, value?) => mongo.ids(table, where('v', op, value));

  test('text finds every type that is shown as that text', async () => {
    const table = await mongo.tableOf([
      42,
      '42',
      Long.fromInt(42),
      'x',
      2.5,
      true,
      new Date(0),
      new UUID(GUID),
      { a: 1 },
    ]);
    expect(await ids(table, '=', '42')).toBe('0,1,2');
    expect(await ids(table, 'in', ['2.5', 'true', '1970-01-01 00:00:00', GUID, '{"a":1}'])).toBe('4,5,6,7,8');
    expect(await ids(table, '=', '42.0')).toBe('');
    expect(await mongo.fetched(table, { filters: [where('v', '=', '42')] })).toBe(3);
  });

  test('ObjectIds compare as their hex digits, beside strings too', async () => {
    const table = await mongo.tableOf([new ObjectId(A), A, new ObjectId(B), 'other']);
    expect(await ids(table, '=', A)).toBe('0,1');
    expect(await ids(table, 'in', [B, 'other'])).toBe('2,3');
    expect(await ids(table, '<>', A)).toBe('2,3');
    expect(await ids(table, '>', A)).toBe('2,3');
    expect(await ids(table, '<', 'b')).toBe('0,1');
    const keyed = await mongo.table([{ _id: new ObjectId(A) }, { _id: new ObjectId(B) }]);
    expect(await mongo.ids(keyed, where('_id', '=', B))).toBe(B);
    for (const text of ['nonsense', 'twelve chars', A.toUpperCase()]) {
      expect(await mongo.ids(keyed, where('_id', '=', text))).toBe('');
      expect(await mongo.ids(keyed, where('_id', '<>', text))).toBe(`${A},${B}`);
    }
  });

  test('numbers compare exactly', async () => {
    const longs = await mongo.tableOf([2, 3, Long.fromString('9007199254740992'), Long.fromString('9007199254740993')]);
    expect(await ids(longs, '=', 9007199254740993n)).toBe('3');
    expect(await ids(longs, '<', 2.5)).toBe('0');
    expect(await ids(longs, '<', ['HUGEINT', `1${'0'.repeat(30)}`])).toBe('0,1,2,3');
    const decimals = await mongo.tableOf([decimal('0.30'), 0.3, decimal('0.1'), 0.1]);
    expect(await ids(decimals, '=', 0.3)).toBe('0,1');
    expect(await ids(decimals, '>=', 0.3)).toBe('0,1');
    expect(await ids(decimals, '<=', 0.1)).toBe('2,3');
  });

  test('a decimal literal of over 34 digits is left to the engine', async () => {
    const table = await mongo.tableOf([decimal('0.1'), decimal('0.2')]);
    const long = ['DECIMAL(38,37)', `0.1${'0'.repeat(35)}1`];
    expect(await ids(table, '>=', long)).toBe('1');
    expect(await ids(table, '=', long)).toBe('');
    expect(await ids(table, '<>', long)).toBe('0,1');
  });

  test('NaN equals itself and exceeds every number', async () => {
    const table = await mongo.tableOf([1.5, Number.NaN, Infinity, null]);
    expect(await ids(table, '>', ['DOUBLE', '2.0'])).toBe('1,2');
    expect(await ids(table, '=', ['DOUBLE', 'nan'])).toBe('1');
    expect(await ids(table, '<', ['DOUBLE', 'nan'])).toBe('0,2');
  });

  test('a timestamp between two milliseconds is not rounded', async () => {
    const table = await mongo.tableOf([new Date(0), new Date(1)]);
    const between = ['TIMESTAMP', '1970-01-01 00:00:00.0005'];
    expect(await ids(table, '<', between)).toBe('0');
    expect(await ids(table, '>=', between)).toBe('1');
    expect(await ids(table, '=', between)).toBe('');
    expect(await ids(table, '<', ['TIMESTAMP', 'infinity'])).toBe('0,1');
  });

  test('null and missing are both NULL, and match no negation', async () => {
    const table = await mongo.tableOf([1, 2, 3, null, undefined]);
    expect(await ids(table, 'isNull')).toBe('3,4');
    expect(await ids(table, 'isNotNull')).toBe('0,1,2');
    expect(await ids(table, '<>', 1)).toBe('1,2');
    expect(await ids(table, 'notIn', [1, 2])).toBe('2');
    expect(await ids(table, 'in', [])).toBe('');
    expect(await mongo.ids(table, where('v', '<>', 1), where('v', '<>', 2))).toBe('2');
    expect(await mongo.fetched(table, { filters: [where('v', '<>', 1), where('v', '<>', 2)] })).toBe(1);
    expect(await mongo.groups(table, { aggregates: [{ function: 'count', column: 'v' }] })).toEqual(['3']);
  });

  test('an array is one value, not its elements', async () => {
    const tags = await mongo.tableOf(['x', ['x', 'y'], [null], null]);
    expect(await ids(tags, '=', 'x')).toBe('0');
    expect(await ids(tags, '=', '["x","y"]')).toBe('1');
    expect(await ids(tags, '<>', 'x')).toBe('1,2');
    expect(await ids(tags, 'isNull')).toBe('3');
    expect(await ids(tags, 'isNotNull')).toBe('0,1,2');
    const lists = await mongo.tableOf([[null], [], null]);
    expect(await ids(lists, 'isNull')).toBe('2');
    expect(await ids(lists, 'isNotNull')).toBe('0,1');
  });

  test('a range follows the column over arrays and mixed types', async () => {
    const table = await mongo.tableOf([6, [1, 10], '7', 60, 9, true]);
    expect(await mongo.ids(table, where('v', '>', '5'), where('v', '<', '8'))).toBe('0,2,3');
    expect(await ids(table, '>', '8')).toBe('1,4,5');
  });

  test.each([
    ['=', 5, '5'],
    ['>', 5, '9'],
    ['>', 5, Number.NaN],
    ['>', 5, [1, 10]],
    ['<>', 5, [5]],
  ])('v %s %j does not hide %j outside the sample', async (op, value, odd) => {
    const table = await mongo.withOutlier({ v: 1 }, { v: odd });
    await expect(mongo.fetched(table, { filters: [where('v', op, value)] })).rejects.toThrow('_id 77');
  });

  test('names match in any letter case, and the stored spelling is sent', async () => {
    const table = await mongo.table([{ Home: { CityName: 'Oslo' } }, { Home: { CityName: 'Rome' } }]);
    const filters = [where('home.cityname', '=', 'Rome')];
    expect(await mongo.ids(table, ...filters)).toBe('1');
    expect((await mongo.harness.plan(table, { filters, columns: ['Home'] })).notes).toEqual([
      'pipeline: [{"$match":{"Home.CityName":{"$in":["Rome"]}}},{"$project":{"_id":1,"Home":1}}]',
      'read without a snapshot',
    ]);
  });

  test('fields that differ only in case are one column, unless a document has both', async () => {
    const table = await mongo.table([{ v: 1 }, { V: 2 }, {}]);
    expect(await mongo.values(table)).toEqual([1n, 2n, null]);
    expect(await ids(table, '>', 0)).toBe('0,1');
    expect(await ids(table, 'isNull')).toBe('2');
    const both = await mongo.table([{ total: 1, Total: 2 }]);
    await expect(mongo.values(both, 'total')).rejects.toThrow(/'Total' .* letter case .* 'total'/);
  });

  test.each(['a.b', '$x', '__proto__', 'constructor', 'quo"te', '7', ''])('a field may be named %j', async (name) => {
    const table = await mongo.table([{ [name]: 'x' }, { [name]: '$y' }, { other: 1 }]);
    expect(await mongo.ids(table, where([name || '(empty)'], '=', '$y'))).toBe('1');
    expect(await mongo.ids(table, where([name || '(empty)'], 'isNull'))).toBe('2');
  });

  test("a collection's collation changes no result", async () => {
    const table = await mongo.tableOf(['a', 'A', 'b', 'B'], CASELESS);
    expect(await ids(table, '=', 'a')).toBe('0');
    expect(await ids(table, '<>', 'a')).toBe('1,2,3');
    expect(await ids(table, '<', 'a')).toBe('1,3');
    expect(await mongo.top(table, [where('v', '=', 'A')], { rows: 1, orderBy: [] })).toHaveLength(1);
    expect(await mongo.top(table, [], { rows: 2, orderBy: [{ column: 'v' }] })).toEqual([{ v: 'A' }, { v: 'B' }]);
    expect(await mongo.groups(table, { groupBy: ['v'], aggregates: [{ function: 'count' }] })).toBeUndefined();
  });
});
