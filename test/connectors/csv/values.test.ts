import { describe, expect, test } from 'vitest';
import { useReader } from '../text/reading.ts';

const { read } = useReader('csv');

/** Reads values, separated by `|`, as a column of a file. */
async function column(values: string, options = {}, delimiter = ',') {
  const rows = values.split('|').map((value, index) => `${index}${delimiter}"${value}"\n`);
  const [heading, ...lines] = await read(`"n"${delimiter}"v"\n${rows.join('')}`, options, { columns: ['v'] });
  return `${heading?.slice(2)}: ${lines.join('|')}`;
}

test.each([
  ['1|-2||\\N|NA|null', 'BIGINT: 1|-2|∅|∅|∅|∅'],
  ['95.4|TBD|unknown', 'DECIMAL(18,1): 95.4|∅|∅'],
  ['kr 40,-|kr 1.250,–|kr 9,50', 'DECIMAL(18,2): 40.00|1250.00|9.50'],
  ['1st March 2024|22nd Jan 2024', 'DATE: 2024-03-01|2024-01-22'],
  ['Mon, 25 Mar 2024|Tuesday, April 2, 2024', 'DATE: 2024-03-25|2024-04-02'],
  ['101.9|101.10|101.11', 'VARCHAR: 101.9|101.10|101.11'],
  [' 1|2 ', 'BIGINT: 1|2'],
  ['9223372036854775807|-9223372036854775808', 'BIGINT: 9223372036854775807|-9223372036854775808'],
  ['9223372036854775808|1', 'HUGEINT: 9223372036854775808|1'],
  ['1|.5|-2.25', 'DECIMAL(18,2): 1.00|0.50|-2.25'],
  ['1.234|12.500', 'DECIMAL(18,3): 1.234|12.500'],
  ['9007199254740993|7.0', 'DECIMAL(38,1): 9007199254740993.0|7.0'],
  ['59.913868|0.30000000000000004', 'DOUBLE: 59.913868|0.30000000000000004'],
  ['0.12345678901234567|1', 'DECIMAL(38,17): 0.12345678901234567|1.00000000000000000'],
  ['1.5e3|2E-2|3e2|NaN|-inf', 'DOUBLE: 1500.0|0.02|300.0|nan|-inf'],
  ['1.000000000000000056e-01', 'DOUBLE: 0.1'],
  ['1,250|980', 'BIGINT: 1250|980'],
  ['1,250.5|12,400,000|1,23,456', 'DECIMAL(18,1): 1250.5|12400000.0|123456.0'],
  ['1.234,5|1.234|0,75', 'DECIMAL(18,2): 1234.50|1234.00|0.75'],
  ['1,234|2,5', 'DECIMAL(18,3): 1.234|2.500'],
  ['1\u00a0234,5|12 000', 'DECIMAL(18,1): 1234.5|12000.0'],
  ["1'234.50|5", 'DECIMAL(18,2): 1234.50|5.00'],
  ['(1.5)|2.5-|−3|+4', 'DECIMAL(18,1): -1.5|-2.5|-3.0|4.0'],
  ['$1,250.00|-$3|($4.50)', 'DECIMAL(18,2): 1250.00|-3.00|-4.50'],
  ['1,5 €|2 €', 'DECIMAL(18,1): 1.5|2.0'],
  ['１２．５|3', 'DECIMAL(18,1): 12.5|3.0'],
  ['TRUE|false|True', 'BOOLEAN: true|false|true'],
  ['2024-02-29|2024-3-1|0001-01-01', 'DATE: 2024-02-29|2024-03-01|0001-01-01'],
  ['1/2/2024|25/12/2024', 'DATE: 2024-02-01|2024-12-25'],
  ['1/2/2024|12/25/2024 1:05 PM', 'TIMESTAMP: 2024-01-02 00:00:00|2024-12-25 13:05:00'],
  ['01.02.2024 08:30|2024/03/04 01:02:03.5', 'TIMESTAMP: 2024-02-01 08:30:00|2024-03-04 01:02:03.5'],
  ['31 Jan 2024|1-FEB-2024|March 3, 2024', 'DATE: 2024-01-31|2024-02-01|2024-03-03'],
  [
    '2024-01-01|2024-01-01T10:30|2024-01-01 9:30:01',
    'TIMESTAMP: 2024-01-01 00:00:00|2024-01-01 10:30:00|2024-01-01 09:30:01',
  ],
  ['2024-01-01T00:00:00.1234567', 'TIMESTAMP_NS: 2024-01-01 00:00:00.1234567'],
  [
    '2024-01-01T10:00:00Z|2024-01-01 10:00:00.5+02:00|2024-01-01 10:00:00 UTC',
    'TIMESTAMP WITH TIME ZONE: 2024-01-01 10:00:00+00|2024-01-01 08:00:00.5+00|2024-01-01 10:00:00+00',
  ],
  [
    '2024-01-01T10:00+01|2024-01-01 9:00-0130',
    'TIMESTAMP WITH TIME ZONE: 2024-01-01 09:00:00+00|2024-01-01 10:30:00+00',
  ],
  ['08:30:00|23:59:59.5', 'TIME: 08:30:00|23:59:59.5'],
  ['9:30|14:05:07|12:15 AM|2 pm|1:05 p.m.', 'TIME: 09:30:00|14:05:07|00:15:00|14:00:00|13:05:00'],
  ['9:30:00|136:15:00', 'INTERVAL: 09:30:00|136:15:00'],
  ['Jan 2024|February 2023', 'DATE: 2024-01-01|2023-02-01'],
  ['03/2024|11/2023', 'DATE: 2024-03-01|2023-11-01'],
  [
    '1er mai 2024|5 April 2024|7. März 2024 14:30',
    'TIMESTAMP: 2024-05-01 00:00:00|2024-04-05 00:00:00|2024-03-07 14:30:00',
  ],
  ['12%|7.5 %|-0.25%|(3%)|4-%', 'DECIMAL(18,4): 0.1200|0.0750|-0.0025|-0.0300|-0.0400'],
  ['kr 40|1 250,50 kr|-kr 3', 'DECIMAL(18,2): 40.00|1250.50|-3.00'],
  ['Rs. 1,23,456.50|Rs. 7', 'DECIMAL(18,2): 123456.50|7.00'],
  ['$ (4.50)|$ -|$ 12.00', 'DECIMAL(18,2): -4.50|∅|12.00'],
  ['5|-|—|n.a.|#N/A|?|..', 'BIGINT: 5|∅|∅|∅|∅|∅|∅'],
  ['5.|12.', 'BIGINT: 5|12'],
  ['5.|0.25|1.e2', 'DOUBLE: 5.0|0.25|100.0'],
  ['R 5,00|R 1 250,50|-R 3', 'DECIMAL(18,2): 5.00|1250.50|-3.00'],
  ['%12,5|-%3|%-4|7%', 'DECIMAL(18,3): 0.125|-0.030|-0.040|0.070'],
  ['1.0D+03|-.25d-01|7', 'DOUBLE: 1000.0|-0.025|7.0'],
  ['00012.50|-0112.25|12345.00', 'DECIMAL(18,2): 12.50|-112.25|12345.00'],
  ['00012,50|00000,05', 'DECIMAL(18,2): 12.50|0.05'],
  ['4.5|3.10|12.99', 'DECIMAL(18,2): 4.50|3.10|12.99'],
  ['104.5|104.50|104.05', 'DECIMAL(18,2): 104.50|104.50|104.05'],
])('%s is %s', async (values, expected) => expect(await column(values)).toBe(expected));

test.each([
  ...['007|7', '12E3|45E1', '0x1F', '1_000', 'NO|F', 'NA|DE', 'NA|NA', 'Nan|Inf', '+4712345678|5', '+47|+1', '(1)|(2)'],
  ...['1.10.12', '10.100.200.123', '123 456 789', '1.5|2,5', '$1|€2', '5%|$5', 'x|#DIV/0!', '1e+999|1.5', '1|true'],
  ...[
    '1'.repeat(39),
    '1.5e3|9007199254740993',
    '2023-02-29',
    '003.1|250.0',
    '0101.21|8471.30',
    '00012|00012.50',
    'R 12|R 7',
    '4 DR|2 DR',
    '1.|1.1|1.9|1.10',
    '2024.1.0|2024.1.1',
    '2024-01-01|1234-56-78',
    '3:1',
    '<5|>5',
    '12/2024|13/2024',
    '30. Februar 2024',
    '1.9|1.10',
    'CAD12',
    '-|?',
    '10.11.12',
    '10-11-12',
  ],
  ...['2024-01-01 10:00:00|2024-01-01 10:00:00Z', '2024-01-01T10:00:00.123456789Z', '1.2.3|1.2.2024'],
])('%s stays text', async (values) => expect(await column(values)).toBe(`VARCHAR: ${values}`));

describe('an ambiguous column', () => {
  test.each([
    ['03/04/2024|05/06/2024', ',', /line 2: in column 'v', "03\/04\/2024".*dateformat => '%d\/%m\/%Y'/],
    ['03-04-2024 10:00', ',', /timestampformat => '%d-%m-%Y %H:%M'/],
    ['3/25/24', ',', /two digits.*'%m\/%d\/%y'/],
    ['25/03/2024|03/25/2024', ',', /line 3.*another order/],
    ['5|1.234', ';', /line 3: in column 'v', "1.234".*decimal_separator/],
    ['4.5|4.50|3.25', ',', /4.5 and 4.50.*types => \{'v': 'DECIMAL/],
    ['12%|0.5', ',', /line 2.*percent sign.*'DOUBLE'/],
    ['9:30|36:15', ',', /line 3.*'INTERVAL'/],
    ['25.11.24|01.02.24', ',', /two digits.*'%d.%m.%y'/],
    ['2024-01-01|0000-00-00', ',', /line 3.*"0000-00-00" is a date that does not exist.*nullstr/],
    ['31.02.2024|25.03.2024', ',', /line 2.*"31.02.2024" is a date that does not exist/],
    ['100 CR|20 DR', ',', /line 3.*makes DR negative.*'DECIMAL/],
    ['Mar-24', ',', /two digits.*'%b-%y'/],
    ['1,234', '\t', /decimal_separator/],
    ['1,234|1.234', ',', /decimal_separator/],
  ])('is refused: %s', (values, delimiter, message) => expect(column(values, {}, delimiter)).rejects.toThrow(message));

  test('does not stop a query that leaves it out', async () => {
    expect(await read('id,day\n1,03/04/2024\n', {}, { columns: ['id'] })).toEqual(['id BIGINT', '1']);
  });

  test('is settled by other columns and files', async () => {
    expect(await read('a;b;c;d\n03/04/2024;25/04/2024;1.234;1.000,5\n', {}, { columns: ['a', 'c'] })).toEqual([
      'a DATE|c BIGINT',
      '2024-04-03|1234',
    ]);
    expect(await read(['n,d\n1,03/04/2024\n', 'n,d\n2,03/25/2024\n'])).toEqual([
      'n BIGINT|d DATE',
      '1|2024-03-04',
      '2|2024-03-25',
    ]);
  });
});

test.each<[string, object, string]>([
  ['03/04/2024', { dateformat: '%m/%d/%Y' }, 'DATE: 2024-03-04'],
  ['03/04/2024 10:00', { dateformat: '%d/%m/%Y' }, 'TIMESTAMP: 2024-04-03 10:00:00'],
  ['12%|0.5', { types: { v: 'double' } }, 'DOUBLE: 0.12|0.5'],
  ['9:30|36:15', { types: { v: 'interval' } }, 'INTERVAL: 09:30:00|36:15:00'],
  ['25.11.24|01.02.24', { dateformat: '%d.%m.%y' }, 'DATE: 2024-11-25|2024-02-01'],
  ['2024-01-01|0000-00-00', { nullstr: ['', '0000-00-00'] }, 'DATE: 2024-01-01|∅'],
  ['1,100.50 CR|$20 Dr|3', { types: { v: 'decimal(9,2)' } }, 'DECIMAL(9,2): 1100.50|-20.00|3.00'],
  ['Mar-24', { dateformat: '%b-%y' }, 'DATE: 2024-03-01'],
  ['3/25/24', { dateformat: '%m/%d/%y' }, 'DATE: 2024-03-25'],
  ['20240301', { dateformat: '%Y%m%d' }, 'DATE: 2024-03-01'],
  ['20240301|5', { dateformat: '%Y%m%d' }, 'BIGINT: 20240301|5'],
  ['1.234', { decimal_separator: ',' }, 'BIGINT: 1234'],
  ['1,234', { decimal_separator: ',' }, 'DECIMAL(18,3): 1.234'],
  ['1.234.567', { thousands: '.' }, 'BIGINT: 1234567'],
  ['1|-|\\N', { nullstr: ['-', '\\N'] }, 'BIGINT: 1|∅|∅'],
  ['x||-', { nullstr: '-' }, 'VARCHAR: x||∅'],
  ['1.50|03/04/2024', { all_varchar: true }, 'VARCHAR: 1.50|03/04/2024'],
  ['007|7.0|1e2|NA', { types: { V: 'int' } }, 'INTEGER: 7|7|100|∅'],
  ['1,5', { types: ['int', 'numeric(4, 2)'] }, 'DECIMAL(4,2): 1.50'],
  ['0.1', { types: { v: 'float' } }, 'FLOAT: 0.1'],
  ['yes|0', { types: { v: 'boolean' } }, 'BOOLEAN: true|false'],
  ['25/03/2024|2024-01-01 00:00:00', { types: { v: 'date' } }, 'DATE: 2024-03-25|2024-01-01'],
])('%s with %j is %s', async (values, options, expected) => expect(await column(values, options)).toBe(expected));

test.each([
  ['1|1.5', 'INTEGER', 'line 3: "1.5"'],
  ['1|x', 'BIGINT', 'line 3: "x"'],
  ['300', 'TINYINT', '"300"'],
  ['15e-1', 'INTEGER', '"15e-1"'],
  ['1.25|1.255', 'DECIMAL(9,2)', 'line 3: "1.255"'],
  ['9007199254740993', 'DOUBLE', '"9007199254740993"'],
  ['16777217', 'FLOAT', '"16777217"'],
  ['2024-01-01 10:00:00', 'DATE', '"2024-01-01 10:00:00"'],
  ['2024-01-01 10:00:00.5', 'TIMESTAMP_S', '"2024-01-01 10:00:00.5"'],
  ['2024-01-01 10:00:00+02', 'TIMESTAMP', '"2024-01-01 10:00:00+02"'],
])('%s does not fit %s', async (values, type, message) => {
  await expect(column(values, { types: { v: type } })).rejects.toThrow(
    `${message} in column 'v' does not fit the type ${type}`,
  );
});

test.each<[object, RegExp]>([
  [{ types: { v: 'INT) FROM x --' } }, /is not a type/],
  [{ types: { v: 'DECIMAL(99,2)' } }, /is not a type/],
  [{ types: { v: 'MAP(VARCHAR)' } }, /is not a type/],
  [{ types: { v: 'STRUCT(a INT' } }, /is not a type/],
  [{ types: { w: 'INT' } }, /column 'w'/],
  [{ types: { v: 'INT[]' } }, /cannot be a list/],
  [{ dateformat: '%Y-%Q' }, /cannot hold %Q/],
  [{ columns: { n: 'INT', 2024: 'INT' } }, /names that are numbers/],
  [{ delim: '' }, /option delim/],
  [{ delim: ',', sep: ';' }, /only one of/],
  [{ skip: -1 }, /option skip/],
  [{ header: 'maybe' }, /option header/],
  [{ encoding: 'klingon' }, /option encoding/],
])('refuses %j', (options, message) => expect(column('1', options)).rejects.toThrow(message));

test('a day that does not exist fails its format', async () => {
  await expect(column('31/02/2024', { dateformat: '%d/%m/%Y' })).rejects.toThrow('line 2: "31/02/2024"');
});

test("a formula's error among numbers is refused, unless it is named as NULL", async () => {
  await expect(column('9|#DIV/0!|10')).rejects.toThrow("nullstr => ['', '#DIV/0!']");
  expect(await column('9|#DIV/0!|10', { nullstr: ['', '#DIV/0!'] })).toBe('BIGINT: 9|∅|10');
});

test('a limit among numbers is refused, until each is named as NULL', async () => {
  await expect(column('9|<1|>50')).rejects.toThrow(/line 3.*"<1" is a limit.*nullstr => \['', '<1'\]/);
  await expect(column('9|<1|>50', { nullstr: ['', '<1'] })).rejects.toThrow("nullstr => ['', '<1', '>50']");
  expect(await column('9|<1|>50', { nullstr: ['', '<1', '>50'] })).toBe('BIGINT: 9|∅|∅');
});

test.each(['de', 'de-AT', 'fr', 'es', 'it', 'pt', 'nl', 'sv', 'da', 'nb'])(
  'reads months as Intl spells them in %s',
  async (locale) => {
    const days = Array.from({ length: 12 }, (_, month) => new Date(Date.UTC(2024, month, 15)));
    for (const [day, month] of [
      ['numeric', 'long'],
      ['numeric', 'short'],
      [undefined, 'long'],
    ] as const) {
      const { format } = new Intl.DateTimeFormat(locale, { day, month, year: 'numeric', timeZone: 'UTC' });
      const expected = days.map((date) => `${date.toISOString().slice(0, 8)}${day ? '15' : '01'}`);
      expect(await column(days.map(format).join('|'))).toBe(`DATE: ${expected.join('|')}`);
    }
  },
);
