import fc from 'fast-check';
import { Decimal128, Double, Long, ObjectId } from 'mongodb';
import { beforeAll, describe, expect, test } from 'vitest';
import type { Table } from '../../../connectors/contracts/connector.ts';
import { requireService } from '../../services/index.ts';
import { useMongo, where } from './support.ts';

const env = await requireService('mongodb');
const SEED = Number(process.env.SEED ?? 20);
const RUNS = Number(process.env.RUNS ?? 30);
const typed = (type, ...texts) => texts.map((text) => [type, text]);
const decimals = (...texts) => texts.map((text) => Decimal128.fromString(text));
const HEX = ['0'.repeat(24), `42${'a'.repeat(22)}`, 'f'.repeat(24)];
const IDS = HEX.map((hex) => new ObjectId(hex));
const WORDS = ['', 'a', 'A', 'b', 'é', '\uffff', '😀', '42', '$a', '[', 'true'];
const WIDE = Long.fromString('9007199254740993');
const TEXTS = [
  ...WORDS,
  ...HEX,
  '2.5',
  '2.50',
  '-1',
  'NaN',
  '[]',
  '[null]',
  '["a",42]',
  '{}',
  '{"k":1}',
  '1970-01-01 00:00:00',
];
const NUMBERS = [-1, 0, 0.1, 0.3, 1, 2.5, 42, 9007199254740992n, 9007199254740993n];

/** For each field, what it stores and what it is compared with. */
const FIELDS = {
  whole: [[-1, 0, 1, 42, Long.fromInt(1), WIDE, Long.MAX_VALUE], NUMBERS],
  real: [
    [-Infinity, 0, 0.1, 1, new Double(1), Long.fromInt(42), 2.5, Infinity, Number.NaN],
    typed('DOUBLE', '-inf', '-0.0', '0.1', '1.0', '2.5', '1e+300', 'inf', 'nan'),
  ],
  money: [[...decimals('0.1', '0.30', '2.5', '-1', '4.2E+1', '1E+25'), 1, WIDE], NUMBERS],
  blend: [[...decimals('0.1', '0.3'), 0.1, 0.3, 2.5, 1, WIDE], NUMBERS],
  word: [WORDS, TEXTS],
  ref: [IDS, TEXTS],
  flag: [
    [true, false],
    [true, false],
  ],
  at: [
    [-1, 0, 1, 1000].map((ms) => new Date(ms)),
    typed('TIMESTAMP', '1969-12-31 23:59:59.9995', '1970-01-01 00:00:00', '1970-01-01 00:00:00.001', '-infinity'),
  ],
  any: [
    [
      ...WORDS,
      ...IDS,
      HEX[1],
      42,
      -1,
      2.5,
      Number.NaN,
      ...decimals('2.50', 'NaN'),
      true,
      new Date(0),
      [],
      [null],
      ['a', 42],
      {},
      { k: 1 },
    ],
    TEXTS,
  ],
};
const NAMES = Object.keys(FIELDS);
const SUMMABLE = ['whole', 'money', 'blend', 'real'];

const flat = fc.record(
  Object.fromEntries(NAMES.map((name) => [name, fc.constantFrom(null, undefined, ...FIELDS[name][0])])),
);
const document = fc
  .tuple(flat, fc.option(flat), fc.constantFrom('inner', 'Inner'), fc.option(flat))
  .map(([top, nest, spelling, inner]) => ({ ...top, nest, [spelling]: inner }));

const name = fc.constantFrom(...NAMES);
const leaf = fc.tuple(fc.constantFrom('', '', 'nest.', 'inner.'), name).chain(([prefix, field]) => {
  const value = fc.constantFrom(...FIELDS[field][1]);
  const on = (...rest) => where(prefix + field, ...rest);
  return fc.oneof(
    {
      weight: 3,
      arbitrary: fc.tuple(fc.constantFrom('=', '<>', '<', '<=', '>', '>='), value).map((each) => on(...each)),
    },
    fc
      .tuple(fc.constantFrom('in', 'notIn'), fc.array(value, { minLength: 1, maxLength: 3 }))
      .map((each) => on(...each)),
    fc.tuple(value, value).map(([low, high]) => ({ kind: 'and', filters: [on('>=', low), on('<', high)] })),
    fc.constantFrom(on('isNull'), on('isNotNull')),
  );
});
const branch = (child) =>
  fc.record({ kind: fc.constantFrom('and', 'or'), filters: fc.array(child, { minLength: 2, maxLength: 3 }) });
const filter = fc.oneof({ weight: 4, arbitrary: leaf }, branch(fc.oneof(leaf, branch(leaf))));
const someFilters = fc.array(leaf, { maxLength: 1 });

describe.skipIf(!env).each([
  ['a plain collection', {}],
  ['a collection with a collation and indexes', { collation: { locale: 'en', strength: 1, numericOrdering: true } }],
])('pushdown changes no result over %s', (_, options) => {
  const mongo = useMongo(env?.TEST_MONGODB_URL ?? 'mongodb://127.0.0.1');
  const check = (...args) => fc.assert(fc.asyncProperty(...args), { seed: SEED, numRuns: RUNS });
  let table: Table;
  beforeAll(async () => {
    const collection = await mongo.create(fc.sample(document, { seed: SEED, numRuns: 120 }), options);
    if (options.collation) await collection.createIndexes(NAMES.map((field) => ({ key: { [field]: 1 } })));
    table = await mongo.resolve(collection.collectionName);
  });

  test('filters', async () => {
    let narrowed = 0;
    await check(fc.array(filter, { minLength: 1, maxLength: 2 }), async (filters) => {
      await mongo.ids(table, ...filters);
      if ((await mongo.fetched(table, { filters, columns: [] })) < 120) narrowed++;
    });
    expect(narrowed).toBeGreaterThan(RUNS / 2);
  });

  test('limits and top-N', async () => {
    const key = fc.record({ column: name, descending: fc.boolean(), nullsFirst: fc.boolean() });
    const orderBy = fc.uniqueArray(key, { maxLength: 3, selector: ({ column }) => column });
    let limited = 0;
    await check(someFilters, fc.record({ rows: fc.integer({ min: 0, max: 40 }), orderBy }), async (filters, limit) => {
      await mongo.top(table, filters, limit);
      if ((await mongo.harness.plan(table, { filters, limit })).notes[0].includes('$limit')) limited++;
    });
    expect(limited).toBeGreaterThan(RUNS / 6);
  });

  test('groups', async () => {
    const aggregate = fc.oneof(
      fc.constant({ function: 'count' }),
      fc.record({ function: fc.constantFrom('count', 'min', 'max'), column: name }),
      fc.record({ function: fc.constant('sum'), column: fc.constantFrom(...SUMMABLE) }),
    );
    const request = fc.record({
      filters: someFilters,
      groupBy: fc.uniqueArray(name, { maxLength: 2 }),
      aggregates: fc.array(aggregate, { minLength: 1, maxLength: 2 }),
    });
    let pushed = 0;
    await check(request, async (each) => {
      if (await mongo.groups(table, each)) pushed++;
    });
    expect(pushed).toBeGreaterThan(RUNS / 6);
  });
});
