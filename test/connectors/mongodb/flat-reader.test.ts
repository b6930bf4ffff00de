import fc from 'fast-check';
import { Binary, BSON, Decimal128, Double, Int32, Long, ObjectId } from 'mongodb';
import { expect, test } from 'vitest';
import { parseType } from '../../../base/index.ts';
import { buildBatch, valueTypeOf } from '../../../connectors/batch-builder.ts';
import { sqlTypeOf } from '../../../connectors/sources/mongodb/schema/field.ts';
import { documentReader } from '../../../connectors/sources/mongodb/values/document-reader.ts';
import { FlatReader } from '../../../connectors/sources/mongodb/values/flat-reader.ts';

const int = fc.integer().map((value) => new Int32(value));
const objectId = fc.uint8Array({ minLength: 12, maxLength: 12 }).map((bytes) => new ObjectId(bytes));
const PLAIN = {
  int64: fc.oneof(
    int,
    fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }).map((value) => Long.fromBigInt(value)),
  ),
  float64: fc.oneof(
    int,
    fc.double().map((value) => new Double(value)),
  ),
  boolean: fc.boolean(),
  timestamp: fc.date({ noInvalidDate: true }),
  text: fc.oneof(fc.string({ unit: 'binary', maxLength: 40, size: 'max' }), fc.constant(''), objectId),
};
const fields = Object.keys(PLAIN).map((kind) => ({
  name: kind,
  spellings: [kind, kind.toUpperCase()],
  bsonTypes: [],
  type: { kind },
}));
const reading = { fields, strictPaths: [], refusesOtherFields: false };
const id = fc.oneof(objectId, fc.constant({ a: 1 }), fc.constant(new Binary(Buffer.alloc(16), 4)));
const anything = fc.oneof(id, ...Object.values(PLAIN), fc.constant([1]), fc.constant(new Decimal128('1.5')));

const plainEntries = fc
  .record({ _id: id, ...Object.fromEntries(fields.map(({ name }) => [name, fc.option(PLAIN[name])])) })
  .chain((document) => fc.shuffledSubarray(Object.entries(document)));
const toBson = (entries) => Buffer.from(BSON.serialize(new Map(entries)));

function columnsOf(batch) {
  return batch.data.children.map((data, index) => [
    String(data.type),
    // Arrow would round a timestamp to a number.
    Array.from({ length: batch.numRows }, (_, row) =>
      data.getValid(row) && data.values instanceof BigInt64Array ? data.values[row] : batch.getChildAt(index).get(row),
    ),
  ]);
}

function throughTheDriver(documents, how = reading) {
  const read = documentReader({ table: 't', isSampled: true }, how);
  const rows = documents.map((bytes) => read(BSON.deserialize(bytes, { useBigInt64: true })));
  const types = fields.map(({ type }) => valueTypeOf(parseType(sqlTypeOf(type))));
  return columnsOf(buildBatch(types, rows));
}

test('plain documents give the same columns as through the driver', () => {
  const reader = new FlatReader(reading);
  const property = fc.property(fc.array(plainEntries.map(toBson), { minLength: 1, maxLength: 70 }), (documents) => {
    expect(columnsOf(reader.read(documents))).toEqual(throughTheDriver(documents));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('any other document is declined, or gives the same', () => {
  const name = fc.constantFrom(...fields.flatMap(({ spellings }) => spellings), 'Text', 'other', '');
  const odd = fc.tuple(plainEntries, name, anything).map(([entries, ...more]) => toBson([...entries, more]));
  const outcomes = new Set();
  const property = fc.property(odd, fc.boolean(), (document, refusesOtherFields) => {
    const how = { ...reading, refusesOtherFields };
    const batch = new FlatReader(how).read([document]);
    outcomes.add(batch === undefined);
    if (batch) expect(columnsOf(batch)).toEqual(throughTheDriver([document], how));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(outcomes.size).toBe(2);
});

test('a date out of range and text that is not UTF-8 are declined', () => {
  const withByte = (entry, fromEnd: number, byte: number) => {
    const bytes = toBson([entry]);
    return bytes.fill(byte, bytes.length - fromEnd, bytes.length - fromEnd + 1);
  };
  const reader = new FlatReader(reading);
  expect(reader.read([withByte(['timestamp', new Date(0)], 2, 1)])).toBeUndefined();
  expect(reader.read([withByte(['text', 'a'], 3, 0xff)])).toBeUndefined();
  // Together they would be an é.
  expect(reader.read([withByte(['text', 'a'], 3, 0xc3), withByte(['text', 'a'], 3, 0xa9)])).toBeUndefined();
  expect(
    reader
      .read([withByte(['text', 'a'], 3, 0x62)])
      .getChildAt(4)
      .get(0),
  ).toBe('b');
});
