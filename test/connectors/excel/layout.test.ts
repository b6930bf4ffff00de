import { describe, expect, it } from 'vitest';
import { listSheets } from '../../../connectors/formats/excel/index.ts';
import { storageFor } from '../../../connectors/storage/index.ts';
import { useHarness } from '../harness.ts';
import { fixture, lines, workbook } from './workbooks.ts';

const harness = useHarness();

/** Rows are separated by `/` and cells by commas. */
const grid = (text) =>
  text.split('/').map((row) => row.split(',').map((cell) => (/^[\d.]+$/.test(cell) ? Number(cell) : cell || null)));
const read = async (text, options = {}, merges = []) =>
  (await lines(harness, workbook(grid(text), { merges }), options)).join('/').replace(/ [A-Z]{4,}(?=[|/]|$)/g, '');

describe('finding the table', () => {
  it.each([
    ['a title', 'Budget//team,heads,spend/Ops,4,1.5/Web,7,3'],
    ['titles with no gap', 'Budget/Draft/Internal/team,heads,spend/Ops,4,1.5/Web,7,3'],
    ['details', 'Exported,2024/By,Ann//team,heads,spend/Ops,4,1.5/Web,7,3'],
    ['groups', 'Who,Figures/team,heads,spend/Ops,4,1.5/Web,7,3'],
    ['empty rows and columns', '/,team,,heads,spend//,Ops,,4,1.5/, /,Web,,7,3'],
    ['units', 'team,heads,spend/,-,(EUR)/Ops,4,1.5/Web,7,3'],
    ['a total', 'team,heads,spend/Ops,4,1.5/Web,7,3/Total,11,4.5'],
    ['a repeated header', 'team,heads,spend/Ops,4,1.5//team,heads,spend/Web,7,3'],
    ['subtotals', 'team,heads,spend/Ops,4,1.5/Ops Total,4,1.5/Web,7,3/Web Total,7,3/Grand Total,11,4.5'],
    ['a note', 'team,heads,spend/Ops,4,1.5/Web,7,3//Source: payroll'],
  ])('passes over %s', async (_, text) => {
    expect(await read(text)).toBe('team|heads|spend/Ops|4|1.5/Web|7|3');
  });

  it.each([
    ['a company named Total', 'firm,wells/Shell,4/Total,7/BP,2', 'firm|wells/Shell|4/Total|7/BP|2'],
    ['one column that starts with dashes', 'sign/--/++', 'sign/--/++'],
    ['a first row of placeholders', 'a,b/,(none)/x,2', 'a|b/NULL|(none)/x|2'],
    ['a sparse last row', 'name,age/Ann,4//Bo Li', 'name|age/Ann|4/Bo Li|NULL'],
    ['a data frame with an index', ',city/0,Oslo/1,Rome', 'column0|city/0|Oslo/1|Rome'],
    ['a header with gaps', 'name/Ann,4,5/Bo,6,7', 'name|column1|column2/Ann|4|5/Bo|6|7'],
    ['repeated names', 'a,A,a_1/1,2,3', 'a|A_2|a_1/1|2|3'],
    ['years as names', 'region,2023,2024/North,1,2', 'region|2023|2024/North|1|2'],
    ['no header', 'Ann,4/Bo,6', 'column0|column1/Ann|4/Bo|6'],
    ['no header and a sparse first row', '1/2,3,4/5,6,7', 'column0|column1|column2/1|NULL|NULL/2|3|4/5|6|7'],
    ['no header and dates as text', 'Ann,2024-01-02/Bo,2024-01-03', 'column0|column1/Ann|2024-01-02/Bo|2024-01-03'],
    ['one column', 'name/Ann//Bo', 'name/Ann/Bo'],
    ['only a header', 'name,age', 'name|age'],
  ])('loses nothing of %s', async (_, text, expected) => {
    expect(await read(text)).toBe(expected);
  });

  it.each([
    ['firm,wells/Shell,100/BP,200/Total,300', /row 4, .*may be a total.*footer => 1/],
    ['firm,wells/Shell,4/Total,4/BP,9', /row 3, .*may be a total.*skip_totals => true/],
    ['firm,wells,year/Shell,1203,2024/BP,14,2023/Total,1217,2022', /row 4, .*may be a total/],
    ['id,n/1,4/2,5//pending order', /row 5, .*may be a note.*footer => 1/],
    ['Region,Sales,Costs/name,net,gross/N,1,2/S,3,4', /row 2, .*second header row.*range => 'A2'/],
    ['a,b,c/x,1,2//d,e,f/y,3,4/z,5,6', /row 4, .*second table/],
    ['item,qty/x,1/y,2//a,b,c/1,2,3', /row 1, .*start of the table.*range => 'A5'/],
    ['name,team/Ann,Web//Bo,Ops,late/Cy,Web,x', /row 1, .*start of the table/],
  ])('does not guess about %s', (text, message) => expect(read(text)).rejects.toThrow(message));

  it('takes the footer that it is given', async () => {
    expect(await read('firm,wells/Shell,4/Total,4', { footer: 0 })).toBe('firm|wells/Shell|4/Total|4');
    expect(await read('firm,wells/Shell,4/Total,4', { footer: 1 })).toBe('firm|wells/Shell|4');
  });

  it.each([{ v: 3 }, {}])('knows a total by its formula, with the saved result %j', async (saved) => {
    const rows = [...grid('firm,wells/Shell,1/BP,2'), ['Total', { t: 'n', ...saved, f: 'SUM(B2:B3)' }]];
    expect(await lines(harness, workbook(rows))).toEqual(['firm VARCHAR|wells BIGINT', 'Shell|1', 'BP|2']);
  });

  it('names repeated columns by their merged groups', async () => {
    const text = 'region,Q1,,Q2/,units,sales,units,sales/North,1,2,3,4';
    expect(await read(text, {}, ['A1:A2', 'B1:C1', 'D1:E1'])).toBe(
      'region|Q1 units|Q1 sales|Q2 units|Q2 sales/North|1|2|3|4',
    );
  });

  it('repeats a cell that is merged downwards, unless told not to', async () => {
    const text = 'region,qty/North,1/,2/,4';
    expect(await read(text, {}, ['A2:A3'])).toBe('region|qty/North|1/North|2/NULL|4');
    expect(await read(text, { fill_merged: false }, ['A2:A3'])).toBe('region|qty/North|1/NULL|2/NULL|4');
  });
});

describe('options', () => {
  it.each([
    [{ range: 'A2:B3' }, 'k|v/a|1'],
    [{ range: '$b$2' }, 'v|w/1|2/1|2'],
    [{ range: 'A2:B' }, 'k|v/a|1/Total|1'],
    [{ range: 'C:C', header: false }, 'column0/w/2/2'],
    [{ header: false }, 'column0|column1|column2/Title|NULL|NULL/k|v|w/a|1|2/Total|1|2'],
  ])('takes %j', async (options, expected) => {
    expect(await read('Title/k,v,w/a,1,2/Total,1,2', options)).toBe(expected);
  });

  it('takes numbers as names when told to', async () => {
    expect(await read('size,10,20/S,1,2', { header: true })).toBe('size|10|20/S|1|2');
  });

  it.each([{ range: 'B4:A1' }, { range: 'everything' }, { sheet: 0 }, { header: 'maybe' }, { dateformat: '%Y' }])(
    'refuses %j',
    async (options) => {
      await expect(read('a/1', options)).rejects.toThrow(`The option ${Object.keys(options)[0]} must be`);
    },
  );
});

describe('sheets', () => {
  const book = workbook({
    Empty: [],
    'Read me': grid('Exported today/By Ann'),
    'Q1 ': grid('a/1'),
    Q2: grid('b,c/2,3'),
  });

  it('takes the first that holds a table, or one by name or position', async () => {
    expect(await lines(harness, book)).toEqual(['a BIGINT', '1']);
    expect(await lines(harness, book, { sheet: 'q1' })).toEqual(['a BIGINT', '1']);
    expect(await lines(harness, book, { sheet: 4 })).toEqual(['b BIGINT|c BIGINT', '2|3']);
  });

  it('names one that is empty', async () => {
    await expect(lines(harness, book, { sheet: 1 })).rejects.toThrow("sheet 'Empty' is empty");
  });

  it('lists them when one is missing', async () => {
    await expect(lines(harness, book, { sheet: 'Q3' })).rejects.toThrow(
      "has no sheet 'Q3'. Its sheets are 'Empty', 'Read me', 'Q1 ', 'Q2'",
    );
  });

  it.each(['xlsx', 'xls', 'ods'])('describes those of %s', async (extension) => {
    const path = fixture(`libreoffice.${extension}`);
    const file = await (await storageFor(path)).stat(path, harness.context);
    expect(await listSheets(file, harness.context)).toEqual([
      { name: 'Types', position: 1, hidden: false, range: 'A1:K3' },
      { name: 'Errors', position: 2, hidden: false, range: 'A1:B3' },
      { name: 'Hidden', position: 3, hidden: true, range: 'C3:C3' },
    ]);
  });
});

describe('several workbooks', () => {
  it('merges columns by name, and keeps text as typed where it stays text', async () => {
    harness.write(
      'branches/a.xlsx',
      workbook([
        ['id', 'Sold', 'code'],
        [1, 5, '1,200.50'],
      ]),
    );
    harness.write('branches/b.xlsx', workbook(grid('code,sold,id,note/x,0.5,2,new')));
    expect(await lines(harness, 'branches/*.xlsx')).toEqual([
      'id BIGINT|Sold DOUBLE|code VARCHAR|note VARCHAR',
      '1|5|1,200.50|NULL',
      '2|0.5|x|new',
    ]);
  });

  it('gives partition values, and rows without any column', async () => {
    harness.write('years/year=2023/a.xlsx', workbook(grid('n/1/2')));
    harness.write('years/year=2024/a.xlsx', workbook(grid('n/3')));
    const table = await harness.files('years');
    const years = await harness.scanRows(table, { columns: ['year'] });
    expect(years.map(({ year }) => String(year))).toEqual(['2023', '2023', '2024']);
    expect(await harness.scanRows(table, { columns: [] })).toHaveLength(3);
  });
});
