import { expect, test } from 'vitest';
import { useReader } from '../text/reading.ts';

const { read } = useReader('csv');
const { read: readXml } = useReader('xml');
const file = (values: readonly string[]) => `id;v\n${values.map((value, id) => `${id};${value}\n`).join('')}`;
const column = async (values: readonly string[], options = {}) =>
  (await read(file(values), options)).map((row) => row.replace(/^.*?(\||, )/, ''));

const DAYS = [
  '25. 3. 2024',
  '2024. 03. 25.',
  '2024年3月25日',
  '2024년 3월 25일',
  '2024-Mar-25',
  '25MAR2024',
  '25 MARCH 2024',
  'Mar. 25, 2024',
  'March 25th, 2024',
  'Mon Mar 25 2024',
  'Mon 25/03/2024',
  'Montag, 25. März 2024',
  'lundi 25 mars 2024',
];
const MOMENTS = [
  '25MAR2024:14:30:00',
  '"3/25/2024, 2:30:00\u202fPM"',
  '25/03/2024, 14:30:00',
  'Mon Mar 25 14:30:00 2024',
  'Mar 25 2024  2:30PM',
  '2024:03:25 14:30:00',
  '25.3.2024 14.30.00',
  '2024-03-25-14.30.00.000000',
  '25-MAR-2024 02.30.00.000000000 PM',
  'March 25, 2024 at 2:30 PM',
  '25/03/2024 2:30:00 p. m.',
  '20240325T143000',
  '25.03.2024 14:30 Uhr',
];
const INSTANTS = [
  '2024-03-25 10:30:00 -0400',
  '25/Mar/2024:15:30:00 +0100',
  'Mon, 25 Mar 2024 14:30:00 GMT',
  'Mon Mar 25 15:30:00 2024 +0100',
  'Mon Mar 25 14:30:00 +0000 2024',
  '2024/03/25 3:30:00 PM GMT+1',
  '2024/03/25 8:00:00 PM GMT+5:30',
  '3/25/2024 3:30:00.000 PM +01:00',
  '2024-03-25 14:30:00 +0000 UTC',
];

test.each([
  ...DAYS.map((text) => [text, '2024-03-25']),
  ...MOMENTS.map((text) => [text, '2024-03-25 14:30:00']),
  ...INSTANTS.map((text) => [text, '2024-03-25 14:30:00+00']),
  ['2024-03-05 10:00:00,023', '2024-03-05 10:00:00.023'],
  ['31.12.9999', '9999-12-31'],
  ['9999-12-31-23.59.59.999999', '9999-12-31 23:59:59.999999'],
  ['31.03.2024 24:00', '2024-04-01 00:00:00'],
  ['9:00:01,25', '09:00:01.25'],
  ['1:23.456', '00:01:23.456'],
  ['1 days 02:00:00', '1 day 02:00:00'],
  ['–5,2', '-5.2'],
  ['-,25', '-0.25'],
  ['1 234,5 Ft', '1234.5'],
])('reads %s as %s, beside marks for none', async (text, value) => {
  expect((await column([text, '***', '#NV', '[NULL]'])).slice(1)).toEqual([value, '∅', '∅', '∅']);
});

test.each([
  '31 Apr 2024',
  '30. Februar 2024',
  '25/03/2024 9:00-10:00',
  '25/03/2024 13:00 PM',
  '10.12.2019 - 12.10',
  'GEN-2001',
  'Room 12 2024',
])('%s stays text', async (text) => {
  expect(await column([text])).toEqual(['v VARCHAR', text]);
});

// Intl is the judge. Most of these rows are passed over by a pattern.
test.each<[string, Intl.DateTimeFormatOptions]>([
  ['en-US', { dateStyle: 'long', timeStyle: 'medium' }],
  ['en-US', { dateStyle: 'full', timeStyle: 'long' }],
  ['en-GB', { dateStyle: 'medium', timeStyle: 'medium' }],
  ['de', { day: 'numeric', month: 'long', year: 'numeric', weekday: 'long' }],
  [
    'es-MX',
    { day: 'numeric', month: 'numeric', year: 'numeric', hour: 'numeric', minute: '2-digit', second: '2-digit' },
  ],
  ['hu', { dateStyle: 'short', timeStyle: 'medium' }],
])('reads two years of moments as Intl spells them in %s with %j', async (locale, style) => {
  const format = new Intl.DateTimeFormat(locale, { ...style, timeZone: 'UTC' });
  const moments = Array.from({ length: 800 }, (_, at) => new Date(Date.UTC(2023, 0, 1) + at * 82_861_000));
  const values = (await column(moments.map((moment) => format.format(moment)))).slice(1);
  const expected = moments.map((moment) =>
    moment
      .toISOString()
      .replace('T', ' ')
      .slice(0, style.weekday ? 10 : 19),
  );
  expect(values.map((value) => value.replace('+00', ''))).toEqual(expected);
});

test('the advice for an open order settles dates whose time has words', async () => {
  const values = ['03/04/2024 2:30:00 p. m.'];
  await expect(column(values)).rejects.toThrow("Pass dateformat => '%d/%m/%Y' or");
  expect(await column(values, { dateformat: '%d/%m/%Y' })).toEqual(['v TIMESTAMP', '2024-04-03 14:30:00']);
});

test("a column's values in one file settle its thousands in another", async () => {
  expect((await read(['k;v\n1;1.234\n', 'k;v\n2;2,5\n'])).slice(1)).toEqual(['1|1234.0', '2|2.5']);
});

test('XML has a decimal point', async () => {
  expect(await readXml('<r><i lat="52.520"/><i lat="48.137"/></r>')).toEqual(['lat DECIMAL(18,3)', '52.520', '48.137']);
});
