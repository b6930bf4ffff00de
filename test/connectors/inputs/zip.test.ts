import { beforeAll, expect, test } from 'vitest';
import { listFiles } from '../../../connectors/tables/listing/listing.ts';
import { zip } from '../excel/workbooks.ts';
import { damagedCopies, unlessRefused, useInputs } from './support.ts';

const { harness, python, bytesOf, rows } = useInputs();
const ids = async (location: string) => (await rows(location, 'SELECT id::INT id FROM scan')).map(({ id }) => id);

beforeAll(() =>
  python(`
import gzip, io, openpyxl, zipfile, pyarrow as pa, pyarrow.parquet
def write(name, files, method=zipfile.ZIP_DEFLATED):
  with zipfile.ZipFile(name, 'w', method) as archive:
    for path, data in files.items(): archive.writestr(path, data)
sales = {'x/': '', 'x/p10.csv': 'id\\n3\\n', 'x/p2.csv': 'id\\n1\\n2\\n', 'x/empty.csv': '', 'x/.DS_Store': b'\\0\\0\\0\\1Bud1',
  '__MACOSX/x/._p2.csv': b'\\0\\5\\x16\\7', 'y/year=2026/é [1].csv': 'id\\n4\\n'}
for name, method in dict(stored=0, deflated=8, bzip2=12, lzma=14).items(): write(name + '.zip', sales, method)
parquet, book, workbook = io.BytesIO(), io.BytesIO(), openpyxl.Workbook()
pa.parquet.write_table(pa.table({'id': range(50_000)}), parquet, row_group_size=5000)
for row in (['id'], [7]): workbook.active.append(row)
workbook.save(book)
write('formats.zip', {'a.parquet': parquet.getvalue(), 'a.xlsx': book.getvalue(), 'a.json.gz': gzip.compress(b'{"id":8}'),
  'unnamed': parquet.getvalue(), 'inner.zip': open('stored.zip', 'rb').read()})
write('small.zip', {'a.csv': 'id\\n1\\n', 'b.csv': 'id\\n' + '2\\n' * 30})
class Pipe(io.FileIO):
  def seek(self, *_): raise OSError()
write(Pipe('streamed.zip', 'w'), sales)
zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 0
write('zip64.zip', {path: data for path, data in sales.items() if data})`),
);

test.each(['stored', 'deflated', 'bzip2', 'zip64', 'streamed'])('%s.zip is a folder', async (name) => {
  expect(await ids(`${name}.zip/x`)).toEqual([1, 2, 3]);
  expect(await ids(`${name}.zip/**/*.csv`)).toEqual([1, 2, 3, 4]);
});

test('paths, patterns and partitions work within an archive', async () => {
  expect(await ids('deflated.zip/x/p?.csv')).toEqual([1, 2]);
  expect(await ids('deflated.zip/y/year=2026/é [1].csv')).toEqual([4]);
  expect(await ids('{stored,deflated}*.zip/x/p10.csv')).toEqual([3, 3]);
  expect(await rows('deflated.zip/y', 'SELECT year::INT y, filename FROM scan', { filename: true })).toEqual([
    { y: 2026, filename: 'deflated.zip/y/year=2026/é [1].csv' },
  ]);
  expect((await listFiles('deflated.zip', harness.context)).map(({ name }) => name)).toEqual(['__MACOSX', 'x', 'y']);
  await expect(ids('deflated.zip/x/p3.csv')).rejects.toMatchObject({ code: 'NOT_FOUND' });
});

test('any format may be inside, but no archive', async () => {
  const sql = 'SELECT sum(id)::INT n FROM scan';
  for (const name of ['a.parquet', 'unnamed'])
    expect(await rows(`formats.zip/${name}`, sql)).toEqual([{ n: 1_249_975_000 }]);
  expect([await ids('formats.zip/a.xlsx'), await ids('formats.zip/*.gz')]).toEqual([[7], [8]]);
  await expect(ids('formats.zip/inner.zip')).rejects.toThrow('an archive within an archive');
});

test('a folder of archives is read, but not an archive beside what was unpacked from it', async () => {
  for (const id of [1, 2]) harness.write(`months/${id}.csv.zip`, zip({ 'a.csv': `id\n${id}\n` }));
  expect([await ids('months'), await ids('months/*.zip')]).toEqual([
    [1, 2],
    [1, 2],
  ]);
  harness.write('months/1/a.csv', 'id\n1\n');
  await expect(ids('months')).rejects.toThrow(/must have one format.*is zip/);
  expect([await ids('months/*/*.csv'), await ids('months/**/*.csv')]).toEqual([[1], [1]]);
});

test('a real folder may end in .zip, and an archive need not', async () => {
  harness.write('real.zip/a.csv', 'id\n5\n');
  expect(await ids('real.zip/*.csv')).toEqual([5]);
  expect(await ids(harness.write('download', zip({ 'a.csv': 'id\n6\n' })))).toEqual([6]);
});

test('an archive that is replaced is read anew', async () => {
  for (const id of [1, 2]) expect(await ids(harness.write('again.zip', zip({ 'a.csv': `id\n${id}\n` })))).toEqual([id]);
});

/** Changes a field of the last entry of the central directory. */
function withField(offset: number, value: number, bytes = 4) {
  const archive = bytesOf('small.zip');
  archive.writeUIntLE(value, archive.lastIndexOf('PK\x01\x02') + offset, bytes);
  return archive;
}

test.each<[string, () => Buffer, string, RegExp]>([
  ['cut off', () => bytesOf('small.zip').subarray(0, -30), 'BAD_DATA', /zip archive is cut off or damaged/],
  ['a wrong checksum', () => withField(16, 1), 'BAD_DATA', /bad.zip\/b.csv.*checksum is wrong/],
  ['more bytes than it says', () => withField(24, 10), 'BAD_DATA', /longer than it says/],
  ['fewer bytes than it says', () => withField(24, 999), 'BAD_DATA', /shorter than it says/],
  ['a file that claims to be empty', () => withField(24, 0), 'BAD_DATA', /checksum but no content/],
  ['a file that is not counted', () => withField(51 + 10, 1, 2), 'BAD_DATA', /more files than it says/],
  ['files that share bytes', () => withField(42, 0), 'BAD_DATA', /overlaps/],
  ['two files of one name', () => withField(46, 0x61, 1), 'BAD_DATA', /two files named 'a.csv'/],
  ['a name that climbs', () => withField(46, 0x2f2e2e, 3), 'BAD_DATA', /climbs out/],
  ['a bomb', () => withField(24, 4e9), 'LIMIT_EXCEEDED', /more than 256 MiB and 500 times/],
  ['a password', () => withField(8, 1, 2), 'UNSUPPORTED', /encrypted/],
  ['a link', () => withField(40, 0o120777, 2), 'UNSUPPORTED', /symbolic link/],
  ['LZMA', () => bytesOf('lzma.zip'), 'UNSUPPORTED', /LZMA/],
])('%s is refused', async (_, content, code, message) => {
  harness.write('bad.zip', content());
  await expect(ids('bad.zip/{*.csv,x}')).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
});

test('damage gives an error or the right rows', async () => {
  for (const copy of damagedCopies(bytesOf('small.zip'), 200)) {
    // Names have no checksum, and one that starts so is hidden.
    if (/[._]\.csv|[ab]\/(csv|.sv)|\/.csv|[ab]\.cs~/s.test(copy.toString('latin1'))) continue;
    harness.write('fuzzed.zip', copy);
    expect([undefined, [1, ...Array(30).fill(2)]]).toContainEqual(
      await unlessRefused(
        ids('fuzzed.zip').then((found) => found.sort()),
        'fuzzed.zip',
      ),
    );
  }
});
