import { describe, expect, test } from 'vitest';
import { useHarness } from '../harness.ts';

// Rows like those before them are passed over: by the kernel in a file of many pieces, and else by the scanner.
const harness = useHarness();
const GROUPS = 30;
const ROWS = 1500;
const amount = (group: number, row: number) => ((group * 7919 + row * 104_729) % 9973) + 1;
const groups = Array.from({ length: GROUPS }, (_, group) =>
  Array.from({ length: ROWS }, (_, row) => amount(group, row)),
);
const sum = (amounts: number[]) => amounts.reduce((total, one) => total + one, 0);
const ALL = { n: BigInt(GROUPS * ROWS), total: String(sum(groups.flat())) };

function report(afterGroup: (amounts: number[]) => string[], end: string[], start = ['region,item,amount']) {
  const lines = groups.flatMap((amounts, group) => [
    ...amounts.map((one, row) => `R${group},item ${row},${one}`),
    ...afterGroup(amounts),
  ]);
  return `${[...start, ...lines, ...end].join('\n')}\n`;
}

let count = 0;
async function read(text: string, options: object) {
  const table = await harness.files(harness.write(`large${count++}.csv`, text), { ...options });
  const [row] = await harness.scanRows(table, { sql: 'SELECT count(*) AS n, sum(amount)::VARCHAR AS total FROM scan' });
  return row;
}

describe.each([{}, { piece_size: 50_000 }])('a large file with %j', (options) => {
  const none = () => [];
  const subtotal = (amounts: number[]) => [`Subtotal,,${sum(amounts)}`];

  test.each([
    ['a total', report(none, [`Total,,${ALL.total}`])],
    ['a total without a label', report(none, [`,,${ALL.total}`])],
    ['subtotals', report(subtotal, [`Grand Total,,${ALL.total}`])],
    ['titles and notes', report(none, ['', 'Source: the ledger'], ['Sales 2024', '', 'region,item,amount'])],
    ['page numbers', report(() => ['Page 1 of 9,,'], [])],
    ['repeated headers', report(() => ['region,item,amount'], [])],
  ])('leaves out %s', async (_, text) => {
    expect(await read(text, options)).toEqual(ALL);
  });

  test.each([
    ['a second table', ['', 'van,depot,seats', 'V1,Hull,4', 'V2,York,7'], /line 45003: .*second table/],
    ['a total that does not add up', ['Total,,12'], /line 45002: .*may be a total/],
  ])('refuses %s, with advice that works', async (_, end, message) => {
    const error = await read(report(none, end), options).catch((thrown) => thrown);
    expect(error.message).toMatch(message);
    const footer = Number(/footer => (\d+)/.exec(error.message)?.[1]);
    expect(await read(report(none, end), { ...options, footer })).toEqual(ALL);
  });

  test('finds a label that would become one with another', async () => {
    const rows = Array.from({ length: 60_000 }, (_, row) => `step ${row},${['1.1', '1.25', '2.5'][row % 3]}`);
    await expect(read(['step,amount', ...rows, 'last,1.10', ...rows].join('\n'), options)).rejects.toThrow(
      '1.1 and 1.10',
    );
  });
});

test.each([{}, { piece_size: 50_000 }])('finds the one subtotal in the middle of a file with %j', async (options) => {
  const middle = (amounts: number[]) =>
    amounts === groups[14] ? [`Subtotal,,${sum(groups.slice(0, 15).flat())}`] : [];
  expect(await read(report(middle, []), options)).toEqual(ALL);
});

test('keeps each number that may be a section, among rows that are passed over', async () => {
  const rows = Array.from({ length: 2000 }, (_, row) => `step ${row},2.5`);
  const text = ['step,amount', ...rows, 'a,1.1', ...rows, 'b,1.10', 'c,3.75'].join('\n');
  await expect(read(text, {})).rejects.toThrow('1.1 and 1.10');
});
