import { deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import type { StoredFormat } from '../../../connectors/tables/declared/declared-table.ts';
import { useHarness } from '../harness.ts';
import { tablesOn } from './support.ts';

const harness = useHarness();
const { path, declare, resolve, texts, parquet } = tablesOn(harness);
const TEXT = {
  name: 'text',
  fieldDelimiter: ',',
  collectionDelimiter: '|',
  mapKeyDelimiter: ':',
  nullText: '\\N',
  headerLines: 0,
} as const;
const CSV = { name: 'csv', fieldDelimiter: ',', quote: '"', escape: '\\', headerLines: 0 } as const;
const PAIR = { s: 'VARCHAR', n: 'INTEGER' };
let count = 0;

function read(content: string | Uint8Array, types: Record<string, string>, format: StoredFormat = TEXT, name = 'f') {
  const folder = `t${count++}`;
  harness.write(`${folder}/${name}`, content);
  return texts(declare(folder, types, { format }));
}

describe("Hive's delimited text", () => {
  it('has columns by position, and a row for every line', async () => {
    expect(await read('\ufeff"a",1,extra\r\n\\N,\\N\r,\n\nshort', PAIR)).toEqual([
      ['"a"', '1'],
      [null, null],
      ['', null],
      ['', null],
      ['short', null],
    ]);
  });

  it('has escapes, header lines and its own NULL', async () => {
    const format = { ...TEXT, escape: '\\', headerLines: 2, nullText: '-' };
    expect(await read('s,n\n--\na\\,b\\\\\\nc,1\n\\-,-\n', PAIR, format)).toEqual([
      ['a,b\\\nc', '1'],
      ['-', null],
    ]);
  });

  it.each([
    ['||', Buffer.from('é|||1')],
    ['þ', Buffer.from('é|þ1')],
    ['þ', Buffer.concat([Buffer.from('é|'), Buffer.from('þ1', 'latin1')])],
  ])('has the delimiter %s', async (fieldDelimiter, line) => {
    const types = { s: 'VARCHAR', rest: 'VARCHAR' };
    expect(await read(line, types, { ...TEXT, fieldDelimiter })).toEqual([
      fieldDelimiter === '||' ? ['é', '|1'] : ['é|', '1'],
    ]);
  });

  it('has nested collections', async () => {
    const types = { l: 'INTEGER[]', m: 'MAP(INTEGER, VARCHAR[])', s: 'STRUCT(a VARCHAR, b DATE[], c INTEGER)' };
    const lines = '1|\\N|3,1:a\x04b|2|1:again,x\\|y|2024-03-01:2024-03-02\n,,\\N\n';
    expect(await read(lines, types, { ...TEXT, escape: '\\' })).toEqual([
      ['[1, NULL, 3]', '{1=[a, b], 2=NULL}', "{'a': x|y, 'b': [2024-03-01, 2024-03-02], 'c': NULL}"],
      ['[]', '{}', null],
    ]);
  });

  it('has values as Java prints them', async () => {
    const types = { f: 'FLOAT', d: 'DOUBLE', b: 'BOOLEAN', x: 'BLOB', t: 'TIMESTAMP' };
    expect(await read('1.17549435E-38,-Infinity,TRUE,aGk=,2024-03-01 12:00:00.0', types)).toEqual([
      ['1.1754944e-38', '-inf', 'true', 'hi', '2024-03-01 12:00:00'],
    ]);
  });

  it.each([
    ['abc', 'INTEGER'],
    ['1.5', 'INTEGER'],
    ['15e-1', 'INTEGER'],
    ['300', 'TINYINT'],
    ['1.005', 'DECIMAL(5,2)'],
    ['1e99', 'FLOAT'],
    ['2024-02-30', 'DATE'],
    ['2024-02-03 04:05:06', 'DATE'],
    ['2024-02-03 04:05:06.1234567', 'TIMESTAMP'],
    ['2024-02-03 04:05:06.1234567+02', 'TIMESTAMP'],
    ['1|x', 'INTEGER[]'],
  ])('refuses %s as %s, where Hive gives NULL or another value', async (text, type) => {
    await expect(read(text, { v: type })).rejects.toThrow(
      /Cannot read '.*\/f': ".*" in column 'v' does not fit the type/,
    );
  });

  it('refuses a syntax that it cannot follow', async () => {
    await expect(read('a', PAIR, { ...CSV, fieldDelimiter: '' })).rejects.toThrow(/delimiter cannot be empty/);
    await expect(read('a', PAIR, { ...TEXT, escape: '§' })).rejects.toThrow(/one ASCII character/);
  });

  it('refuses what is not UTF-8 text', async () => {
    await expect(read(Buffer.from('é,1', 'latin1'), PAIR)).rejects.toThrow(
      /column 's' has bytes that are not valid UTF-8/,
    );
    await expect(read(Buffer.from([0xc3, 0x0a, 0xa9]), PAIR)).rejects.toThrow(/not valid UTF-8/);
    await expect(read('BZh9', PAIR, TEXT, 'f.lzo')).rejects.toThrow(/\.lzo files are not supported/);
    await parquet('binary/f', 'SELECT 1');
    await expect(texts(declare('binary', PAIR, { format: TEXT }))).rejects.toThrow(
      /it is a Parquet file, but its table is stored as text/,
    );
  });

  it.each([
    ['f.gz', Buffer.concat([gzipSync('a,'), gzipSync('1\n')])],
    [
      'f.bz2',
      Buffer.from(
        'QlpoOTFBWSZTWeGbLbAAAACRAAAEIAAgACEAgrF3JFOFCQ4ZstsAQlpoOTFBWSZTWTIpIb0AAADIAAAQIAAgACEAgrF3JFOFCQMikhvQ',
        'base64',
      ),
    ],
    ['f.deflate', deflateSync('a,1\n')],
    ['f.snappy', Buffer.from('\0\0\0\x04\0\0\0\x06\x04\x0ca,1\n')],
  ])('unpacks %s, unless it is cut off', async (name, bytes) => {
    expect(await read(bytes, PAIR, TEXT, name)).toEqual([['a', '1']]);
    await expect(read(bytes.subarray(0, -2), PAIR, TEXT, name)).rejects.toThrow(/cut off or damaged/);
  });

  it('gives each line once, wherever a file is cut', async () => {
    const lines = ['one', '', 'twö', 'three', '', '', 'a longer line', 'x'];
    const ends = ['\r\n', '\r\n', '\r', '\n', '\n', '\r', '\r\n', ''];
    const content = lines.map((line, index) => line + ends[index]).join('');
    harness.write('cut/f', content);
    const table = await resolve(declare('cut', { s: 'VARCHAR' }, { format: TEXT }));
    const plan = await harness.plan(table);
    const [whole] = plan.splits as [(typeof plan.splits)[0] & { part: { piece: object } }];
    const size = Buffer.byteLength(content);
    for (let cut = 1; cut < size; cut++) {
      const rows = [];
      for (const [start, end] of [
        [0, cut],
        [cut, cut + 1],
        [cut + 1, size],
      ]) {
        const part = { ...whole.part, piece: { ...whole.part.piece, start, end } };
        rows.push(...(await harness.readSplits(table, plan, [{ ...whole, part }])));
      }
      expect(
        rows.map(({ s }) => s),
        `cut at ${cut}`,
      ).toEqual(lines);
    }
  });

  it('splits a large file without reading it', async () => {
    const rows = 700_000;
    harness.write('large/f', `header\n${Array.from({ length: rows }, (_, n) => `some text of a row,${n}\n`).join('')}`);
    const table = await resolve(declare('large', PAIR, { format: { ...TEXT, headerLines: 1 } }));
    expect(table.estimatedRows / rows).toBeCloseTo(1, 0);
    const sums = await harness.scanRows(table, { oneByOne: true, sql: 'SELECT sum(n)::DOUBLE AS n FROM scan' });
    expect(sums).toHaveLength(2);
    expect(Number(sums[0]?.n) + Number(sums[1]?.n)).toBe((rows * (rows - 1)) / 2);
  });
});

describe('OpenCSVSerde', () => {
  it('has quotes, which are doubled or escaped', async () => {
    expect(await read('"a,""b"" \\"c\\" \\\\ \\d","1"\n "x",\n,2\n5" disk\n\n', PAIR, CSV)).toEqual([
      ['a,"b" "c" \\ \\d', '1'],
      ['x', null],
      ['', '2'],
      ['5" disk', null],
      [null, null],
    ]);
  });

  it('refuses a value of several lines, even in a column that is not read', async () => {
    await expect(read('a,1,"two\nlines"\n', PAIR, CSV)).rejects.toThrow(/a quote is not closed on its line/);
    await expect(read('"a"b,1\n', PAIR, CSV)).rejects.toThrow(/closed in the middle of a field/);
  });
});

describe('JSON', () => {
  const json = { name: 'json' } as const;

  it('matches keys whatever the case', async () => {
    const types = { id: 'INTEGER', s: 'STRUCT(f FLOAT, t TIMESTAMP)', m: 'MAP(INTEGER, DECIMAL(20,2))', gone: 'DATE' };
    const lines =
      '{"ID":1,"S":{"F":0.5,"t":"2024-03-01T13:00:00.000+01:00","x":1},"m":{"7":123456789012345678.25},"y":[]}\n{}\n';
    expect(await read(lines, types, json)).toEqual([
      ['1', "{'f': 0.5, 't': '2024-03-01 12:00:00'}", '{7=123456789012345678.25}', null],
      [null, null, null, null],
    ]);
  });

  it.each(['1.5', '"x"', '[1]'])('refuses %s as an integer', async (value) => {
    await expect(read(`{"id":${value}}`, { id: 'INTEGER' }, json)).rejects.toThrow(/\/f'.*column 'id'/);
  });
});

it('reads each partition in its own format', async () => {
  await parquet('mixed/p=1/f', "SELECT 'a' AS s, 1 AS n");
  harness.write('mixed/p=2/f', 'b,2\n');
  harness.write('mixed/p=3/f', '{"n":3,"s":"c"}');
  const partitions = [TEXT, { name: 'json' } as const].map((format, at) => ({
    values: [`${at + 2}`],
    location: path(`mixed/p=${at + 2}`),
    format,
  }));
  expect(await texts(declare('mixed', PAIR, { partitionBy: { p: 'INTEGER' }, partitions }))).toEqual([
    ['a', '1', '1'],
    ['b', '2', '2'],
    ['c', '3', '3'],
  ]);
});
