import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { type Connection, connect } from '../../coordinator/library.ts';
import { run, workspace } from '../catalog/support.ts';
import { runPython } from '../connectors/inputs/support.ts';
import { requireService } from '../services/index.ts';
import { removeFromHdfs, removeFromS3, uploadToHdfs, uploadToS3 } from '../support/upload.ts';

const [s3, hdfs] = await Promise.all([requireService('s3'), requireService('hdfs')]);
const { folder, write } = workspace();
let db: Connection;

const FILES = `
import bz2, gzip, os, zipfile
from xml.etree import ElementTree as tree
os.makedirs('data')
log = ''.join(f'h - - [05/Mar/2024:10:01:00 +0000] "GET /{n} HTTP/1.1" 200 {n}\\n' for n in range(5000)).encode()
root = tree.Element('list')
for n in range(5000):
    tree.SubElement(tree.SubElement(root, 'item', n=str(n)), 'note').text = f'<{n}>\\n&'
for name, content in [('a.log', log), ('a.xml', tree.tostring(root))]:
    for suffix, opener in [('', open), ('.gz', gzip.open), ('.bz2', bz2.open)]:
        with opener(f'data/{name}{suffix}', 'wb') as file:
            file.write(content)
    with zipfile.ZipFile(f'data/{name[2:]}.zip', 'w', zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
`;

beforeAll(async () => {
  for (const [name, value] of Object.entries({ ...s3, ...hdfs })) vi.stubEnv(name, value);
  await runPython(FILES, folder);
  db = await connect({ workingDirectory: folder, daemons: 2, memory: '512MB' });
  await db.rows('SET shortcuts = false');
});
afterAll(() => db.close());

const UPLOADS: Record<string, () => Promise<string>> = {
  local: async () => 'data',
  async s3() {
    const bucket = `s3://logs-${randomUUID()}`;
    await uploadToS3(s3, join(folder, 'data'), `${bucket}/data`);
    onTestFinished(() => removeFromS3(s3, bucket));
    return `${bucket}/data`;
  },
  async hdfs() {
    const path = `/tmp/logs-${randomUUID()}`;
    await uploadToHdfs(hdfs, join(folder, 'data'), path);
    onTestFinished(() => removeFromHdfs(hdfs, path));
    return `hdfs://${path}`;
  },
};

test.each(Object.keys(UPLOADS))('daemons read plain and packed files from %s', async (storage) => {
  const at = await UPLOADS[storage]();
  const [logs, xmls] = ['log', 'xml'].map((kind) => `['${at}/a.${kind}*', '${at}/${kind}.zip']`);
  for (const [table, value] of [
    [`read_lines(${logs}, piece_size => 50000)`, "split_part(line, ' ', -1)::INT"],
    [`read_log(${logs}, format => 'common', piece_size => 50000)`, 'bytes'],
    [String.raw`read_log(${logs}, pattern => '.* (?<n>\d+)', piece_size => 50000)`, 'n'],
    [`read_xml(${xmls})`, "if(note = '<' || n || E'>\\n&', n, 0)"],
  ]) {
    const sums = await run(db, `SELECT count(*), sum(${value}) FROM ${table} GROUP BY filename`);
    expect(sums, table).toEqual(Array(4).fill('5000 12497500'));
  }
});

test('one log is split among the daemons', async () => {
  await run(db, "SELECT sum(bytes) FROM read_log('data/a.log', format => 'common', piece_size => 50000)");
  expect(db.profile?.daemons.map(({ rowsScanned }) => rowsScanned > 1000)).toEqual([true, true]);
});

test('a search for text gives the lines that a full read gives', async () => {
  write('search.log', "it's\n\nits it's it's\x1e\r\nno\nit's");
  for (const condition of ["LIKE '%t''s%'", "NOT LIKE '%t''s%'", "LIKE '%no%' OR line LIKE '%s%'", "LIKE '%none%'"]) {
    const all = await run(db, `SELECT line FROM (SELECT line || '' AS line FROM 'search.log') WHERE line ${condition}`);
    expect(await run(db, `FROM 'search.log' WHERE line ${condition}`)).toEqual(all);
  }
});

const regexTable = (name: string, columns: string, pattern: string) =>
  `CREATE EXTERNAL TABLE ${name} (${columns}) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
  WITH SERDEPROPERTIES ('input.regex' = '${pattern}') LOCATION 'hits' TBLPROPERTIES ('skip.header.line.count' = '1')`;

test("RegexSerDe takes a pattern with or without Hive's escapes, and shows it again in either dialect", async () => {
  write('hits/0.log', 'heading\n[a] 1\n[-] -\n');
  for (const pattern of [String.raw`\[(\S+)\] (\S+)`, String.raw`\\[(\\S+)\\] (\\S+)`]) {
    expect(await run(db, regexTable('t', 's STRING, n INT', pattern), 'FROM t')).toEqual(['a 1', '- null']);
    for (const dialect of ['impala', 'standard']) {
      const [statement] = await run(db, `SET dialect = ${dialect}`, 'SHOW CREATE TABLE t');
      expect(await run(db, 'DROP TABLE t', statement, 'SELECT * FROM t')).toEqual(['a 1', '- null']);
    }
    await run(db, 'DROP TABLE t');
  }
  await expect(run(db, regexTable('t', 's STRING', '(.)(.)'))).rejects.toThrow('has 2 for 1');
  await expect(run(db, regexTable('t', 's STRING', '(.*1)'), 'FROM t')).rejects.toThrow("0.log', line 3: ");
  await expect(run(db, "INSERT INTO t VALUES ('x')")).rejects.toThrow('cannot be written');
});

test('a daemon outlives a pattern that backtracks without end', async () => {
  const endless = "FROM read_log('data/a.log', pattern => '(?<a>(?:.+)+)!', all_varchar => true)";
  await expect(run(db, endless)).rejects.toThrow('line 1: matching');
  expect(await run(db, "SELECT count(*) FROM 'data/a.log*'")).toEqual(['15000']);
  expect(db.profile?.daemons).toHaveLength(2);
});
