import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { connect } from '../../coordinator/index.ts';

const [db, folder] = [await connect({ memory: '512MB' }), mkdtempSync(join(tmpdir(), 'springbok-read-back-'))];
afterAll(async () => {
  await db.close();
  rmSync(folder, { recursive: true });
});

const TEXTS = [
  null,
  '',
  ' ',
  '\t',
  '\u00a0',
  ' x',
  'x ',
  '\\N',
  'NULL',
  'a,b',
  'a\tb',
  '"',
  'a\nb',
  '#x',
  '\ufeffx',
  'x',
];

test.each(['csv', 'tsv'])('COPY to %s reads back with every row and value', async (ending) => {
  let count = 0;
  const rowsOf = fc.array(fc.tuple(fc.constantFrom(null, 7), fc.constantFrom(...TEXTS)), { maxLength: 6 });
  const property = fc.asyncProperty(rowsOf, async (drawn) => {
    const rows = [[1, 'first'], ...drawn];
    const path = join(folder, `${count++}.${ending}`);
    const values = rows.map(() => '(?::INTEGER, ?::VARCHAR)').join(', ');
    await db.rows(`COPY (FROM (VALUES ${values}) t(qty, name)) TO '${path}'`, rows.flat());
    const read = await db.rows(`SELECT qty::INTEGER AS qty, name FROM '${path}'`);
    expect(read.map(({ qty, name }) => [qty, name])).toEqual(rows);
  });
  await fc.assert(property, { seed: 5, numRuns: 60 });
});

test('COPY puts a VARIANT that holds the delimiter in quotes', async () => {
  const path = join(folder, 'variant.csv');
  await db.rows(`COPY (SELECT 'a,b'::VARIANT AS v, 'c' AS w) TO '${path}'`);
  expect(await db.rows(`FROM '${path}'`)).toEqual([{ v: 'a,b', w: 'c' }]);
});
