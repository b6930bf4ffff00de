import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { beforeAll, expect, test } from 'vitest';
import { zip } from '../excel/workbooks.ts';
import { useInputs } from './support.ts';

const { harness, python, bytesOf, rows } = useInputs();
const noise = createHash('shake256', { outputLength: 3000 }).digest();
const starting = (head: string) => Buffer.concat([Buffer.from(head, 'latin1'), noise]);

beforeAll(() =>
  python(`
import lzma, pickle, sqlite3, tarfile, pyarrow as pa, pyarrow.parquet
open('xz', 'wb').write(lzma.compress(b'a,b\\n1,2\\n'))
pickle.dump({'a': [1, 2]}, open('pickle', 'wb'))
sqlite3.connect('sqlite').execute('CREATE TABLE t (a)')
with tarfile.open('tar', 'w:gz') as tar: tar.add('xz')
pa.parquet.write_table(pa.table({'a': [1]}), 'parquet')`),
);

test.each<[string, () => Buffer]>([
  ['a PDF document', () => Buffer.from('%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n')],
  ['a PNG image', () => starting('\x89PNG\r\n\x1a\n')],
  ['a JPEG image', () => starting('\xff\xd8\xff\xe0')],
  ['a Word document', () => zip({ '[Content_Types].xml': '<a/>', 'word/document.xml': '<a/>' })],
  ['compressed with xz', () => bytesOf('xz')],
  ['a 7z archive', () => starting('7z\xbc\xaf\x27\x1c')],
  ['an HDF5 file', () => starting('\x89HDF\r\n\x1a\n')],
  ['a Stata file', () => Buffer.from('<stata_dta><header><release>118</release>')],
  ['a SAS file', () => starting(`${'\0'.repeat(12)}\xc2\xea\x81\x60`)],
  ['an SPSS file', () => starting('$FL2@(#) IBM SPSS')],
  ['a Python pickle', () => bytesOf('pickle')],
  ['a SQLite database', () => bytesOf('sqlite')],
  ['a tar archive', () => bytesOf('tar')],
  ['a binary file of an unknown kind', () => noise],
  ['a binary file of an unknown kind', () => gzipSync(noise)],
  ['a binary file of an unknown kind', () => Buffer.from(Int32Array.from({ length: 99 }, (_, at) => at + 44).buffer)],
])('%s is named, whatever it is called and read with', async (description, content) => {
  const refusal = { code: 'UNSUPPORTED', message: expect.stringContaining(`it is ${description}`) };
  for (const name of ['file', 'file.dat', 'file.csv', 'file.txt', 'file.json']) {
    const path = harness.write(name, content());
    await expect(rows(path)).rejects.toMatchObject(refusal);
    await expect(rows(path, undefined, { ignore_errors: true }, 'csv')).rejects.toMatchObject(refusal);
  }
});

test('a Parquet file is not read as CSV', async () => {
  await expect(rows('parquet', undefined, {}, 'csv')).rejects.toThrow('it is a Parquet file, not a table of text');
});

test('a picture among CSV files is named, with what to do', async () => {
  harness.write('mixed/a.csv', 'a\n1\n');
  harness.write('mixed/logo.png', starting('\x89PNG'));
  await expect(rows('mixed')).rejects.toThrow(/logo.png': it is a PNG image.*with a pattern/);
});

test.each<[string, Buffer, Record<string, unknown>?]>([
  ['names like a signature', Buffer.from('RIFF,PAR1\n1,2\n')],
  ["Hive's separators", Buffer.from('a\x01b\nx\x02y\x03z\x04w\x05v\x06u\x07t\x08s\x012\n')],
  ['terminal colours', Buffer.from('a,b\n\x1b[31mred\x1b[0m,2\n')],
  ['padding of NULs', Buffer.from('a,b\nx\0\0\0,2\n')],
  ['a legacy encoding', Buffer.from('a,b\n\xe9\xe8\0,2\n', 'latin1'), { encoding: 'windows-1252' }],
  [
    'UTF-16 with no mark',
    Buffer.from('名前,都市\n上下不与丐丑丒专且丕世丗丘丙,2\n', 'utf16le'),
    { encoding: 'utf-16le' },
  ],
])('text with %s stays text', async (_, content, options) => {
  expect(await rows(harness.write('text', content), undefined, { ...options, header: true }, 'csv')).toHaveLength(1);
});
