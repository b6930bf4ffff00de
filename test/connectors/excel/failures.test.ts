import { readFileSync, rmSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { format } from '../../../connectors/formats/excel/index.ts';
import { storageFor } from '../../../connectors/storage/index.ts';
import { useHarness } from '../harness.ts';
import { fixture, lines, ods, SHEET_PART, textCell, workbook, xlsxParts, zip } from './workbooks.ts';

const harness = useHarness();
const parts = xlsxParts([textCell('v'), '<c><v>1</v></c>']);
const stat = async (path) => (await storageFor(path)).stat(path, harness.context);

describe('files that cannot be read', () => {
  it('names a password', async () => {
    await expect(lines(harness, fixture('protected.xlsx'))).rejects.toThrow(/protected\.xlsx.*password/);
  });

  it.each([
    ['text', Buffer.from('a,b\n1,2\n'), /read_csv/],
    ['a web page', Buffer.from('<html><table></table></html>'), /HTML/],
    ['another zip file', zip({ 'a.txt': 'a' }), /another kind of zip/],
    ['a cut-off sheet', zip({ ...parts, [SHEET_PART]: parts[SHEET_PART].slice(0, -30) }), /cut off/],
    ['a lost shared string', zip(xlsxParts(['<c t="s"><v>7</v></c>'])), /sheet 'Data' cannot be parsed/],
    ['a part larger than it declares', zip(parts, { [SHEET_PART]: 10 }), /too many bytes/],
  ])('refuses %s', async (_, bytes, cause) => {
    const error = await lines(harness, bytes).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'BAD_DATA', message: expect.stringMatching(/book\d+\.xlsx' is damaged/) });
    expect(error.message).toMatch(cause);
  });

  it('notices a changed digit', async () => {
    const bytes = workbook([['v'], [123_456]]);
    bytes.write('9', bytes.indexOf('123456'));
    await expect(lines(harness, bytes)).rejects.toThrow(/checksum/);
  });

  it.each(['xlsx', 'xls'])('refuses a cut-off %s file', async (bookType) => {
    const bytes = workbook([['v'], ...Array.from({ length: 2000 }, (_, row) => [row])], { bookType });
    for (const share of [0.01, 0.3, 0.6, 0.9]) {
      await expect(lines(harness, bytes.subarray(0, share * bytes.length))).rejects.toThrow(/is damaged/);
    }
  });

  it('refuses a cut-off ods file', async () => {
    await expect(lines(harness, readFileSync(fixture('libreoffice.ods')).subarray(0, -40))).rejects.toThrow(/damaged/);
  });
});

describe('limits', () => {
  const repeated = `<table:table-row table:number-rows-repeated="1000000">
    <table:table-cell table:number-columns-repeated="1000" office:value-type="float" office:value="1"/></table:table-row>`;
  const farCells = Array.from({ length: 4000 }, (_, row) => `<c r="XFD${row + 1}"><v>1</v></c>`);

  it.each([
    ['its declared size', zip(parts, { [SHEET_PART]: 600e6 })],
    ['repeated cells', ods(repeated)],
    ['cells far apart', zip(xlsxParts(farCells))],
  ])('refuses a workbook by %s', async (_, bytes) => {
    await expect(lines(harness, bytes)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
  });

  it.each(['A1:XFD1048576', 'A1:A1'])('ignores the declared dimension %s', async (dimension) => {
    const rows = [textCell('v'), '<row r="1048576"><c r="A1048576"><v>1</v></c></row>'];
    expect(await lines(harness, zip(xlsxParts(rows, dimension)))).toEqual(['v BIGINT', '1']);
  });
});

describe('the parser thread', () => {
  it('stops on cancellation, running or waiting, and serves the next query', async () => {
    const file = await stat(harness.write('long.xlsx', zip(xlsxParts(Array(200_000).fill('<c><v>1</v></c>')))));
    const controller = new AbortController();
    const context = { ...harness.context, signal: controller.signal };
    const inspections = [1, 2, 3].map(() => format.inspect(file, {}, context).catch((error) => error.code));
    setTimeout(() => controller.abort(), 20);
    expect(await Promise.all(inspections)).toEqual(['CANCELLED', 'CANCELLED', 'CANCELLED']);
    expect(await lines(harness, zip(parts))).toEqual(['v BIGINT', '1']);
  });

  it('parses a version of a file once', async () => {
    const fetch = vi.spyOn(harness.context.cache, 'fetch');
    const path = harness.write('once.xlsx', workbook([['v'], [1]]));
    expect(await lines(harness, path)).toEqual(['v BIGINT', '1']);
    expect(fetch).toHaveBeenCalledTimes(1);
    rmSync(path);
    harness.write('once.xlsx', workbook([['v'], [22]]));
    expect(await lines(harness, path)).toEqual(['v BIGINT', '22']);
  });
});
