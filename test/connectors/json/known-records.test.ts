import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { connect } from '../../../coordinator/index.ts';

const folder = mkdtempSync(join(tmpdir(), 'known-records-'));
const db = await connect({ threads: 1, workingDirectory: folder });
afterAll(() => db.close().then(() => rmSync(folder, { recursive: true })));

const COUNT = 3000;
const usual = (id: number) => ({
  id,
  price: id / 4,
  ratio: id / 7,
  day: `2024-03-${10 + (id % 20)}`,
  name: `a "${id}"`,
  inner: { on: id % 2 === 0, shares: Array.from({ length: id % 60 }, (_, at) => (at + 1) / 1000) },
  last: 1,
});

const LAYOUTS: Record<string, (records: object[]) => string> = {
  lines: (records) => records.map((record) => JSON.stringify(record)).join('\n'),
  'lines with CRLF': (records) => records.map((record) => `${JSON.stringify(record)}\r\n`).join(''),
  array: (records) => JSON.stringify(records),
  'indented array': (records) => JSON.stringify(records, null, 2),
};

let files = 0;
async function read(text: string) {
  const name = `${files++}.json`;
  writeFileSync(join(folder, name), text.replace(/"raw (.*?)"/g, '$1'));
  const columns = await db.rows(`DESCRIBE FROM '${name}'`);
  const [rows] = await db.rows(`SELECT count(*) AS count, sum(hash(COLUMNS(*))) FROM '${name}'`);
  return { types: Object.fromEntries(columns.map((one) => [one.column_name, one.column_type])), rows };
}

// The first records are parsed in full, so they show what a late record must do as well.
describe.each(Object.keys(LAYOUTS))('as %s', (layout) => {
  test.each([
    { id: 1.5 },
    { id: 'raw 12345678901234567890' },
    { price: 0.125 },
    { ratio: 'raw 0.10000000000000002' },
    { ratio: 'raw 1.1000000000000003' },
    { ratio: 'raw 9.0000000000000001' },
    { day: '2024-03-10 12:00:00' },
    { day: 'soon' },
    { inner: { on: 'yes', shares: [] } },
    { inner: { on: true, shares: [0.001, 0.00001] } },
    { last: 'text' },
    { more: 1 },
  ])('%j counts late in a file as it does early', async (change) => {
    const withChangeAt = (position: number) => {
      const records: object[] = Array.from({ length: COUNT }, (_, id) => usual(id));
      return read(LAYOUTS[layout](records.toSpliced(position, 0, { ...usual(59), ...change })));
    };
    const late = await withChangeAt(COUNT - 500);
    expect(late).toEqual(await withChangeAt(3));
    expect(late.rows.count).toBe(BigInt(COUNT + 1));
  });

  test('a late fault is named by its line', async () => {
    const text = LAYOUTS[layout](Array.from({ length: COUNT }, (_, id) => ({ id: id === 2500 ? 'raw 01' : id })));
    const line = text.slice(0, text.indexOf('raw')).split('\n').length;
    await expect(read(text)).rejects.toThrow(new RegExp(`line ${line}\\b`));
  });
});
