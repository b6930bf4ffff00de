import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { useHarness } from '../harness.ts';
import { container, double, long, record, string } from './containers.ts';

const harness = useHarness();

/** What fixtures/make.py writes: each column's type and its two values. */
const COLUMNS = {
  id: ['BIGINT', 2n ** 63n - 1n, -(2n ** 53n) - 1n],
  n: ['INTEGER', -(2 ** 31), 7],
  ok: ['BOOLEAN', true, false],
  f: ['FLOAT', 1.5, -0.25],
  d: ['DOUBLE', 0.1, 1e300],
  name: ['VARCHAR', 'Zoë 😀', null],
  raw: ['BLOB', Uint8Array.of(0, 255), Uint8Array.of()],
  code: ['BLOB', Uint8Array.of(97), Uint8Array.of(98)],
  suit: ['VARCHAR', 'SPADES', 'HEARTS'],
  price: ['DECIMAL(38,4)', `${'9'.repeat(34)}.5678`, '-0.0001'],
  cost: ['DECIMAL(10,2)', '-12.50', '0.00'],
  day: ['DATE', '2024-02-29', '0001-01-01'],
  t_ms: ['TIME', '12:30:01.25', '00:00:00'],
  t_us: ['TIME', '23:59:59.999999', '00:00:00'],
  at_ms: ['TIMESTAMP WITH TIME ZONE', '2024-03-01 12:30:00.123+00', '1969-12-31 23:59:59+00'],
  at_ns: ['TIMESTAMPTZ_NS', '2024-03-01 12:30:00.123456789+00', '1970-01-01 00:00:00+00'],
  local_us: ['TIMESTAMP', '2024-03-01 12:30:00.123456', '1970-01-01 00:00:00'],
  local_ns: ['TIMESTAMP_NS', '2024-03-01 12:30:00.123456789', '1969-12-31 23:59:59.999999999'],
  key: ['UUID', '12345678-1234-5678-1234-567812345678', '00000000-0000-0000-0000-000000000000'],
  span: ['INTERVAL', '1 month 2 days 00:00:01.5', '00:00:00'],
  tags: ['VARCHAR[]', ['HEARTS', null], []],
  costs: ['MAP(VARCHAR, DECIMAL(5,2))', new Map([['a', '1.25']]), new Map()],
  address: ['STRUCT("city" VARCHAR)', { city: 'Oslo' }, null],
  number: ['DOUBLE', 3, 2.5],
  either: [
    'STRUCT("string" VARCHAR, "Address" STRUCT("city" VARCHAR))',
    { string: 'unknown', Address: null },
    { string: null, Address: { city: 'Rome' } },
  ],
  chain: [
    'STRUCT("v" BIGINT, "next" JSON)',
    { v: 1n, next: '{"v":1152921504606846977,"next":null}' },
    { v: 0n, next: null },
  ],
  nothing: ['VARCHAR', null, null],
};

const fixture = (codec) => harness.files(join(import.meta.dirname, 'fixtures', `${codec}.avro`));
const rowOf = (position) => Object.fromEntries(Object.entries(COLUMNS).map(([name, all]) => [name, all[position]]));

function folder(name, ...files) {
  for (const [index, bytes] of files.entries()) harness.write(`${name}/${index}.avro`, bytes);
  return harness.files(name);
}

describe('files from fastavro', () => {
  it.each(['null', 'deflate', 'snappy', 'zstandard'])('reads every type under the codec %s', async (codec) => {
    const table = await fixture(codec);
    expect(Object.fromEntries(table.columns.map(({ name, type }) => [name, type]))).toEqual(rowOf(0));
    expect(await harness.scanRows(table)).toEqual([rowOf(1), rowOf(2)]);
  });

  it('skips every type that is not wanted', async () => {
    const table = await fixture('null');
    expect(await harness.scanRows(table, { columns: ['n'] })).toEqual([{ n: -(2 ** 31) }, { n: 7 }]);
    expect(await harness.scanRows(table, { columns: [] })).toHaveLength(2);
  });
});

describe('encodings', () => {
  // Java's GregorianCalendar has these days for 0001-01-01 and 1582-10-04.
  it.each([
    [['org.apache.spark.version', '2.4.8'], '0001-01-01', '1582-10-04'],
    [['writer.proleptic', 'false'], '0001-01-01', '1582-10-04'],
    [['org.apache.spark.version', '3.5.0'], '0001-12-30 (BC)', '1582-10-14'],
  ])('takes the calendar from %s', async (metadata, day, lastDay) => {
    const schema = record({
      day: { type: 'int', logicalType: 'date' },
      at: { type: 'long', logicalType: 'timestamp-micros' },
    });
    const bytes = container(schema, [[1, long(-719_164), long(-141_427n * 86_400_000_000n - 1n)]], 'null', metadata);
    expect(await harness.scanRows(await folder(`calendar ${metadata[1]}`, bytes))).toEqual([
      { day, at: `${lastDay} 23:59:59.999999+00` },
    ]);
  });

  it('reads longs of every width exactly', async () => {
    const edges = Array.from({ length: 63 }, (_, bits) => [1n << BigInt(bits), -(2n << BigInt(bits))]).flat();
    const values = [...edges, ...fc.sample(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), { seed: 1, numRuns: 500 })];
    const table = await folder('longs', container('long', [[values.length, ...values.map(long)]]));
    expect(await harness.scanRows(table)).toEqual(values.map((value) => ({ value })));
  });

  it('reads arrays in sized blocks, and ignores an unknown logical type', async () => {
    const schema = { type: 'array', items: { type: 'int', logicalType: 'colour' } };
    const table = await folder('blocks', container(schema, [[1, ...[-2, 2, 5, 6, 1, 7, 0].map(long)]]));
    expect(await harness.scanRows(table)).toEqual([{ value: [5, 6, 7] }]);
  });
});

describe('several schemas', () => {
  it('merges them by name, at any depth', async () => {
    const date = { type: 'int', logicalType: 'date' };
    const moment = { type: 'long', logicalType: 'local-timestamp-millis' };
    const older = record({ id: 'int', day: date, code: date, at: record({ x: 'int' }, 'At') });
    const newer = record({
      at: record({ y: 'int', x: 'double' }, 'At'),
      ID: 'long',
      day: moment,
      code: 'string',
      more: 'int',
    });
    const table = await folder(
      'merged',
      container(older, [[1, ...[1, 1, 2, 3].map(long)]]),
      container(newer, [[1, long(4), double(0.5), long(2 ** 40), long(1500), string('x'), long(9)]]),
    );
    expect(await harness.scanRows(table)).toEqual([
      { id: 1n, day: '1970-01-02 00:00:00', code: '1970-01-03', at: { x: 3, y: null }, more: null },
      { id: 2n ** 40n, day: '1970-01-01 00:00:01.5', code: 'x', at: { x: 0.5, y: 4 }, more: 9 },
    ]);
  });

  it('does not round a long to join doubles', async () => {
    const table = await folder('rounded', container('long', [[1, long(2n ** 53n + 1n)]]), container('double', []));
    await expect(harness.scanRows(table)).rejects.toThrow(/0\.avro.*"value".*9007199254740993 would be rounded/);
  });

  it('names the files whose types conflict', async () => {
    const files = [container('int', []), container({ type: 'array', items: 'int' }, [])];
    await expect(folder('conflict', ...files)).rejects.toThrow(
      /"value".*INTEGER in .*0\.avro.*INTEGER\[\] in .*1\.avro/,
    );
  });
});
