import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { quoteText } from '../../../base/index.ts';
import { listFiles } from '../../../connectors/index.ts';
import { emptyScanMetrics } from '../../../connectors/storage/scan-metrics.ts';
import { useReader } from './reading.ts';

const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, i) => `${line(i)}\n`).join('');

describe.each([
  { format: 'csv', heading: 'n,s\n', row: (n: unknown, s: string) => `${n},${s}` },
  { format: 'json', heading: '', row: (n: unknown, s: string) => `{"n":${n},"s":"${s}"}` },
] as const)('$format', ({ format, heading, row }) => {
  const { read, table, harness } = useReader(format);
  const file = (s: string) => `${heading}${row(1, s)}\n`;
  const expected = (s: string) => ['n BIGINT|s VARCHAR', `1|${s}`];
  const large = heading + lines(20_000, (i) => row(i, `é${i * 7919}`));
  const SUM = 'SELECT count(*) n, sum(n)::BIGINT total FROM scan';

  async function zstd(text: string) {
    const path = harness.write('packed.zst', '');
    const options = "HEADER false, QUOTE '', ESCAPE '', DELIMITER '\x02', COMPRESSION zstd, USE_TMP_FILE false";
    await harness.kernel.run(
      `COPY (SELECT ${quoteText(text.slice(0, -1))}) TO ${quoteText(path)} (FORMAT csv, ${options})`,
    );
    return readFileSync(path);
  }

  test('decodes by a byte order mark or the option', async () => {
    const utf16 = Buffer.from(`\ufeff${file('Łódź😀')}`, 'utf16le');
    expect(await read(utf16)).toEqual(expected('Łódź😀'));
    expect(await read(gzipSync(utf16))).toEqual(expected('Łódź😀'));
    expect(await read(Buffer.from(utf16).swap16())).toEqual(expected('Łódź😀'));
    expect(await read(utf16.subarray(2), { encoding: 'utf-16le' })).toEqual(expected('Łódź😀'));
    expect(await read(Buffer.from(file('\x80\x92\x9c\xe9'), 'latin1'), { encoding: 'windows-1252' })).toEqual(
      expected('€’œé'),
    );
    expect(await read(Buffer.from(file('\x93\x8c'), 'latin1'), { encoding: 'shift_jis' })).toEqual(expected('東'));
  });

  test('names the line of invalid bytes, and the option', async () => {
    const content = Buffer.concat([
      Buffer.from(large),
      Buffer.from(`${row(1, '\xe9')}\n`, 'latin1'),
      Buffer.from(large),
    ]);
    const line = heading ? 20_002 : 20_001;
    await expect(read(content, { piece_size: 4096 })).rejects.toThrow(new RegExp(`line ${line}: .*encoding =>`));
    await expect(read(Buffer.from(file('x'), 'utf16le'))).rejects.toThrow(/NUL.*encoding/);
  });

  test.each(['gzip', 'zstd'])('reads %s in several parts, and refuses it when cut off', async (name) => {
    const pack = name === 'gzip' ? gzipSync : zstd;
    const packed = Buffer.concat([await pack(large), await pack(`${row(5, 'x')}\n`)]);
    expect(await harness.scanRows(await table(packed), { sql: SUM })).toEqual([{ n: 20_001n, total: 199_990_005n }]);
    for (const length of [12, packed.length >> 1, packed.length - 1]) {
      await expect(table(packed.subarray(0, length))).rejects.toThrow(`part0.${format}': its ${name} data is cut off`);
    }
  });

  test("verifies zstd's checksum, past a frame that is to be skipped", async () => {
    const hex = {
      csv: '28b52ffd04584100006e2c730a312c780ae88f79d7',
      json: '28b52ffd04588100007b226e223a312c2273223a2278227d0ae9f81189',
    }[format];
    const skipped = '502a4d1802000000ffff';
    expect(await read(Buffer.from(skipped + hex, 'hex'))).toEqual(expected('x'));
    await expect(read(Buffer.from(hex.replace('31', '32'), 'hex'))).rejects.toThrow(/zstd .*the checksum is wrong/);
  });

  test('reads a piece by its own bytes, and all pieces in place', async () => {
    const found = await table(large, { piece_size: 20_000 });
    const plan = await harness.plan(found);
    expect(plan.splits.length).toBeGreaterThan(8);
    const metrics = emptyScanMetrics();
    const rows = await harness.readSplits(found, plan, plan.splits.slice(3, 4), { metrics });
    expect(metrics).toMatchObject({ rowsScanned: rows.length, bytesRead: { local: { local: plan.splits[3]?.bytes } } });
    const scratchPath = vi.spyOn(harness.context, 'scratchPath');
    expect(await harness.scanRows(found, { sql: SUM })).toEqual([{ n: 20_000n, total: 199_990_000n }]);
    expect(scratchPath).not.toHaveBeenCalled();
  });

  test('passes over the known rows of a large file, and still sees one odd value there', async () => {
    const content = large.replace(row(10_000, `é${10_000 * 7919}`), row(0.125, 'x'));
    const found = await table(content, { piece_size: 4096 });
    expect(found.columns[0]?.type).toBe('DECIMAL(18,3)');
    expect(found.estimatedRows).toBe(20_000);
  });

  test('counts the rows and cuts the pieces of a file of many batches', async () => {
    const found = await table(heading + lines(200_000, (i) => row(i, 'some text')), { piece_size: 2 << 20 });
    const metrics = emptyScanMetrics();
    const parts = await harness.scanRows(found, { sql: SUM, oneByOne: true, metrics });
    expect(parts.length).toBeGreaterThan(1);
    expect(parts.reduce((all, { total }) => all + (total as bigint), 0n)).toBe(19_999_900_000n);
    expect([found.estimatedRows, metrics.rowsScanned]).toEqual([200_000, 200_000]);
  });

  test('names the line of a fault in the middle of a large file', async () => {
    const content = `${heading}${lines(9000, (i) => (i === 4000 ? '' : i === 5000 ? row('1,2', 'x') : row(i, 'x')))}`;
    await expect(table(content, { piece_size: 1024 })).rejects.toThrow(`line ${heading ? 5002 : 5001}:`);
  });

  test('reads a long record, and refuses one past the limit', async () => {
    const found = await table(file('x'.repeat(20 << 20)));
    expect(await harness.scanRows(found, { sql: 'SELECT length(s) n FROM scan' })).toEqual([{ n: BigInt(20 << 20) }]);
    await expect(table(file('x') + row(2, 'x'.repeat(65 << 20)))).rejects.toThrow(/line [23]: .*limit of 64 MB/);
  });

  test('gives each row the name of its file', async () => {
    const found = await table([file('a'), file('b'), `\ufeff${file('c')}\r`, file('d')], { filename: true });
    const rows = await harness.scanRows(found, { sql: 'SELECT s || parse_filename(filename, true) v FROM scan' });
    expect(rows.map(({ v }) => v)).toEqual(['apart0', 'bpart1', 'cpart2', 'dpart3']);
  });

  test('stops when it is cancelled', async () => {
    const { format: reader } = await import(`../../../connectors/formats/${format}/index.ts`);
    const [entry] = await listFiles(harness.write(`cancel.${format}`, large), harness.context);
    const controller = new AbortController();
    const inspection = reader.inspect(entry, { piece_size: 16 }, { ...harness.context, signal: controller.signal });
    setImmediate(() => controller.abort());
    await expect(inspection).rejects.toMatchObject({ code: 'CANCELLED' });
  });
});
