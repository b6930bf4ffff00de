import { describe, expect, test } from 'vitest';
import { useHarness } from '../harness.ts';

// Rows like those before them are passed over: in a file of one piece or of many.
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

/** Groups of rows, each with a subtotal that `place` puts among the group's lines. */
function grouped(groupCount: number, size: number, place: (lines: string[], sum: number, group: number) => string[]) {
  const all = Array.from({ length: groupCount }, (_, group) =>
    Array.from({ length: size }, (_, row) => amount(group, row)),
  );
  const lines = all.flatMap((amounts, group) =>
    place(
      amounts.map((one, row) => `R${group},item ${row},${one}`),
      sum(amounts),
      group,
    ),
  );
  const right = { n: BigInt(groupCount * size), total: String(sum(all.flat())) };
  return { text: `region,item,amount\n${lines.join('\n')}\n`, right };
}

const LAYOUTS: Record<string, Parameters<typeof grouped>[2]> = {
  above: (lines, total, group) => [`R${group},region,${total}`, ...lines],
  below: (lines, total, group) => [...lines, `R${group},region,${total}`],
  'in the middle, with no key': (lines, total, group) =>
    lines.toSpliced(lines.length >> 1, 0, `R${group},NULL,${total}`),
  'in the middle, named All': (lines, total, group) => lines.toSpliced(lines.length >> 1, 0, `R${group},All,${total}`),
};

describe.each(Object.entries(LAYOUTS))('subtotals %s', (_, place) => {
  test.each([
    [100, 15],
    [4, 700],
    [30, 1000],
  ])('are left out of %i groups of %i', async (groupCount, size) => {
    const { text, right } = grouped(groupCount, size, place);
    const options = { piece_size: 50_000 };
    const found = await read(text, options).catch((error) => {
      expect(error.message).toContain('Pass skip_totals => true');
      return read(text, { ...options, skip_totals: true });
    });
    expect(found).toEqual(right);
  });
});

test.each(['below', 'in the middle, with no key'])(
  'refuses subtotals %s in a table too long to search',
  { timeout: 60_000 },
  async (layout) => {
    const { text } = grouped(170, 1000, LAYOUTS[layout]);
    await expect(read(text, { skip_totals: true })).rejects.toThrow('Pass skip_totals => false');
    expect((await read(text, { skip_totals: false })).n).toBe(170_170n);
  },
);

test('finds the subtotals of a table whose first group is far shorter than the next', async () => {
  const parts = [groups[0].slice(0, 30), ...groups.slice(1, 4)];
  const lines = parts.flatMap((amounts, at) => [`R${at},${sum(amounts)}`, ...amounts.map((one) => `item,${one}`)]);
  const found = await read(['name,amount', ...lines].join('\n'), { skip_totals: true });
  expect(found).toEqual({ n: 4530n, total: String(sum(parts.flat())) });
});

test.each([
  ['a journal', 40, 'account,side,amount', (at, one) => `expense ${at},D,${one}`, (all) => `1000,C,${all}`],
  [
    'a statement',
    1000,
    'day,text,amount',
    (at, one) => `2024-03-25,Sale ${at},${one}`,
    (all) => `2024-03-25,Bank deposit,${all}`,
  ],
  [
    'a ledger that cancels',
    40_000,
    'type,customer,amount',
    (at, one) => `charge,c${at},${one}`,
    (all) => `payout,,${-all}`,
  ],
])('%s is read whole, though some rows sum others', async (_, count, header, member, payment) => {
  const lines = Array.from({ length: count }, (_, group) => {
    const amounts = Array.from({ length: 2 + (group % 5) }, (_, row) => amount(group, row));
    return [...amounts.map((one, row) => member(row, one)), payment(sum(amounts))];
  }).flat();
  expect((await read([header, ...lines].join('\n'), {})).n).toBe(BigInt(lines.length));
});

describe.each([
  ['of both signs', (group: number, row: number) => amount(group, row) - 4000],
  ['that are all 1', () => 1],
])('subtotals of amounts %s', (_, amountOf) => {
  test.each([
    ['above', [2, 4321, 1777, 1]],
    ['below', [4321, 1777, 2345, 1]],
  ])('are found %s groups of %j', async (place, sizes) => {
    const parts = sizes.map((length, group) => Array.from({ length }, (_, row) => amountOf(group, row)));
    const lines = parts.flatMap((amounts, at) =>
      amounts.map((one) => `item,${one}`).toSpliced(place === 'above' ? 0 : Infinity, 0, `R${at},${sum(amounts)}`),
    );
    await expect(read(['name,amount', ...lines].join('\n'), {})).rejects.toThrow('may be a total');
  });
});

test('refuses subtotals whose first group is longer than the search holds', { timeout: 60_000 }, async () => {
  const more = ','.repeat(18).replaceAll(',', ',x');
  const lines = [26_001, 3456, 1].flatMap((length, group) => {
    const amounts = Array.from({ length }, (_, row) => amount(group, row) - 4000);
    return [...amounts.map((one) => `item,${one}${more}`), `R${group},${sum(amounts)}${more}`];
  });
  await expect(read([`name,amount${more}`, ...lines].join('\n'), {})).rejects.toThrow('Pass skip_totals => false');
});

test('takes a series that doubles again and again for data', async () => {
  const lines = Array.from({ length: 1000 }, (_, row) => `s${row},${2 ** (row % 20)}`);
  expect((await read(['name,amount', ...lines].join('\n'), {})).n).toBe(1000n);
});
