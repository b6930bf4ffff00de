import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { blockCodec } from '../../../connectors/formats/block-codecs.ts';
import { cutInto } from '../../../connectors/storage/ranges.ts';
import { storedFormatOf } from '../../../connectors/tables/declared/hive-properties.ts';
import { resolveDeclared } from '../../../connectors/tables/declared/snapshot.ts';
import { connect } from '../../../coordinator/library.ts';
import { sparkProgram } from '../../services/spark/installation.ts';
import { cachedFolder } from '../../services/support/cache.ts';
import { run } from '../../services/support/tools.ts';
import { uploadToHdfs, uploadToS3 } from '../../support/upload.ts';
import { useHdfs, useS3 } from '../../writes/support.ts';
import { damagedCopies, unlessRefused, useInputs } from '../inputs/support.ts';

// Java's ORC writer and Hadoop's SequenceFile.Writer are the judges.
const TIMES = [
  ...[
    '0001-01-03 00:00:00',
    '1000-02-28 23:59:59.5',
    '1000-03-01 00:00:00',
    '1582-10-04 12:00:00',
    '1582-10-15 00:00:00',
  ],
  ...['1899-06-01 12:00:00.25', '1925-07-01 00:00:00', '1969-12-30 23:59:59.999999', '1969-07-20 20:17:40.000999'],
  ...['1970-01-02 00:00:00.001', '2015-01-01 00:00:00', '2024-03-10 01:59:59.999999', '2024-03-10 03:00:00'],
  ...['2024-07-01 12:00:00.123456', '2500-07-01 00:00:00', '9999-12-31 23:59:59.999999'],
];
const source = readFileSync(new URL('../../services/spark/HadoopFiles.java', import.meta.url));
const version = createHash('sha256').update(source).update(TIMES.join()).digest('hex').slice(0, 8);
const folder = await cachedFolder(`hadoop-files-${version}`, async (cwd) =>
  run([...(await sparkProgram('HadoopFiles', cwd, {})), ...TIMES], { cwd }),
);

const [hdfs, s3] = await Promise.all([useHdfs(), useS3()]);
const { harness, rows } = useInputs();

describe('ORC', () => {
  test.each(readdirSync(join(folder, 'times')))('times are those that the writer was given in %s', async (name) => {
    const sql =
      "SELECT moment::VARCHAR moment, day::VARCHAR AS day, replace(instant::VARCHAR, '+00', '') instant FROM scan";
    const expected = TIMES.map((time) => ({ moment: time, day: time.slice(0, 10), instant: time }));
    expect(await rows(join(folder, 'times', name), sql)).toEqual(expected);
  });

  test.each([
    ['day', 'DATE', '0001-01-03'],
    ['moment', 'TIMESTAMP', TIMES[0]],
    ['moment', 'TIMESTAMP', TIMES.at(-1)],
  ])('statistics do not hide the %s %s %s', async (column, type, text) => {
    const filters = [{ kind: 'compare', column: [column], op: '=', value: { type, text } }] as const;
    const table = await harness.files(join(folder, 'times'));
    expect((await harness.plan(table, { filters })).splits).toHaveLength(readdirSync(join(folder, 'times')).length);
  });

  test.each(['NONE', 'ZLIB', 'SNAPPY', 'LZ4', 'ZSTD'])('numbers and CHARs, packed with %s', async (codec) => {
    const file = join(folder, `numbers_${codec}`);
    const columns = "{big: 'BIGINT', price: 'DECIMAL(18,9)', wide: 'DECIMAL(38,20)', code: 'VARCHAR'}";
    const written = `WITH typed AS MATERIALIZED (FROM read_csv('${file}.csv', header = false, columns = ${columns})) SELECT COLUMNS(*)::VARCHAR FROM typed`;
    const expected = await harness.kernel.rows(written, harness.context.statement);
    expect(await rows(`${file}.orc`, 'SELECT COLUMNS(*)::VARCHAR FROM scan')).toEqual(expected);
  });

  test.skipIf(!hdfs)('stripes on HDFS are read beside their blocks', async () => {
    await uploadToHdfs(hdfs.env, join(folder, 'times'), `${hdfs.path}/times`, { replication: 1 });
    const { splits } = await harness.plan(await harness.files(`${hdfs.url}/times`));
    expect(splits).toMatchObject(readdirSync(join(folder, 'times')).map(() => ({ dataNodes: [expect.any(String)] })));
  });

  test.each(['lz4', 'zstd'] as const)("%s is unpacked alike without the kernel's codecs", async (name) => {
    const bytes = readFileSync(join(folder, `numbers_${name.toUpperCase()}.orc`));
    // The stripe's chunks follow the magic bytes, and some are left unpacked.
    let at = 3;
    while (bytes[at] & 1) at += 3 + (bytes.readUIntLE(at, 3) >> 1);
    const chunk = bytes.subarray(at + 3, at + 3 + (bytes.readUIntLE(at, 3) >> 1));
    const unpack = async (hasKernelCodecs: boolean) =>
      (await blockCodec(name, hasKernelCodecs))(chunk, 5000).toString('hex');
    expect(await unpack(false)).toBe(await unpack(true));
  });

  test.each([
    ['numbers_LZO.orc', 'compressed with LZO'],
    ['encrypted.orc', 'encrypted columns'],
  ])('%s is refused by name', async (name, reason) => {
    await expect(rows(join(folder, name))).rejects.toMatchObject({
      code: 'UNSUPPORTED',
      message: expect.stringContaining(reason),
    });
  });
});

describe('SequenceFile', () => {
  const KINDS = readdirSync(join(folder, 'sequences'));
  const digits = Array.from({ length: 70_000 }, (_, at) => at).join('');
  const ROWS = [
    ...Array.from({ length: 200 }, (_, id) => ({ id, text: `é\n${digits.slice(0, id === 199 ? 300_000 : id)}` })),
    { id: null, text: null },
  ];

  function bytesOfKind(kind: string) {
    const text = readFileSync(join(folder, 'sequences', kind, '000000_0'), 'latin1');
    // A class's name follows its length.
    return Buffer.from(
      text.replace(/.HadoopFiles\$PortableZstd/s, '\x2corg.apache.hadoop.io.compress.ZStandardCodec'),
      'latin1',
    );
  }

  function declare(name: string, bytes: Buffer) {
    const location = join(harness.write(`${name}/000000_0`, bytes), '..');
    const columns = [
      { name: 'id', type: 'INTEGER' },
      { name: 'text', type: 'VARCHAR' },
    ];
    const format = storedFormatOf('sequence', { 'field.delim': '|' });
    const table = { name, columns, partitionColumns: [], location, format, partitions: [] };
    return resolveDeclared(table, { mentionedNames: new Set() }, harness.context);
  }

  test.each(KINDS)('%s gives each row once, wherever it is split', async (kind) => {
    const bytes = bytesOfKind(kind);
    const table = await declare(kind, bytes);
    expect(await harness.scanRows(table)).toEqual(ROWS);
    const plan = await harness.plan(table);
    const [split] = plan.splits;
    const marker =
      bytes.indexOf(bytes.subarray(split.part.piece.header.length - 16, split.part.piece.header.length), 500) - 4;
    const cuts = [
      0,
      10,
      marker,
      marker + 1,
      ...cutInto({ start: marker + 2, end: bytes.length }, 40_000).map(({ end }) => end),
    ];
    const found = [];
    for (const [at, end] of cuts.slice(1).entries()) {
      const part = { ...split.part, piece: { ...split.part.piece, start: cuts[at], end } };
      found.push(...(await harness.readSplits(table, plan, [{ ...split, part }])));
    }
    expect(found).toEqual(ROWS);
  });

  test.each(['none', 'zlib_RECORD', 'snappy_BLOCK', 'lz4_BLOCK'])(
    'damage to %s gives rows or an error that names the file',
    async (kind) => {
      const read = async (name: string, bytes: Buffer) =>
        harness.scanRows(await declare(name, bytes), { columns: ['id'] });
      const bytes = bytesOfKind(kind);
      await expect(read(`cut_${kind}`, bytes.subarray(0, -5))).rejects.toThrow(
        /000000_0': the SequenceFile is cut off/,
      );
      let number = 0;
      const start = bytes.subarray(0, bytes.indexOf('ffffffff', 1500, 'hex'));
      for (const copy of damagedCopies(start, 15)) await unlessRefused(read(`${kind}_${number++}`, copy), '000000_0');
    },
    600_000,
  );

  test('a table is declared in SQL, and cannot be written', async () => {
    const db = await connect({ memory: '512MB' });
    onTestFinished(() => db.close());
    const layout = "ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'\nSTORED AS SEQUENCEFILE";
    await db.rows(
      `CREATE EXTERNAL TABLE sequenced (id INT, text STRING) ${layout} LOCATION '${folder}/sequences/gzip_BLOCK'`,
    );
    expect(await db.rows('FROM sequenced')).toEqual(ROWS);
    expect((await db.rows('SHOW CREATE TABLE sequenced'))[0].result).toContain(layout);
    await expect(db.rows("INSERT INTO sequenced VALUES (1, 'a')")).rejects.toThrow(
      'SequenceFile, which cannot be written',
    );
  });

  test.skipIf(!hdfs || !s3)('daemons read a table on HDFS and on S3', async () => {
    const local = `${folder}/sequences/snappy_BLOCK`;
    await Promise.all([uploadToHdfs(hdfs.env, local, `${hdfs.path}/seq`), uploadToS3(s3.env, local, `${s3.url}/seq`)]);
    const db = await connect({ daemons: 2, memory: '256MB' });
    onTestFinished(() => db.close());
    for (const [name, { url }] of Object.entries({ on_hdfs: hdfs, on_s3: s3 })) {
      await db.rows(`CREATE EXTERNAL TABLE ${name} (id INT, text STRING)
        ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' STORED AS SEQUENCEFILE LOCATION '${url}/seq'`);
      expect(await db.rows(`FROM ${name} ORDER BY id NULLS LAST`)).toEqual(ROWS);
    }
  });

  test('a path is refused with what to do', async () => {
    await expect(rows(join(folder, 'sequences/none'))).rejects.toThrow('STORED AS SEQUENCEFILE');
  });
});
