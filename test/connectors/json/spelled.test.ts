import { describe, expect, test } from 'vitest';
import { useReader } from '../text/reading.ts';

const { read } = useReader('json');
const file = (...values: unknown[]) => values.map((v) => `${JSON.stringify({ v })}\n`).join('');

describe('strings in JSON', () => {
  test.each([
    [[9, '10', 100], 'BIGINT|9|10|100'],
    [[1.5, '10', 'N/A', ''], 'DECIMAL(18,1)|1.5|10.0|∅|∅'],
    [[9, '-', 100], 'BIGINT|9|∅|100'],
    [[1e-7, '2.5'], 'DOUBLE|1e-07|2.5'],
    [[7, '1,200'], 'BIGINT|7|1200'],
    [['19.99', '5.00'], 'DECIMAL(18,2)|19.99|5.00'],
    [['kr 40', 'kr 5'], 'BIGINT|40|5'],
    [['12%', '5%'], 'DECIMAL(18,2)|0.12|0.05'],
    [['9:30', '14:05'], 'TIME|09:30:00|14:05:00'],
    [['25/03/2024', '01/04/2024'], 'DATE|2024-03-25|2024-04-01'],
    [
      ['2024-03-25T10:00:00+02:00', '2024-03-25T09:00:00Z'],
      'TIMESTAMP WITH TIME ZONE|2024-03-25 08:00:00+00|2024-03-25 09:00:00+00',
    ],
    [['2024-03-25T14:30', '2024-03-25T09:00:05'], 'TIMESTAMP|2024-03-25 14:30:00|2024-03-25 09:00:05'],
    [['2024-03-25T14:30:00'], 'TIMESTAMP|2024-03-25 14:30:00'],
    [['2024-03-25', ''], 'DATE|2024-03-25|∅'],
    [[[1, '2'], ['30']], 'BIGINT[]|[1, 2]|[30]'],
    [[{ a: 1 }, { a: '2.5' }, null], `STRUCT("a" DECIMAL(18,1))|{'a': 1.0}|{'a': 2.5}|∅`],
  ])('%j are converted', async (values, expected) => {
    expect((await read(file(...values))).join('|')).toBe(`v ${expected}`);
  });

  test.each([
    [['10115', '80331']],
    [[7, '007']],
    [[1.5, '2,5']],
    [[1, true, '2']],
    [['$5', '¥5']],
    [['1.9', '1.10']],
    [['2.7', '3.10']],
    [['true', 'false']],
    [['N/A', '']],
    [['2024-03-25T14:30:00Z']],
  ])('%j stay text', async (values) => {
    expect(await read(file(...values))).toEqual(['v VARCHAR', ...values.map(String)]);
  });

  test('a limit among numbers is refused', async () => {
    await expect(read(file(4, '<1'))).rejects.toThrow(
      /"<1" is a limit among numbers. Mend the file, or read it as text/,
    );
  });

  test('stay text below ten levels', async () => {
    const [open, close] = ['['.repeat(22), ']'.repeat(22)];
    expect(await read(`{"v":${open}"1.50"${close}}`)).toEqual([`v VARCHAR${'[]'.repeat(22)}`, `${open}1.50${close}`]);
  });

  test.each(['0000-00-00', '2024-02-30', '2024-04-31 10:00:00'])(
    '%s among dates is named, with advice',
    async (day) => {
      const text = file('2024-01-02', day);
      await expect(read(text)).rejects.toThrow(/line 2: .*does not exist.*types => /);
      expect(await read(text, { types: { v: 'VARCHAR' } })).toEqual(['v VARCHAR', '2024-01-02', day]);
    },
  );

  test('one convention explains all files, and a doubt names the file that raises it', async () => {
    expect(await read([file('01/04/2024'), file('03/25/2024')])).toEqual(['v DATE', '2024-01-04', '2024-03-25']);
    expect(await read([file('$5'), file('¥5')])).toEqual(['v VARCHAR', '$5', '¥5']);
    const open = [file(null), file(null, '01/04/2024')];
    await expect(read(open)).rejects.toThrow(/part1.json', line 2: in column 'v'.* dateformat => '%d\/%m\/%Y'/);
    expect(await read(open, { dateformat: '%d/%m/%Y' })).toEqual(['v DATE', '∅', '∅', '2024-04-01']);
    expect(await read(open, { types: { v: 'VARCHAR' } })).toEqual(['v VARCHAR', '∅', '∅', '01/04/2024']);
  });
});
