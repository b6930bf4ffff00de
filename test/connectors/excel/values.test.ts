import { describe, expect, it } from 'vitest';
import { useHarness } from '../harness.ts';
import { fixture, formatted, lines, ods, textCell, workbook, xlsxParts, zip } from './workbooks.ts';

const harness = useHarness();
const column = (cells, options = {}) =>
  lines(harness, workbook([['v'], ...cells.map((cell) => [cell])]), options).then((all) => all.join('; '));

describe('files from other writers', () => {
  it.each(['xlsx', 'xls', 'ods'])('reads every type from LibreOffice as %s', async (extension) => {
    expect(await lines(harness, fixture(`libreoffice.${extension}`))).toEqual([
      'id BIGINT|price DOUBLE|name VARCHAR|day DATE|at TIMESTAMP|clock TIME|took INTERVAL|paid BOOLEAN|zip VARCHAR|twice VARCHAR|region VARCHAR',
      '123456789012345|0.1|Zoë  😀 <&>|2024-02-29|2024-03-01 12:30:15.25|09:05:00|36:15:00|true|02134|Zoë  😀 <&>é|North',
      '-2|3|two\nlines|1950-01-01|2024-03-02 00:00:00|23:59:59|00:05:00|false|94105|NULL|North',
    ]);
  });

  it('mends what SheetJS misreads in xlsx', async () => {
    const rows = [
      ['id', 'huge', 'day', 'iso', 'result', 'note'].map(textCell).join(''),
      '<c><v>9007199254740993</v></c><c><v>123456789012345678901234</v></c><c s="1"><v>45351</v></c>' +
        '<c t="d"><v>2024-03-01T12:30:00Z</v></c><c t="str"><f>A1</f><v>&#233;&amp;lt;</v></c>' +
        textCell('&#128512; color="red"'),
    ];
    expect(await lines(harness, zip(xlsxParts(rows)))).toEqual([
      'id BIGINT|huge VARCHAR|day DATE|iso TIMESTAMP|result VARCHAR|note VARCHAR',
      '9007199254740993|123456789012345678901234|2024-02-29|2024-03-01 12:30:00|é&lt;|😀 color="red"',
    ]);
  });

  it('mends what SheetJS misreads in ods', async () => {
    const row = `<table:table-row/><table:table-row table:number-rows-repeated="2">
      <table:table-cell office:value-type="float" office:value="3" table:number-columns-repeated="2"/>
      <table:table-cell office:value-type="time" office:time-value="-PT1H30M0.5S"/></table:table-row>`;
    expect(await lines(harness, ods(row), { range: '2:3', header: false })).toEqual([
      'column0 BIGINT|column1 BIGINT|column2 INTERVAL',
      '3|3|-01:30:00.5',
      '3|3|-01:30:00.5',
    ]);
  });
});

describe('dates', () => {
  it.each(['xlsx', 'xlsm', 'xlsb', 'xls'])('counts from 1900 or 1904 in %s', async (bookType) => {
    const rows = [['day'], [formatted(45_351, 'yyyy-mm-dd')]];
    expect(await lines(harness, workbook(rows, { bookType }))).toEqual(['day DATE', '2024-02-29']);
    expect(await lines(harness, workbook(rows, { bookType, date1904: true }))).toEqual(['day DATE', '2028-03-01']);
  });

  it.each([
    [1, 'd/m/yy', 'DATE; 1900-01-01'],
    [61, 'd/m/yy', 'DATE; 1900-03-01'],
    [60, 'd/m/yy', 'BIGINT; 60'],
    [1e9, 'd/m/yy', 'BIGINT; 1000000000'],
    [45_351.5, 'mmm yy', 'TIMESTAMP; 2024-02-29 12:00:00'],
    [45_351.999_999_999_9, '[$-F800]dddd', 'DATE; 2024-03-01'],
    [45_351.25, 'h:mm AM/PM', 'TIMESTAMP; 2024-02-29 06:00:00'],
    [0.000_011_574, 'mm:ss.0', 'TIME; 00:00:01'],
    [1.5, 'h:mm', 'INTERVAL; 36:00:00'],
    [-0.25, '[h]:mm', 'INTERVAL; -06:00:00'],
    [12, '0 "days";[Red]-0\\d', 'BIGINT; 12'],
    [1200, '0.00E+00', 'BIGINT; 1200'],
    [0.25, '0%', 'DOUBLE; 0.25'],
    [12_345_678, '000\\-00\\-0000', 'VARCHAR; 012-34-5678'],
  ])('reads %d under the format %s', async (value, format, expected) => {
    expect(await column([formatted(value, format)])).toBe(`v ${expected}`);
  });
});

describe('types from whole columns', () => {
  it('sees a fraction after the first batch', async () => {
    const rows = [textCell('v'), ...Array(40_000).fill('<c><v>1</v></c>'), '<c><v>0.5</v></c>'];
    const table = await harness.files(harness.write('late.xlsx', zip(xlsxParts(rows))));
    expect(await harness.scanRows(table, { sql: 'SELECT sum(v) AS v FROM scan' })).toEqual([{ v: 40_000.5 }]);
  });

  it('spells the numbers and dates of a mixed column plainly', async () => {
    const cells = [1.234_567_890_123_45e18, 1e-7, formatted(45_351, 'd-mmm'), true, 'n/a'];
    expect(await column(cells)).toBe('v VARCHAR; 1234567890123450000; 0.0000001; 2024-02-29; true; n/a');
  });

  it('does not round a long id to join a fraction', async () => {
    const rows = [textCell('v'), '<c><v>9007199254740993</v></c>', '<c><v>0.5</v></c>'];
    expect(await lines(harness, zip(xlsxParts(rows)))).toEqual(['v VARCHAR', '9007199254740993', '0.5']);
  });
});

describe('values stored as text', () => {
  it.each([
    [[1, ' 20 ', '-3'], 'BIGINT; 1; 20; -3'],
    [['$1,200.50', '(7.25)', '−1', '2-'], 'DOUBLE; 1200.5; -7.25; -1; -2'],
    [['1.200,5', '3'], 'DOUBLE; 1200.5; 3'],
    [['01/02/2024', '13/02/2024'], 'DATE; 2024-02-01; 2024-02-13'],
    [['1/2/2024 9:30 PM', '2/13/2024'], 'TIMESTAMP; 2024-01-02 21:30:00; 2024-02-13 00:00:00'],
    [[formatted(45_351, 'd/m/yy'), '5 Jan 2024', '01.02.2024'], 'DATE; 2024-02-29; 2024-01-05; 2024-02-01'],
  ])('reads %j', async (cells, expected) => {
    expect(await column(cells)).toBe(`v ${expected}`);
  });

  it.each([
    [['007', '12']],
    [['12E3']],
    [['+4712345678']],
    [['1.1', '1.10']],
    [['$5', '€5']],
    [['1234567890123456.78']],
    [['2023-02-29']],
    [['1.2.10']],
  ])('keeps %j as typed', async (cells) => {
    expect(await column(cells)).toBe(`v VARCHAR; ${cells.join('; ')}`);
  });

  it('asks for the option that settles an ambiguous column', async () => {
    await expect(column(['01/02/2024'])).rejects.toThrow(
      /"v" of .*book\d+\.xlsx.*'01\/02\/2024' in cell A2.*dateformat/,
    );
    expect(await column(['01/02/2024'], { dateformat: '%m/%d/%Y' })).toBe('v DATE; 2024-01-02');
    await expect(column(['1,200'])).rejects.toThrow(/decimal_separator/);
    expect(await column(['1,200'], { decimal_separator: ',' })).toBe('v DOUBLE; 1.2');
    expect(await column(['1,200'], { all_varchar: true })).toBe('v VARCHAR; 1,200');
  });

  it('names a limit among numbers', async () => {
    await expect(column([4, '<1', 12])).rejects.toThrow(/'<1' in cell A3 is a limit.*nullstr/);
    expect(await column([4, '<1', 12], { nullstr: ['', '<1'] })).toBe('v BIGINT; 4; NULL; 12');
  });

  it('lets one column settle another', async () => {
    const rows = [
      ['a', 'b'],
      ['1.200', '1.000,5'],
    ];
    expect(await lines(harness, workbook(rows))).toEqual(['a BIGINT|b DOUBLE', '1200|1000.5']);
  });
});

describe('cells without a value', () => {
  it.each(['xlsx', 'xls', 'ods'])('names an error cell in %s, only when its column is read', async (extension) => {
    const path = fixture(`libreoffice.${extension}`);
    const table = await harness.files(path, { sheet: 'Errors' });
    await expect(harness.scanRows(table)).rejects.toThrow(/libreoffice.*'Errors'.*B3.*#DIV\/0!.*errors_as_null/);
    expect(await harness.scanRows(table, { columns: ['item'] })).toEqual([{ item: 'a' }, { item: 'b' }]);
    const options = { sheet: 'Errors', errors_as_null: true };
    expect(await lines(harness, path, options)).toEqual(['item VARCHAR|ratio DOUBLE', 'a|0.5', 'b|NULL']);
  });

  it.each([
    ['openpyxl', fixture('openpyxl.xlsx'), /J2 holds a formula with no saved result/],
    ['XlsxWriter', fixture('xlsxwriter.xlsx'), /B2 holds a formula with no saved result/],
    ['a new error', zip(xlsxParts([textCell('v'), '<c t="e"><v>#SPILL!</v></c>'])), /A2 holds the error #SPILL!/],
    ['ods', ods('<table:table-row><table:table-cell table:formula="of:=1"/></table:table-row>'), /A1 holds a formula/],
  ])('refuses the unknown values of %s', async (_, source, message) => {
    await expect(lines(harness, source)).rejects.toThrow(message);
  });
});

it('adds no dollars to yen, unless a column or an option tells of them', async () => {
  const [dollars, yen] = [
    { t: 'n', v: 5, z: '"$"0.00' },
    { t: 'n', v: 500, z: '[$¥-411]0' },
  ];
  await expect(column([dollars, yen])).rejects.toThrow(
    "in $ and in ¥. To read them all the same, pass types => {'v': 'DOUBLE'}",
  );
  expect(await column([dollars, yen], { types: { v: 'DOUBLE' } })).toBe('v DOUBLE; 5; 500');
  expect(await column([dollars, { ...yen, z: '[$$-409]0' }, { ...yen, z: '[$-411]0' }])).toBe('v BIGINT; 5; 500; 500');
  expect(
    await lines(
      harness,
      workbook([
        ['v', 'Currency'],
        [dollars, 'USD'],
        [yen, 'JPY'],
      ]),
    ),
  ).toHaveLength(3);
});
