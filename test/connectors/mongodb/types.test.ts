import { Binary, BSONRegExp, DBRef, Decimal128, Double, Long, MinKey, ObjectId, Timestamp, UUID } from 'mongodb';
import { describe, expect, test } from 'vitest';
import { requireService } from '../../services/index.ts';
import { useMongo, where } from './support.ts';

const env = await requireService('mongodb');
const decimal = (text) => Decimal128.fromString(text);
const WIDE = Long.fromString('9007199254740993');
const HEX = '65e1c3a0f1d2c3b4a5968778';
const GUID = '0f8fad5b-d9cb-469f-a165-70867728950e';
const AT = new Date('2024-03-01T12:30:00.250Z');
/** More than the first rounds of inference fetch, so that the server has to find what follows. */
const many = (value) => Array.from({ length: 40 }, () => value);

describe.skipIf(!env)('MongoDB types', () => {
  const mongo = useMongo(env?.TEST_MONGODB_URL ?? 'mongodb://127.0.0.1');

  test.each([
    ['BIGINT', [1, WIDE, null], ['1', '9007199254740993', null]],
    ['DOUBLE', [1, Long.fromInt(2), 2.5, Number.NaN], ['1.0', '2.0', '2.5', 'nan']],
    ['DOUBLE', [new Double(3)], ['3.0']],
    ['DECIMAL(38,1)', [1, WIDE, 2.5], ['1.0', '9007199254740993.0', '2.5']],
    ['VARCHAR', [WIDE, 1e300], ['9007199254740993', '1e+300']],
    [
      'DECIMAL(38,2)',
      [decimal('0.03'), decimal('1200.5'), decimal('-1E+3'), 7],
      ['0.03', '1200.50', '-1000.00', '7.00'],
    ],
    ['DECIMAL(38,4)', [decimal('123456789012345678901234567890.1234')], ['123456789012345678901234567890.1234']],
    ['BOOLEAN', [true, false], ['true', 'false']],
    ['TIMESTAMP', [AT, new Date(-1)], ['2024-03-01 12:30:00.25', '1969-12-31 23:59:59.999']],
    ['VARCHAR', [new ObjectId(HEX)], [HEX]],
    ['VARCHAR', [new UUID(GUID)], [GUID]],
    ['BLOB', [new Binary(Buffer.from('ab'))], ['ab']],
    ['VARCHAR', [42, '42', 'é\0😀', true, AT], ['42', '42', 'é\0😀', 'true', '2024-03-01 12:30:00.25']],
    [
      'VARCHAR',
      ['x', [1, 'y', null], { a: WIDE, b: AT }],
      ['x', '[1,"y",null]', '{"a":9007199254740993,"b":"2024-03-01 12:30:00.25"}'],
    ],
    ['VARCHAR', [new Timestamp({ t: 1, i: 2 }), new MinKey()], ['{"$timestamp":{"t":1,"i":2}}', '{"$minKey":1}']],
    ['VARCHAR', [new BSONRegExp('(?<a', 'x')], ['{"$regularExpression":{"pattern":"(?<a","options":"x"}}']],
    ['VARCHAR', [null], [null]],
    ['VARCHAR', [{}], ['{}']],
    ['VARCHAR[]', [[]], ['[]']],
    ['DOUBLE[][]', [[[1], null], [[2.5, null]]], ['[[1.0], NULL]', '[[2.5, NULL]]']],
    [
      'STRUCT("a" DECIMAL(38,1), "b" VARCHAR)[]',
      [[{ a: decimal('1.5') }, { b: 'x' }]],
      ["[{'a': 1.5, 'b': NULL}, {'a': NULL, 'b': x}]"],
    ],
    ['STRUCT("$ref" VARCHAR, "$id" BIGINT)', [new DBRef('c', 5)], ["{'$ref': c, '$id': 5}"]],
  ])('%s holds %j', async (type, values, texts) => {
    const table = await mongo.tableOf(values);
    expect(mongo.typeOf(table)).toBe(type);
    expect(await mongo.values(table, 'v::VARCHAR')).toEqual(texts);
  });

  test.each([
    ['a fraction', 1, 2.5, 'DOUBLE'],
    ['a string', 1, 'x', 'VARCHAR'],
    ['more decimal places', decimal('1.5'), decimal('0.125'), 'DECIMAL(38,3)'],
    ['a wide long', [0.5, Long.fromInt(1)], [WIDE], 'DECIMAL(38,1)[]'],
    ['a double of 17 digits', [0.5, decimal('1')], [0.1 + 0.2], 'DECIMAL(38,17)[]'],
    ['a long number after padded ones', decimal(`0.5${'0'.repeat(33)}`), decimal('1E+20'), 'DECIMAL(38,10)'],
    ['a value after nulls', null, 1, 'BIGINT'],
    ['an element after []', [], [1], 'BIGINT[]'],
    ['a field after {}', {}, { a: 1 }, 'STRUCT("a" BIGINT)'],
    ['a field in a list', [{ a: 1 }], [{ a: 1, b: true }], 'STRUCT("a" BIGINT, "b" BOOLEAN)[]'],
    ['a type under a dotted name', { 'a.b': 1, $c: 1 }, { 'a.b': 'x' }, 'STRUCT("a.b" VARCHAR, "$c" BIGINT)'],
    ['a field that was absent', undefined, AT, 'TIMESTAMP'],
  ])('%s in one document of many widens the column', async (_, usual, odd, type) => {
    const table = await mongo.table([...many(usual), odd, ...many(usual)].map((v) => ({ v, sibling: 'here' })));
    expect(mongo.typeOf(table)).toBe(type);
    expect(await mongo.values(table, 'sibling')).toEqual(Array(81).fill('here'));
  });

  test.each([
    [1, 2.5, 'v'],
    [1, 'x', 'v'],
    [0.5, WIDE, 'v'],
    [decimal('1.5'), decimal('0.125'), 'v'],
    [true, 1, 'v'],
    [AT, '2024', 'v'],
    [[1], 1, 'v'],
    [[1], [[1]], 'v'],
    [{ a: 1 }, [{ a: 1 }], 'v'],
    [{ a: 1 }, { a: 'x' }, 'v.a'],
    [{ a: 1 }, { b: 1 }, 'v.b'],
  ])('outside a sample of %j, %j is an error that names it', async (usual, odd, path) => {
    const table = await mongo.withOutlier({ v: usual }, { v: odd });
    const failure = mongo.values(table);
    await expect(failure).rejects.toThrow(`In ${table.name}, field '${path}' of the document with _id 77`);
    await expect(failure).rejects.toThrow('sampleSize=all');
    const widened = await mongo.resolve(table.name.split('.')[2], '/?sampleSize=all');
    expect(await mongo.values(widened, 'v IS NULL')).toEqual([false, false, false]);
  });

  test('a text column takes any type from outside the sample, and filters find it', async () => {
    const table = await mongo.withOutlier({ v: 'x' }, { v: 42 });
    expect(await mongo.values(table)).toEqual(['x', '42', 'x']);
    expect(await mongo.ids(table, where('v', '=', '42'))).toBe('77');
    expect(await mongo.ids(table, where('v', '<', '5'))).toBe('77');
  });

  test('a field outside the sample is not dropped from SELECT *, and troubles no other query', async () => {
    const table = await mongo.withOutlier({ v: 1 }, { v: 2, rare: 3 });
    await expect(mongo.harness.scanRows(table)).rejects.toThrow(/field 'rare' .* _id 77 .*sampleSize=all/);
    const named = await mongo.resolve(table.name.split('.')[2], '/?sampleSize=2', ['_id', 'v']);
    expect(await mongo.values(named)).toEqual([1n, 2n, 1n]);
  });

  test('another spelling outside the sample is not read as NULL', async () => {
    const table = await mongo.withOutlier({ name: 'a' }, { Name: 'b' });
    await expect(mongo.harness.scanRows(table, { columns: ['name'] })).rejects.toThrow(/field 'Name' .* _id 77/);
  });

  test.each(['NaN', 'Infinity', '1E+40', '1E-40'])('the decimal %s is an error that names the field', async (text) => {
    const table = await mongo.table([{ price: decimal('1.5') }, { price: decimal(text) }]);
    await expect(mongo.values(table, 'price')).rejects.toThrow(
      `field 'price' of the document with _id 1 holds the decimal ${text}`,
    );
    expect(await mongo.harness.scanRows(table, { columns: ['_id'] })).toHaveLength(2);
  });

  test('an empty collection has no rows, and shows fields as soon as it gains them', async () => {
    const collection = await mongo.create([]);
    const resolve = () => mongo.resolve(collection.collectionName);
    expect(await mongo.groups(await resolve(), { aggregates: [{ function: 'count' }] })).toEqual(['0']);
    await collection.insertOne({ _id: 1, a: 1 });
    expect(await mongo.harness.scanRows(await resolve())).toEqual([{ _id: 1n, a: 1n }]);
    // This changes neither the count nor the size.
    await collection.updateOne({}, { $rename: { a: 'b' } });
    expect(await mongo.harness.scanRows(await resolve())).toEqual([{ _id: 1n, b: 1n }]);
  });

  test('documents with keys as data, or nested very deep, are JSON text', async () => {
    const keyed = await mongo.tableOf(Array.from({ length: 600 }, (_, i) => ({ [`user${i}`]: i })));
    expect((await mongo.values(keyed))[599]).toBe('{"user599":599}');
    const deep = await mongo.tableOf([Array.from({ length: 90 }).reduce((a) => ({ a }), 1)]);
    expect(await mongo.values(deep, `v${'.a'.repeat(19)}`)).toEqual([`${'{"a":'.repeat(71)}1${'}'.repeat(71)}`]);
  });

  test('too many top-level fields are refused', async () => {
    const wide = Object.fromEntries(Array.from({ length: 4001 }, (_, i) => [`f${i}`, i]));
    await expect(mongo.table([wide])).rejects.toThrow('more than 4000 top-level fields');
  });
});
