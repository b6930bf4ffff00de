import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { emptyScanMetrics } from '../../../connectors/storage/scan-metrics.ts';
import { useHarness } from '../harness.ts';
import { container, long, record, SYNC, string } from './containers.ts';

const harness = useHarness();
let written = 0;

async function values(bytes, options = {}, scan = {}) {
  const table = await harness.files(harness.write(`file${written++}.avro`, bytes), options);
  return (await harness.scanRows(table, scan)).map((row) => row.value);
}

const counting = container('int', [[2, long(0), long(1)], [0], [1, long(2)], [3, long(3), long(4), long(5)]]);

describe('splitting', () => {
  it.each([1, 15, 16, 17, 50, 100, 1000])('gives each row once from pieces of %d bytes', async (size) => {
    for (const oneByOne of [true, false]) {
      expect(await values(counting, { piece_size: size }, { oneByOne })).toEqual([0, 1, 2, 3, 4, 5]);
    }
  });

  it('reads little more than a piece, across windows and batches', async () => {
    const block = [1000, ...Array(1000).fill(string('x'.repeat(100)))];
    const bytes = container('string', Array(120).fill(block));
    const table = await harness.files(harness.write('large.avro', bytes), { piece_size: 5 << 20 });
    const metrics = emptyScanMetrics();
    const sql = 'SELECT sum(length(value))::INTEGER AS n FROM scan';
    const sums = await harness.scanRows(table, { oneByOne: true, metrics, sql });
    expect(sums).toHaveLength(3);
    expect(sums.reduce((sum, { n }) => sum + n, 0)).toBe(12_000_000);
    expect(metrics.rowsScanned).toBe(120_000);
    expect(metrics.bytesRead.local.local).toBeLessThan(1.1 * bytes.length);
  });

  it('stops on cancellation', async () => {
    await expect(values(counting, {}, { signal: AbortSignal.abort() })).rejects.toMatchObject({ code: 'CANCELLED' });
  });
});

describe('damage', () => {
  it('refuses a file that is cut anywhere but between blocks', async () => {
    for (let length = 4; length < counting.length; length++) {
      const cut = counting.subarray(0, length);
      if (cut.subarray(-16).equals(SYNC)) continue;
      await expect(values(cut, { piece_size: 64 }, { oneByOne: true })).rejects.toThrow(/file\d+\.avro'.*cut off/);
    }
  });

  it.each([20, 1000])('notices a damaged sync marker with pieces of %d bytes', async (size) => {
    const bytes = Buffer.from(counting);
    bytes[bytes.indexOf(SYNC, bytes.indexOf(SYNC) + 1)] = 0;
    await expect(values(bytes, { piece_size: size }, { oneByOne: true })).rejects.toThrow(/no sync marker/);
  });

  it('checks the checksum of snappy', async () => {
    const bytes = readFileSync(join(import.meta.dirname, 'fixtures/snappy.avro'));
    bytes[bytes.length - 17] ^= 1;
    await expect(values(bytes)).rejects.toThrow(/checksum/);
  });

  const millis = { type: 'long', logicalType: 'timestamp-millis' };
  const doubling = (depth) =>
    depth ? record({ a: doubling(depth - 1), b: `T${depth - 1}` }, `T${depth}`) : record({ a: 'int' }, 'T0');
  const chain = record({ next: ['null', 'Row'] });

  it.each([
    ['another format', Buffer.from('a,b\n1,2\n'), /not an Avro/],
    ['too few rows', container('int', [[2, long(1)]]), /ends in the middle/],
    ['too many rows', container('int', [[1, long(1), long(2)]]), /bytes are left/],
    ['a wide int', container('int', [[1, long(2 ** 31)]]), /32 bits/],
    ['a missing branch', container(['null', 'int'], [[1, long(2)]]), /no such member/],
    ['invalid text', container('string', [[1, string(Buffer.of(0xe9))]]), /not UTF-8/],
    ['a timestamp that would wrap round', container(millis, [[1, long(2n ** 62n)]]), /out of range/],
    ['bad deflate data', container('int', [[1, Buffer.of(255, 255)]], 'deflate'), /block at byte/],
    ['bad zstd data', container('int', [[1, Buffer.alloc(30, 7)]], 'zstandard'), /damaged/],
    ['an unknown codec', container('int', [], 'xz'), /codec is xz/],
    ['an unknown type', container('Thing', []), /unknown type 'Thing'/],
    ['endless nulls', container({ type: 'array', items: 'null' }, [[1, long(2 ** 40), long(0)]]), /more items/],
    ['a huge block', container('int', [[1, Buffer.of(255, 255, 255, 255, 15, 0, 0, 0, 0)]], 'snappy'), /256 MiB/],
    ['a schema that explodes', container(doubling(40), []), /over 100000 types/],
    ['endless nesting', container(chain, [[1, Buffer.alloc(5000, 2), long(0)]]), /nested more than 1000/],
  ])('refuses %s', async (_, bytes, cause) => {
    const error = await values(bytes).catch((thrown) => thrown);
    expect(error.message).toMatch(cause);
    expect(error).toMatchObject({ name: 'SpringbokError', message: expect.stringMatching(/file\d+\.avro/) });
  });
});
