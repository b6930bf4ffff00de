import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import { listFiles } from '../../../connectors/index.ts';
import { listTableFiles } from '../../../connectors/tables/listing/listing.ts';
import { detectFormat } from '../../../connectors/tables/paths/detect-format.ts';
import { zip } from '../excel/workbooks.ts';
import { useHarness } from '../harness.ts';

const harness = useHarness();

function touch(names: string) {
  for (const name of names.trim().split(/\s+/)) harness.write(name, 'x');
}

async function listed(location: string) {
  return (await listTableFiles(location, harness.context)).map(({ shown }) => shown).join(' ');
}

describe('patterns', () => {
  beforeAll(() =>
    touch(
      'g/a1.csv g/a2.csv g/a10.csv g/b1.tsv g/_x.csv g/s/c.csv g/s/t/d.csv g/é.csv r[1]/a*.csv r[1]/ab.csv r1/z.csv',
    ),
  );

  test.each([
    ['g', 'g/a1.csv g/a2.csv g/a10.csv g/b1.tsv g/s/c.csv g/s/t/d.csv g/é.csv'],
    ['g/*.csv', 'g/a1.csv g/a2.csv g/a10.csv g/é.csv'],
    ['g/?.csv', 'g/é.csv'],
    ['g/[a-b]1.*', 'g/a1.csv g/b1.tsv'],
    ['g/[!a]1*', 'g/b1.tsv'],
    ['g/**/[cd].csv', 'g/s/c.csv g/s/t/d.csv'],
    ['g/s/**', 'g/s/c.csv g/s/t/d.csv'],
    ['g/s/**/*', 'g/s/c.csv g/s/t/d.csv'],
    ['g/s/**.csv', 'g/s/c.csv g/s/t/d.csv'],
    ['*/s/t', 'g/s/t/d.csv'],
    ['g/{s/t/d,a{1,2},a1,none}.csv', 'g/a1.csv g/a2.csv g/s/t/d.csv'],
    ['g/_*', 'g/_x.csv'],
    ['g/_x.csv', 'g/_x.csv'],
    ['r[1]/a*.csv', 'r[1]/a*.csv'],
    ['r[1]/*b.csv', 'r[1]/ab.csv'],
    ['r[12]/*', 'r1/z.csv'],
  ])('%s', async (pattern, files) => expect(await listed(pattern)).toBe(files));

  test('many stars or braces end quickly', async () => {
    touch(`long/${'a'.repeat(200)}`);
    await expect(listed(`long/${'*a'.repeat(40)}b`)).rejects.toThrow('No files match');
    await expect(listed(`g/${'{a,b}'.repeat(40)}`)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
  });

  test('a listing shows leftovers and folders, but does not descend', async () => {
    const names = async (location) => (await listFiles(location, harness.context)).map(({ name }) => name).join(' ');
    expect(await names('g')).toBe('_x.csv a1.csv a2.csv a10.csv b1.tsv s é.csv');
    expect(await names('g/s/*')).toBe('c.csv t');
  });
});

test('what jobs and editors leave behind is not data', async () => {
  touch(`job/part-0 job/_day=1/part-1 job/f=a.tmp/part-2 job/_SUCCESS job/.part-0.crc job/_temporary/0/part-9 job/~$a.xlsx
    job/a.tmp job/b.copying job/c._COPYING_ job/.hive-staging_1/x job/_impala_insert_staging/x job/Thumbs.db`);
  harness.write('job/part-3', '');
  expect(await listed('job')).toBe('job/_day=1/part-1 job/f=a.tmp/part-2 job/part-0');
  expect(await listed('job/*')).toBe('job/_day=1/part-1 job/f=a.tmp/part-2 job/part-0');
});

test('a link back up the tree adds nothing', async () => {
  touch('loop/in/a.csv');
  symlinkSync('..', join(harness.directory, 'loop/in/up'));
  expect(await listed('loop')).toBe('loop/in/a.csv');
});

test.each([
  ['Delta Lake', '_delta_log/0.json'],
  ['Hudi', '.hoodie/hoodie.properties'],
  ['Iceberg', 'metadata/v1.metadata.json'],
  ['ACID', 'p=1/delta_0000001_0000001_0000/bucket_00000'],
])('a table of %s is refused', async (kind, marker) => {
  const folder = kind.split(' ')[0];
  touch(`${folder}/${marker} ${folder}/p=1/a.parquet`);
  await expect(listed(folder)).rejects.toThrow(kind);
  await expect(listed(`${folder}/**/*.parquet`)).rejects.toThrow(kind);
  expect(await listed(`${folder}/p=1/a.parquet`)).toBe(`${folder}/p=1/a.parquet`);
});

test('so is one partition of a table with a log', async () => {
  touch('lake/_delta_log/0.json lake/a=1/b=2/a.parquet');
  await expect(listed('lake/a=1/b=2/*.parquet')).rejects.toThrow("lake' is a Delta Lake table");
});

test('ordinary folders with similar names are read', async () => {
  touch('plain/base_2024/a.csv plain/metadata/b.csv');
  expect(await listed('plain')).toBe('plain/base_2024/a.csv plain/metadata/b.csv');
});

test.each([
  ['missing.csv', /no file or folder 'missing.csv'/],
  ['missing/*.csv', /No files match 'missing\/\*.csv'/],
  ['done', /no data files in 'done'/],
  ['empty.csv', /'empty.csv' is empty/],
  ['g/s/{..,t}/a1.csv', /cannot climb/],
  ['', /cannot be empty/],
])('the location "%s" is a clear error', async (location, message) => {
  harness.write('done/_SUCCESS', '');
  harness.write('empty.csv', '');
  await expect(harness.files(location)).rejects.toThrow(message);
});

describe('formats', () => {
  const formatOf = async (location: string, named?: string) =>
    detectFormat(await listTableFiles(location, harness.context), named, harness.context);

  test.each([
    ['a.TSV.gz', 'x', 'csv'],
    ['a.ndjson.zst', 'x', 'json'],
    ['a.snappy.parquet', 'x', 'parquet'],
    ['a.parquet.gzip', 'x', 'parquet'],
    ['a.xlsb', 'x', 'excel'],
    ['parquet', 'PAR1\x15\x04', 'parquet'],
    ['avro', 'Obj\x01\x04', 'avro'],
    ['book', zip({ 'xl/workbook.xml': '' }), 'excel'],
    ['events', '\ufeff{"a":1}', 'json'],
    ['events.gz', gzipSync('[ {"a":1} ]'), 'json'],
    ['flowers.dat', 'ORCHID,1\n', 'csv'],
    ['hive', 'SEQ1\x01a\n', 'csv'],
  ])('%s is detected', async (name, content, format) => {
    expect(await formatOf(harness.write(`kinds/${name}`, content))).toBe(format);
  });

  test.each([
    ['a.csv.xz', 'x', '.xz'],
    ['000002_0.snappy', 'x', '.snappy'],
  ])('%s is refused', async (name, content, kind) => {
    await expect(formatOf(harness.write(`refused/${name}`, content))).rejects.toThrow(
      `${name}': ${kind} files are not`,
    );
  });

  test.each(['b.json', 'README.md', 'README', 'b.csv.bak'])('%s beside a CSV file is an error', async (name) => {
    touch(`mixed-${name}/a.csv mixed-${name}/${name}`);
    await expect(formatOf(`mixed-${name}`)).rejects.toThrow(`/${name}' is`);
  });

  test('rotated files, and files named one by one, are no mixture', async () => {
    touch('rotated/app.dat rotated/app.dat.1 rotated/app.dat.2.gz other.csv');
    expect(await formatOf('rotated')).toBe('csv');
    const named = await Promise.all(
      ['rotated/app.dat', 'other.csv'].map((name) => listTableFiles(name, harness.context)),
    );
    expect(await detectFormat(named.flat(), undefined, harness.context)).toBe('csv');
  });

  test('JSON is found under zstd', async () => {
    const path = join(harness.directory, 'events.zst');
    await harness.kernel.run(
      `COPY (SELECT hash(i) AS h FROM range(50000) t(i)) TO '${path}' (FORMAT json, COMPRESSION zstd)`,
    );
    expect(await formatOf(path)).toBe('json');
  });

  test('a named format overrules an extension, but not a mixture', async () => {
    touch('named/a.json named/b.txt named/c.parquet');
    expect(await formatOf('named/a.json', 'csv')).toBe('csv');
    expect(await formatOf('named/[ab]*', 'json')).toBe('json');
    await expect(formatOf('named', 'json')).rejects.toThrow('c.parquet');
  });
});
