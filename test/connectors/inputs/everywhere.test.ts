import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { BlobServiceClient } from '@azure/storage-blob';
import { afterAll, expect, test } from 'vitest';
import { connect } from '../../../coordinator/library.ts';
import { refusal, useCluster, useWebServer } from '../../access/support.ts';
import { requireService } from '../../services/index.ts';
import { removeFromHdfs, removeFromS3, uploadToHdfs, uploadToS3 } from '../../support/upload.ts';
import { runPython } from './support.ts';

const { folder, startCluster } = useCluster();
const data = join(folder, 'data');
mkdirSync(data);
const [hdfs, s3, azure] = await Promise.all([requireService('hdfs'), requireService('s3'), requireService('azure')]);
await runPython(
  `
import bz2, io, shutil, sqlite3, zipfile, pyarrow as pa, pyarrow.feather, pyarrow.orc, pyarrow.parquet
csv, table, parquet = 'id\\n' + ''.join(f'{n}\\n' for n in range(1000)), pa.table({'id': range(1000)}), io.BytesIO()
open('a.csv.bz2', 'wb').write(bz2.compress(csv.encode()))
pa.feather.write_feather(table, 'a.feather', chunksize=100)
pa.orc.write_table(table, 'a.orc', compression='zlib', stripe_size=1, batch_size=100)
pa.parquet.write_table(table, parquet, row_group_size=100)
with zipfile.ZipFile('a.zip', 'w', 8) as archive:
  for name, content in {'x/a b.csv': csv, 'a.parquet': parquet.getvalue()}.items(): archive.writestr(name, content)
db = sqlite3.connect('../live.db', isolation_level=None)
db.executescript('CREATE TABLE t AS WITH RECURSIVE n(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM n LIMIT 1000) SELECT * FROM n')
shutil.copy('../live.db', 'a.db')
db.executescript('DELETE FROM t WHERE id > 9; PRAGMA journal_mode=wal; ATTACH "a.db" AS a; INSERT INTO t SELECT * FROM a.t WHERE id > 9')
for place in ('wal.db', '../alone.db', '../closed.db'):
  for end in ('', '-wal'): shutil.copy('../live.db' + end, place + end)
shutil.copy('../live.db', '../linked.db')
shutil.copy('a.zip', '../closed.zip')`,
  data,
);

const id = `inputs-${randomUUID()}`;
const web = await useWebServer((request, response) => {
  const name = basename(request.url.split('?')[0]);
  if (readdirSync(data).includes(name)) response.end(readFileSync(join(data, name)));
  else response.writeHead(404).end();
});
const places: Record<string, string> = { local: data, web: `http://${web.host}/files` };
if (hdfs) {
  await uploadToHdfs(hdfs, data, `/tmp/${id}`);
  places.hdfs = `${hdfs.TEST_WEBHDFS_URL}/tmp/${id}`;
  afterAll(() => removeFromHdfs(hdfs, `/tmp/${id}`));
}
if (s3) {
  places.s3 = `s3://${id}/data`;
  await uploadToS3(s3, data, places.s3);
  afterAll(() => removeFromS3(s3, `s3://${id}`));
}
if (azure) {
  const container = BlobServiceClient.fromConnectionString(azure.AZURE_STORAGE_CONNECTION_STRING).getContainerClient(
    id,
  );
  await container.create();
  for (const name of readdirSync(data)) await container.getBlockBlobClient(name).uploadFile(join(data, name));
  places.azure = `az://${id}`;
  afterAll(async () => void (await container.delete()));
}
symlinkSync(join(folder, 'closed.zip'), join(data, 'link.zip'));
symlinkSync(join(folder, 'closed.db-wal'), join(folder, 'linked.db-wal'));

const writable = ['local', 'hdfs', 's3'].filter((name) => places[name]);
const outputOf = (name: string) => `${places[name]}/out`;
mkdirSync(outputOf('local'));
const allowed = [...Object.values(places), join(folder, 'alone.db'), join(folder, 'linked.db')];
const coordinator = await startCluster(
  [
    ...allowed.map((place) => `--allow=${place}`),
    ...writable.map((name) => `--allow_write=${outputOf(name)}`),
    `--source=given=${folder}/live.db`,
  ],
  { config: { memory: '512MB' }, env: { ...hdfs, ...s3, ...azure } },
);
const db = await connect({ coordinator, secret: '' });
afterAll(() => db.close());

const sumOf = async (table: string) => Number((await db.rows(`SELECT sum(id)::INT n FROM ${table}`))[0].n);

test.each(Object.keys(places))("a server's client reads each input on %s", async (name) => {
  const place = places[name];
  await db.rows(`ATTACH '${place}/a.db' AS ${name}_a`);
  await db.rows(`ATTACH '${place}/wal.db' AS ${name}_wal (TYPE sqlite, READ_ONLY)`);
  const files = ['a.csv.bz2', 'a.feather', 'a.orc', 'a.zip/x/*.csv', 'a.zip/a.parquet'].map(
    (file) => `'${place}/${file}'`,
  );
  for (const table of [...files, `${name}_a.t`, `${name}_wal.t`])
    expect([table, await sumOf(table)]).toEqual([table, 499_500]);
});

test.each(writable)("a server's client adds sheets to a workbook on %s", async (name) => {
  const file = `'${outputOf(name)}/report.xlsx'`;
  for (const sheet of 'ab') await db.rows(`COPY (FROM '${data}/a.feather') TO ${file} (SHEET '${sheet}', APPEND)`);
  for (const sheet of 'ab') expect(await sumOf(`read_excel(${file}, sheet => '${sheet}')`)).toBe(499_500);
});

test('a recursion decodes its table once, whatever its number of steps', async () => {
  const step = `SELECT t.id FROM '${data}/a.feather' t JOIN r ON t.id = r.id + 1 WHERE t.id < 50`;
  expect(await sumOf(`(WITH RECURSIVE r(id) AS (SELECT 0::BIGINT UNION ALL ${step}) FROM r)`)).toBe(1225);
  expect(db.profile.daemons.reduce((sum, { rowsScanned }) => sum + rowsScanned, 0)).toBe(1000);
});

test("a signed address's query goes with the archive", async () => {
  expect(await sumOf(`'${places.web}/a.zip/x/a%20b.csv?sig=1'`)).toBe(499_500);
  expect(web.requests.at(-1)).toBe('/files/a.zip?sig=1');
});

test("the operator's SQLite source is open, and a log goes with its database", async () => {
  await db.rows(`ATTACH '${folder}/alone.db' AS alone`);
  expect([await sumOf('given.t'), await sumOf('alone.main.t')]).toEqual([499_500, 499_500]);
  expect((await db.rows('SHOW TABLES IN alone')).flatMap(Object.values)).toEqual(['main.t']);
  await expect(db.rows('INSERT INTO alone.t VALUES (1)')).rejects.toThrow('read-only');
});

test.each(
  [
    `FROM '${folder}/closed.zip/x'`,
    `FROM '${data}/link.zip/x'`,
    `FROM '${data}/a.zip/../../closed.zip/x'`,
    `ATTACH '${folder}/closed.db' AS closed`,
    `ATTACH '${folder}/live.db' AS closed`,
    `ATTACH '${folder}/linked.db' AS closed`,
    `COPY (SELECT 1) TO '${data}/other.xlsx' (APPEND)`,
  ].map((sql) => [sql.replace(folder, ''), sql]),
)('%s is refused', async (_, sql) => {
  await expect(db.rows(sql)).rejects.toMatchObject(refusal('outside what this server'));
});
