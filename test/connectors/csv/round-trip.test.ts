import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { useReader } from '../text/reading.ts';

const { table, harness } = useReader('csv');

/** A value as a file spells it, and as the engine must give it. */
type Cell = [written: string, read: unknown];

const text = fc
  .array(fc.constantFrom(...'ab ,;|\t"\'\\#é😀\n\r', '\r\n', '""', '12'), { maxLength: 6 })
  .map((parts): Cell => [`x${parts.join('')}`, `x${parts.join('')}`]);
const word = fc.constantFrom('ash', 'a b', 'a, b; "c"').map((value): Cell => [value, value]);
const integer = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }).map((value): Cell => [`${value}`, value]);
const day = fc
  .date({ min: new Date('1900-01-01'), max: new Date('2100-01-01'), noInvalidDate: true })
  .map((date) => date.toISOString());
const money = (mark: string, groups: string) =>
  fc
    .tuple(fc.integer({ min: 1, max: 2e9 }), fc.integer({ min: 10, max: 99 }), fc.constantFrom('', '-'))
    .map(
      ([units, cents, sign]): Cell => [
        sign + units.toLocaleString('en').replaceAll(',', groups) + mark + cents,
        `${sign}${units}.${cents}`,
      ],
    );
const COLUMNS = [
  ...[text, word, integer, money('.', ''), money('.', ','), money(',', '.'), money(',', '')],
  day.map((iso): Cell => [iso.slice(0, 10), iso.slice(0, 10)]),
  day.map((iso): Cell => [iso.slice(0, 10).split('-').reverse().join('.'), iso.slice(0, 10)]),
  day.map((iso): Cell => [iso.slice(0, 19), iso.slice(0, 19).replace('T', ' ')]),
  fc.boolean().map((value): Cell => [`${value}`.toUpperCase(), value]),
];

const tables = fc.array(fc.constantFrom(...COLUMNS), { minLength: 1, maxLength: 4 }).chain((columns) => {
  const row = fc.tuple(...columns.map((cell) => fc.option(cell, { nil: ['', null] as Cell })));
  return fc.array(row, { minLength: 1, maxLength: 120, size: 'max' });
});

const dialects = fc.record({
  delimiter: fc.constantFrom(',', ';', '\t', '|'),
  lineEnds: fc.constantFrom(['\n'], ['\n'], ['\r\n'], ['\r\n'], ['\r'], ['\n', '\n', '\r\n']),
  quotesAll: fc.boolean(),
  preamble: fc.constantFrom('', '', '\ufeff', 'A title\n\n'),
  ending: fc.constantFrom('', '\n', '\n\n'),
  packing: fc.constantFrom('plain', 'plain', 'plain', 'gzip', 'utf-16'),
  pieceSize: fc.integer({ min: 8, max: 300 }),
});

test('random tables in random dialects read back, whole and in pieces', async () => {
  const property = fc.asyncProperty(tables, dialects, async (cells, dialect) => {
    const { delimiter, lineEnds, packing } = dialect;
    const names = ['id', ...(cells[0] ?? []).map((_, index) => `c${index}`)];
    const rows = cells.map((row, id): Cell[] => [[`${id}`, BigInt(id)], ...row]);
    const quote = (value: string) =>
      dialect.quotesAll || /["\r\n]/.test(value) || value.includes(delimiter)
        ? `"${value.replaceAll('"', '""')}"`
        : value;
    const records = [names, ...rows.map((row) => row.map(([written]) => written))].map((row) =>
      row.map(quote).join(delimiter),
    );
    const body = records.map((record, i) => (i === 0 ? '' : lineEnds[i % lineEnds.length]) + record).join('');
    const content = dialect.preamble + body + dialect.ending.replaceAll('\n', lineEnds[0]);
    const bytes =
      packing === 'gzip'
        ? gzipSync(content)
        : packing === 'utf-16'
          ? Buffer.from(`\ufeff${content}`, 'utf16le')
          : content;
    const expected = rows.map((row) => Object.fromEntries(row.map(([, value], index) => [names[index], value])));
    const found = await table(bytes, { piece_size: dialect.pieceSize });
    expect(await harness.scanRows(found)).toEqual(expected);
    const plan = await harness.plan(found);
    const third = Math.ceil(plan.splits.length / 3);
    const parts = [0, 1, 2]
      .map((part) => plan.splits.slice(part * third, (part + 1) * third))
      .filter((part) => part.length > 0);
    expect((await Promise.all(parts.map((part) => harness.readSplits(found, plan, part)))).flat()).toEqual(expected);
  });
  await fc.assert(property, {
    seed: 11,
    numRuns: 60,
    endOnFailure: true,
  });
});
