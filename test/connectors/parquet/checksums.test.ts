import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { requirePyarrow } from '../../writes/python.ts';
import { useHarness } from '../harness.ts';
import { serve } from '../storage/servers.ts';

const python = await requirePyarrow();
const harness = useHarness();

const ROWS = 400_000;
const WRITE = `
import json, sys, pyarrow as pa, pyarrow.parquet as pq
path, options = sys.argv[1], json.loads(sys.argv[2])
rows = range(${ROWS})
table = pa.table({
    "n": rows,
    "word": [str(i % 50) * (1 + i % 2 * 500) for i in rows],
    "list": [[i, None] if i % 3 else None for i in rows],
})
pq.write_table(table, path, row_group_size=${ROWS * 0.75}, write_page_checksum=True, use_dictionary=["word"], **options)
metadata = pq.ParquetFile(path).metadata
chunks = [metadata.row_group(group).column(leaf) for group in range(2) for leaf in range(3)]
print(json.dumps([[c.dictionary_page_offset or c.data_page_offset, c.data_page_offset, c.total_compressed_size] for c in chunks]))
`;

async function totals(location: string, columns = ['n', 'word', 'list']) {
  const sql = 'SELECT CAST(sum(hash(COLUMNS(*))) AS VARCHAR) FROM scan';
  return harness.scanRows(await harness.files(location), { columns, sql });
}

describe.skipIf(!python).each([
  ['large plain pages', { compression: 'none', data_page_size: 8 << 20 }],
  ['small packed pages of version 2', { compression: 'snappy', data_page_version: '2.0', data_page_size: 4096 }],
])('a file with checksums on %s', (name, options) => {
  test('is read while it is sound, and refused with a flipped bit in any column that is read', async () => {
    const path = join(harness.directory, `${name}.parquet`);
    const chunks: number[][] = JSON.parse(await python(WRITE, path, JSON.stringify(options)));
    const sound = readFileSync(path);
    const withFlippedBit = (position: number) => Buffer.from(sound).fill(sound[position] ^ 1, position, position + 1);
    const expected = await totals(path, ['n', 'list']);
    await totals(path);

    const lastBytes = chunks.map(([start, , length]) => start + length - 1);
    const inDictionary = chunks[1][1] - 1;
    for (const position of [chunks[0][0] + 1000, ...lastBytes, inDictionary]) {
      writeFileSync(path, withFlippedBit(position));
      await expect(totals(path)).rejects.toMatchObject({
        code: 'BAD_DATA',
        message: expect.stringMatching(/checksum/),
      });
    }
    expect(await totals(path, ['n', 'list'])).toEqual(expected);

    const host = await serve((_, response) => response.end(withFlippedBit(lastBytes[3])));
    await expect(totals(`http://${host}/a.parquet`)).rejects.toThrow(/a.parquet.*row group 1.*checksum/);
  });
});
