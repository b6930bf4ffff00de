import fc from 'fast-check';
import { expect, test } from 'vitest';
import { useReader } from '../text/reading.ts';

const { table, harness } = useReader('json');

const text = fc.array(fc.constantFrom(...'a"\\/{}[],: é😀\n\t\u2028'), { maxLength: 5 }).map((parts) => parts.join(''));
const leaves = [
  text,
  fc.boolean(),
  fc.maxSafeInteger().map((n) => n >> 0),
  fc.double({ min: -1e9, max: 1e9, noNaN: true }),
];

/** Picks a type, and gives a generator of its values. */
const { type: types } = fc.letrec<{ type: fc.Arbitrary<unknown> }>((tie) => ({
  type: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom<fc.Arbitrary<unknown>>(...leaves),
    tie('type').map((item) => fc.array(fc.option(item), { maxLength: 3 })),
    fc.tuple(tie('type'), tie('type')).map(([a, b]) => fc.record({ a, 'b c': fc.option(b) }, { requiredKeys: ['a'] })),
  ),
}));

const tables = fc.tuple(types, types).chain(([x, y]) => {
  const record = fc.record({ x: fc.option(x), y }, { requiredKeys: [] });
  return fc.array(record, { minLength: 1, maxLength: 100, size: 'max' });
});

const WRITERS: Record<string, (records: object[]) => string> = {
  lines: (records) => records.map((record) => `${JSON.stringify(record)}\n`).join(''),
  windows: (records) => `\ufeff${records.map((record) => JSON.stringify(record)).join('\r\n')}`,
  array: (records) => JSON.stringify(records, null, 1),
  pretty: (records) => records.map((record) => JSON.stringify(record, null, '\t')).join('\n'),
  joined: (records) => records.map((record) => JSON.stringify(record)).join(''),
};

/** A missing key and a null are the same in a table. */
const withoutNulls = (json: string) =>
  JSON.parse(json, function (_, value) {
    return value === null && !Array.isArray(this) ? undefined : value === 0 ? 0 : value;
  });

test('random records in random layouts read back, whole and in pieces', async () => {
  const writers = fc.constantFrom('lines', ...Object.keys(WRITERS));
  const property = fc.asyncProperty(tables, writers, fc.integer({ min: 8, max: 400 }), async (rows, writer, size) => {
    const records = rows.map((row, id) => ({ id, ...row }));
    const found = await table(WRITERS[writer](records), { piece_size: size });
    const plan = await harness.plan(found);
    const half = Math.ceil(plan.splits.length / 2);
    for (const parts of [[plan.splits], [plan.splits.slice(0, half), plan.splits.slice(half)]]) {
      const scan = { sql: 'SELECT to_json(scan)::VARCHAR line FROM scan' };
      const read = await Promise.all(
        parts.map((part) => (part.length ? harness.readSplits(found, plan, part, scan) : [])),
      );
      expect(read.flat().map(({ line }) => withoutNulls(line as string))).toEqual(
        withoutNulls(JSON.stringify(records)),
      );
    }
  });
  await fc.assert(property, {
    seed: 5,
    numRuns: 50,
    endOnFailure: true,
  });
});
