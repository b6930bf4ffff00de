import { readFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import type { Table } from '../../../connectors/contracts/connector.ts';
import type { Filter } from '../../../connectors/contracts/filter.ts';
import { connector } from '../../../connectors/tables/scan/connector.ts';
import { useHarness } from '../harness.ts';
import { compare, filterSql, GROUP_ROWS, writeParquet } from './support.ts';

const harness = useHarness({ timeZone: 'Asia/Kolkata' });
const GROUPS = 6;

/** `n` rises from -6 to 5, two values to a row group. */
const COLUMNS = {
  int: 'n::INTEGER',
  unsigned: '(2147483648 + n)::UINTEGER',
  huge: '(9223372036854775808 + n)::UBIGINT',
  small_decimal: '(n * 0.25)::DECIMAL(5,2)',
  big_decimal: "('0.000000000000000000001'::DECIMAL(30,21) * n::INTEGER)::DECIMAL(30,21)",
  float: '(n * 0.1)::FLOAT',
  nan: "CASE WHEN n = -3 THEN 'nan'::DOUBLE ELSE n END",
  text: "['', 'A', 'a', 'ab', 'z', 'é', 'éa', '€', 'ﬁ', '😀', '😀a', '😀😀'][n + 7]",
  long_text: "repeat('x', 300) || (n + 16)",
  flag: 'n > 0',
  date: "DATE '1970-01-01' + n::INTEGER",
  millis: 'epoch_ms(n)::TIMESTAMP_MS',
  micros: 'make_timestamp(n)',
  nanos: 'make_timestamp_ns(n)',
  instant: "TIMESTAMPTZ '2024-03-01 00:00:00+00' + to_hours(n)",
  sparse: 'CASE WHEN n > -4 THEN n END',
  's.inner.x': undefined,
};
let table: Table;
let literals: Record<string, { type: string; text: string }[]>;

beforeAll(async () => {
  const list = Object.entries(COLUMNS).flatMap(([name, sql]) => (sql ? `${sql} AS "${name}"` : []));
  const struct = "CASE WHEN n <> 5 THEN {l: [n], 'inner': {x: -n}} END AS s";
  const rows = `SELECT i // ${GROUP_ROWS} AS g, i // ${GROUP_ROWS / 2} - 6 AS n FROM range(${GROUPS * GROUP_ROWS}) t(i)`;
  const path = await writeParquet(harness, 'all.parquet', `SELECT g::INTEGER AS g, ${struct}, ${list} FROM (${rows})`);
  table = await harness.files(path);
  await harness.kernel.run(`CREATE TABLE truth AS SELECT DISTINCT * FROM '${path}'`);
  literals = {};
  for (const name of Object.keys(COLUMNS)) {
    const column = name.replace(/\w+/g, '"$&"');
    const sql = `SELECT DISTINCT typeof(${column}) AS type, ${column}::VARCHAR AS text FROM truth t WHERE ${column} IS NOT NULL ORDER BY 2`;
    literals[name] = await harness.kernel.rows(sql, harness.context.statement);
  }
  literals.int.push(
    { type: 'DECIMAL(2,1)', text: '-0.5' },
    { type: 'DOUBLE', text: '1.5' },
    { type: 'BIGINT', text: '5000000000' },
  );
  literals.date.push({ type: 'TIMESTAMP', text: '1969-12-31 12:00:00' }, { type: 'DATE', text: 'infinity' });
  literals.float.push({ type: 'DOUBLE', text: '0.1' }, { type: 'FLOAT', text: 'inf' }, { type: 'FLOAT', text: '-0.0' });
});

async function keptGroups(filter: Filter, from = table) {
  return (await harness.plan(from, { filters: [filter] })).splits.map(({ part }) => part.piece.group);
}

async function matchingGroups(filter: Filter) {
  const sql = `SELECT DISTINCT g FROM truth WHERE ${filterSql(filter)} ORDER BY g`;
  return (await harness.kernel.rows(sql, harness.context.statement)).map(({ g }) => g);
}

test('no row group with a matching row is pruned', async () => {
  const leaf = fc.constantFrom(...Object.keys(COLUMNS)).chain((name) => {
    const column = fc.constant(name.split('.'));
    const value = fc.constantFrom(...literals[name]);
    return fc.oneof(
      {
        weight: 4,
        arbitrary: fc.record({
          kind: fc.constant('compare'),
          column,
          value,
          op: fc.constantFrom('=', '<>', '<', '<=', '>', '>='),
        }),
      },
      {
        weight: 2,
        arbitrary: fc.record({
          kind: fc.constantFrom('in', 'notIn'),
          column,
          values: fc.array(value, { minLength: 1, maxLength: 3 }),
        }),
      },
      { weight: 1, arbitrary: fc.record({ kind: fc.constantFrom('isNull', 'isNotNull'), column }) },
    );
  });
  const pair = fc.record({ kind: fc.constantFrom('and', 'or'), filters: fc.tuple(leaf, leaf) });
  const check = fc.asyncProperty(fc.oneof(leaf, leaf, pair), async (filter) => {
    expect(await keptGroups(filter)).toEqual(expect.arrayContaining(await matchingGroups(filter)));
  });
  await fc.assert(check, { seed: 7, numRuns: Number(process.env.RUNS ?? 300) });
});

test.each(Object.keys(COLUMNS).filter((name) => name !== 'long_text'))('equality on %s prunes', async (name) => {
  const filter = { kind: 'compare', column: name.split('.'), op: '=', value: literals[name][1] };
  const kept = await keptGroups(filter);
  expect(kept).toEqual(expect.arrayContaining(await matchingGroups(filter)));
  expect(kept.length).toBeLessThanOrEqual(GROUPS / 2);
});

test('counts of NULL prune, and the plan says so', async () => {
  expect(await keptGroups({ kind: 'isNull', column: ['sparse'] })).toEqual([0, 1]);
  expect(await keptGroups({ kind: 'isNotNull', column: ['sparse'] })).toEqual([1, 2, 3, 4, 5]);
  const plan = await harness.plan(table, { filters: [{ kind: 'in', column: ['int'], values: [] }] });
  expect(plan.notes).toContain('splits: 0 of 6, pruned by statistics');
});

test('many local files keep one call of the reader, whichever row groups each has left', async () => {
  const rows = (sign: string) => `SELECT ${sign}i AS v FROM range(${-GROUP_ROWS}, ${GROUP_ROWS}) t(i)`;
  const paths = [
    await writeParquet(harness, 'up.parquet', rows('')),
    await writeParquet(harness, 'down.parquet', rows('-')),
  ];
  const many = await harness.files(Array.from({ length: 70 }, (_, index) => paths[index % 2]));
  const scan = { filters: [compare('v', '=', 'BIGINT', '5')], sql: 'SELECT count(*) AS n FROM scan WHERE v = 5' };
  const plan = await harness.plan(many, scan);
  expect(plan.splits).toHaveLength(70);
  expect(
    await connector.open(
      plan.scan,
      plan.splits.map(({ part }) => part),
      harness.context,
    ),
  ).not.toContain('UNION');
  expect(await harness.scanRows(many, scan)).toEqual([{ n: 70n }]);
});

/** Rewrites bytes of the footer in place, to make what other writers make. */
async function patched(name: string, select: string, edit: (footerHex: string) => string) {
  const path = await writeParquet(harness, name, select);
  const bytes = readFileSync(path);
  const start = bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8);
  const footer = Buffer.from(edit(bytes.toString('hex', start)), 'hex');
  expect(footer).toHaveLength(bytes.length - start);
  writeFileSync(path, Buffer.concat([bytes.subarray(0, start), footer]));
  return { path, table: await harness.files(path) };
}

const wide = (hex: string) => `10${hex.padStart(32, '0')}`;

test.each([
  { type: 'VARCHAR', values: "['aa', 'az', 'é']", min: '026161', max: '02c3a9', signedMax: '02617a', text: 'é' },
  {
    type: 'DECIMAL(20,0)',
    values: '[1, 100, 200]',
    min: wide('01'),
    max: wide('c8'),
    signedMax: wide('64'),
    text: '200',
  },
])('legacy bounds of $type in signed order mislead nobody', async ({ type, values, min, max, signedMax, text }) => {
  // A larger step in a field's number (f6) hides it and all later fields of its struct: here the modern bounds.
  const { path, table: legacy } = await patched(`${text}.parquet`, `SELECT unnest(${values})::${type} AS v`, (hex) =>
    hex.replace(`18${max}18${min}1600`, `18${signedMax}18${min}f600`),
  );
  const filter = compare('v', '=', type, text);
  const sql = `FROM scan WHERE ${filterSql(filter)}`;
  expect(await harness.kernel.rows(`WITH scan AS (FROM '${path}') ${sql}`)).toHaveLength(0);
  expect(await harness.scanRows(legacy, { filters: [filter], sql })).toHaveLength(1);
});

test('NaN is found though the bounds leave it out', async () => {
  const [placeholder, nan] = [1.25, Number.NaN].map((value) => Buffer.from(Float64Array.of(value).buffer));
  const path = `${harness.directory}/nan.parquet`;
  await harness.kernel.run(`COPY (SELECT unnest([1, 1.25, 2])::DOUBLE AS v) TO '${path}' (COMPRESSION uncompressed)`);
  const bytes = readFileSync(path);
  nan.copy(bytes, bytes.indexOf(placeholder));
  // Hides the count of NaN, which follows the two flags for exact bounds.
  bytes[bytes.lastIndexOf(Buffer.from('11111600', 'hex')) + 2] = 0xf6;
  writeFileSync(path, bytes);
  const filter = compare('v', '>', 'DOUBLE', '5');
  const scan = { filters: [filter], sql: `FROM scan WHERE ${filterSql(filter)}` };
  expect(await harness.scanRows(await harness.files(path), scan)).toEqual([{ v: Number.NaN }]);
  expect(await keptGroups(compare('v', '<', 'DOUBLE', '0'), await harness.files(path))).toEqual([]);
});
