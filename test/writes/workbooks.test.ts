import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { openWriteId } from '../../connectors/storage/write-ids.ts';
import { connect } from '../../coordinator/library.ts';
import { runPython } from '../connectors/inputs/support.ts';

const folder = mkdtempSync(join(tmpdir(), 'springbok-workbooks-'));
const db = await connect({ memory: '512MB', settings: { timezone: 'Asia/Kolkata' } });
afterAll(async () => {
  await db.close();
  rmSync(folder, { recursive: true });
});

const copy = (query: string, name: string, options = 'HEADER') =>
  db.rows(`COPY (${query}) TO '${folder}/${name}' (${options})`);

/** Each sheet's name and rows as openpyxl reads them, with Python's spelling of each value. */
async function sheetsOf(name: string): Promise<Record<string, string[][]>> {
  const script = `import json, openpyxl
print(json.dumps({sheet.title: [[repr(value) for value in row] for row in sheet.values] for sheet in openpyxl.load_workbook('${name}')}))`;
  return JSON.parse(await runPython(script, folder));
}

test('named sheets are added one by one, with timestamps as real dates', async () => {
  const cells = {
    '12.5': '12.5',
    "'007'": "'007'",
    NULL: 'None',
    "DATE '2026-03-01'": 'datetime.datetime(2026, 3, 1, 0, 0)',
    "TIMESTAMP '2026-03-01 12:30:05.123456'": 'datetime.datetime(2026, 3, 1, 12, 30, 5, 123000)',
    "TIMESTAMP_NS '2026-03-01 12:30:05.500000001'": 'datetime.datetime(2026, 3, 1, 12, 30, 5, 500000)',
    "TIMESTAMPTZ '2026-03-01 23:00:00+00'": 'datetime.datetime(2026, 3, 2, 4, 30)',
  };
  await copy(`SELECT ${Object.keys(cells)}`, 'report.xlsx', `SHEET 'R&D <"é">'`);
  await copy('SELECT 1 AS a LIMIT 0', 'report.xlsx', "SHEET 'Sheet3', APPEND");
  await copy('FROM range(70000) t(i) ORDER BY i DESC', 'report.xlsx', 'APPEND');
  await copy(
    `SELECT count(*) n FROM read_excel('${folder}/report.xlsx', sheet => 'Sheet4')`,
    'report.xlsx',
    "SHEET 'n', APPEND",
  );
  const sheets = await sheetsOf('report.xlsx');
  expect(Object.keys(sheets)).toEqual(['R&D <"é">', 'Sheet3', 'Sheet4', 'n']);
  expect(sheets['R&D <"é">'][1]).toEqual(Object.values(cells));
  expect([sheets.Sheet3, sheets.Sheet4[1], sheets.n[1]]).toEqual([[["'a'"]], ['69999'], ['70000']]);
});

test('statements that append at once lose no sheet, even after one was killed', async () => {
  const killed = openWriteId();
  killed.end();
  writeFileSync(join(folder, '.race.xlsx.lock'), killed.id);
  await Promise.all([...'abcd'].map((name) => copy('SELECT 1', 'race.xlsx', `SHEET '${name}', APPEND`)));
  expect(Object.keys(await sheetsOf('race.xlsx')).sort()).toEqual([...'abcd']);
  expect(readdirSync(folder).filter((name) => name.startsWith('.'))).toEqual([]);
});

test.each([
  ['SELECT 2', "SHEET 'b'", 'already exists'],
  ['SELECT 2', "SHEET 'A', APPEND", "already has a sheet named 'A'"],
  ['SELECT 2', "SHEET 'a/b', APPEND", "A sheet's name has"],
  ['SELECT 2', `SHEET '${'x'.repeat(32)}', OVERWRITE`, "A sheet's name has"],
  ['SELECT 2', 'PARTITION_BY (a)', 'has no option PARTITION_BY'],
  ["SELECT error('late')", 'APPEND', 'late'],
  ["SELECT repeat('x', 40000)", 'OVERWRITE', '32,767 characters'],
])('%s with (%s) leaves the workbook as it was', async (query, options, message) => {
  await copy('SELECT 1', 'kept.xlsx', "SHEET 'a', OVERWRITE");
  const before = readFileSync(join(folder, 'kept.xlsx'));
  await expect(copy(query, 'kept.xlsx', options)).rejects.toThrow(message);
  expect(readFileSync(join(folder, 'kept.xlsx')).equals(before)).toBe(true);
});

test('a workbook that another program has saved, or a damaged one, is not added to', async () => {
  await copy('SELECT 1', 'theirs.xlsx');
  writeFileSync(join(folder, 'cut.xlsx'), readFileSync(join(folder, 'theirs.xlsx')).fill(0, 100, 110));
  await runPython("import openpyxl; openpyxl.load_workbook('theirs.xlsx').save('theirs.xlsx')", folder);
  await expect(copy('SELECT 2', 'theirs.xlsx', 'APPEND')).rejects.toThrow('only to a workbook that Springbok wrote');
  await expect(copy('SELECT 2', 'cut.xlsx', 'APPEND')).rejects.toThrow('cut off or damaged');
});
