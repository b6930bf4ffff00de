import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { familyOf, parseType, printType, quoteName, scalarOf } from '../../base/index.ts';
import { Kernel } from '../../kernel/index.ts';

const kernel = await Kernel.open({ threads: 1 });
afterAll(() => kernel.close());

const printedByKernel = async (type) => (await kernel.describe(`SELECT CAST(NULL AS ${type})`))[0].type;

const FAMILIES = {
  ...{ BOOL: 'boolean', TEXT: 'varchar', JSON: 'json', BYTEA: 'blob', UUID: 'uuid', BITSTRING: 'bit', DATE: 'date' },
  ...{ INT1: 'integer', UINT64: 'integer', UHUGEINT: 'integer', REAL: 'float', FLOAT8: 'float', NUMERIC: 'decimal' },
  ...{ TIMETZ: 'time', TIME_NS: 'time', DATETIME: 'timestamp', TIMESTAMPTZ: 'timestamp', TIMESTAMP_S: 'timestamp' },
  ...{ INTERVAL: 'interval', BIGNUM: 'bignum', VARIANT: 'variant', "ENUM('a]', 'it''s, )', '\"')": 'enum' },
  'UNION(a INT[], "b)" STRUCT(c TEXT))': 'union',
};

test('any type that the kernel prints is read into its parts', async () => {
  const name = fc.string({ unit: fc.constantFrom(...'aB "\'(),[]é', 'STRUCT', 'MAP'), minLength: 1, maxLength: 4 });
  const { type } = fc.letrec((tie) => ({
    type: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(...Object.entries(FAMILIES)).map(([sql, family]) => ({ sql, shape: family })),
      tie('type').map(({ sql, shape }) => ({ sql: `${sql}[]`, shape: [shape] })),
      tie('type').map(({ sql, shape }) => ({ sql: `MAP(INT, ${sql})`, shape: new Map([['integer', shape]]) })),
      fc.tuple(name, tie('type'), tie('type')).map(([first, a, b]) => ({
        sql: `STRUCT(${quoteName(first)} ${a.sql}, z ${b.sql})`,
        shape: { [first]: a.shape, z: b.shape },
      })),
    ),
  }));
  const shapeOf = (read) => {
    if (read.kind === 'list') return [shapeOf(read.element)];
    if (read.kind === 'map') return new Map([[shapeOf(read.key), shapeOf(read.value)]]);
    if (read.kind === 'struct') return Object.fromEntries(read.fields.map((one) => [one.name, shapeOf(one.type)]));
    return read.family;
  };
  const check = fc.asyncProperty(type, async ({ sql, shape }) => {
    const printed = await printedByKernel(sql);
    expect(shapeOf(parseType(printed))).toEqual(shape);
    expect(await printedByKernel(printType(parseType(printed)))).toBe(printed);
  });
  await fc.assert(check, { seed: 1, numRuns: 300 });
});

test('scalars, arrays and tuples tell their sizes', async () => {
  const columns = await kernel.describe(
    'SELECT 1::USMALLINT, 1::DECIMAL(20,4), NULL::TIMESTAMPTZ, NULL::TIMESTAMP_MS, NULL::INT[3], row(1, [2]), NULL',
  );
  expect(columns.map(({ type }) => parseType(type))).toMatchObject([
    { bits: 16, isSigned: false },
    { precision: 20, scale: 4 },
    { fractionDigits: 6, isZoned: true },
    { fractionDigits: 3, isZoned: false },
    { kind: 'list', size: 3 },
    { fields: [{ name: '' }, { name: '', type: { kind: 'list' } }] },
    { family: 'null' },
  ]);
  expect(familyOf('DECIMAL(4,2)[]')).toBe('list');
  expect(scalarOf('DECIMAL(4,2)[]', 'decimal')).toBeUndefined();
});
