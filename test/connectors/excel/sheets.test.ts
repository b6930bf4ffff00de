import { describe, expect, it } from 'vitest';
import { useHarness } from '../harness.ts';
import { lines, workbook } from './workbooks.ts';

const harness = useHarness();

describe('several sheets as one table', () => {
  const book = workbook({
    Jan: [['Sales in January'], [], ['item', 'qty'], ['tea', 4], ['rice', 7]],
    Feb: [
      ['qty', 'item', 'note'],
      [1.5, 'oil', 'new'],
    ],
    Empty: [],
  });
  const read = async (sheet) => (await lines(harness, book, { sheet })).join('/');

  it('matches columns by name', async () => {
    expect(await read('*')).toBe(
      'item VARCHAR|qty DOUBLE|note VARCHAR|sheet VARCHAR/tea|4|NULL|Jan/rice|7|NULL|Jan/oil|1.5|new|Feb',
    );
    expect(await read(['feb', 1])).toBe(
      'qty DOUBLE|item VARCHAR|note VARCHAR|sheet VARCHAR/1.5|oil|new|Feb/4|tea|NULL|Jan/7|rice|NULL|Jan',
    );
  });

  it('names a sheet that is missing', async () => {
    await expect(read(['Jan', 'Mar'])).rejects.toThrow(/Mar/);
  });
});

describe('nullstr', () => {
  it('makes its texts NULL in any column', async () => {
    const book = workbook([
      ['item', 'qty'],
      ['tea', 'tbd'],
      ['tbd', 7],
      ['oil', -999],
    ]);
    expect(await lines(harness, book, { nullstr: ['tbd', '-999'] })).toEqual([
      'item VARCHAR|qty BIGINT',
      'tea|NULL',
      'NULL|7',
      'oil|NULL',
    ]);
  });
});

describe('merged cells', () => {
  const book = workbook(
    [
      ['order', 'item', 'freight'],
      ['A-1', 'tea', 30],
      [null, 'rice', null],
      ['A-2', 'oil', 12],
    ],
    { merges: ['A2:A3', 'C2:C3'] },
  );
  const read = async (options) => (await lines(harness, book, options)).slice(1);

  it('repeat a label, and count an amount once', async () => {
    expect(await read({})).toEqual(['A-1|tea|30', 'A-1|rice|NULL', 'A-2|oil|12']);
  });

  it('repeat in the columns that are named', async () => {
    expect(await read({ fill_merged: ['freight'] })).toEqual(['A-1|tea|30', 'NULL|rice|30', 'A-2|oil|12']);
  });
});
