import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { createSource } from '../../../connectors/sources/hive/index.ts';
import { listPartitions } from '../../../connectors/tables/declared/partitions.ts';
import { type Connection, connect } from '../../../coordinator/library.ts';
import { refusal, useCluster } from '../../access/support.ts';
import { requireService } from '../../services/index.ts';
import { runSpark } from '../../services/spark/installation.ts';
import { removeFromHdfs, uploadToHdfs } from '../../support/upload.ts';
import { container, long, record } from '../avro/containers.ts';
import { useHarness } from '../harness.ts';
import { ACID_STORAGE, addPartitions, createTable, propertiesOf, send, storageOf, tableOf } from './records.ts';
import {
  COLUMNS,
  creations,
  OLD_DAYS,
  OUR_ROWS,
  OUR_TABLES,
  printing,
  RAW_TABLES,
  registrations,
  TYPED_TABLES,
} from './spark-script.ts';

const [env, hdfs] = await Promise.all([requireService('hive'), requireService('hdfs')]);

describe.skipIf(!env)('a Hive metastore with tables that Spark wrote', () => {
  const { TEST_HIVE_URL: url = '', TEST_HIVE_WAREHOUSE: warehouse = '' } = env ?? {};
  const database = `db_${randomUUID().slice(0, 8)}`;
  const hive = `hive.${database}`;
  const home = join(warehouse, `${database}.db`);
  const harness = useHarness();
  const { startCluster } = useCluster();
  const source = env && createSource('hive', url);
  const sparkRows = new Map<string, unknown>();
  let db: Connection;

  const arrays = async (sql: string, on = db) => (await on.rows(sql)).map((row) => Object.values(row));
  const inferred = () => printing(`(SELECT * EXCEPT (moment) FROM parquet.\`${harness.directory}/our_parquet\`)`);
  const create = (table) => send(url, createTable, { table });

  beforeAll(async () => {
    db = await connect({ sources: { hive: url } });
    const folder = harness.directory;
    for (const [name, [, content]] of Object.entries(RAW_TABLES)) harness.write(`${name}/data`, content);
    for (const [name, format] of Object.entries(OUR_TABLES)) {
      const layout = `PARTITIONED BY (label, since) ${format} LOCATION '${folder}/${name}'`;
      await db.rows(`CREATE EXTERNAL TABLE ${database}_${name} ${layout} AS ${OUR_ROWS}`);
    }
    const statements = [
      `CREATE DATABASE ${database} LOCATION '${home}'`,
      `USE ${database}`,
      ...creations(folder),
      ...registrations(folder, database),
      ...['source', ...Object.keys(OUR_TABLES)].map(printing),
      inferred(),
      printing('(SELECT * EXCEPT (moment) FROM source)'),
      ...Object.keys(RAW_TABLES).map((name) => `SELECT * FROM ${name}`),
    ];
    for (const [index, rows] of (await runSpark(url, folder, statements)).entries())
      sparkRows.set(statements[index], rows);

    const storages = {
      2: storageOf('parquet', join(folder, 'elsewhere')),
      3: storageOf('text'),
      10: storageOf('rcfile'),
    };
    const partitions = Object.entries(storages).map(([month, storage]) => {
      return { database, table: 'mixed', values: [month.padStart(2, '0')], storage, parameters: propertiesOf() };
    });
    await send(url, addPartitions, { partitions });
  });

  afterAll(async () => {
    await Promise.all([db?.close(), source?.close()]);
    rmSync(home, { recursive: true, force: true });
  });

  it.each(Object.keys(TYPED_TABLES))('reads every type from %s', async (name) => {
    const types = (await arrays(`DESCRIBE SELECT * FROM ${hive}.${name}`)).map(([, type]) => type);
    expect(types).toEqual(['INTEGER', ...COLUMNS.map(([, , type]) => type), 'VARCHAR', 'DATE']);
    // Hive's Avro and Spark's JSON have milliseconds.
    const moment = name === 'hive_avro' || name === 'spark_json' ? "date_trunc('millisecond', moment)" : 'moment';
    const expected = await db.rows(`SELECT * REPLACE (${moment} AS moment) FROM (${OUR_ROWS}) ORDER BY id`);
    expect(await db.rows(`SELECT * FROM ${hive}.${name} ORDER BY id`)).toEqual(expected);
  });

  it.each(Object.keys(RAW_TABLES))('reads %s as Spark does', async (name) => {
    expect(await arrays(`SELECT * FROM ${hive}.${name}`)).toEqual(sparkRows.get(`SELECT * FROM ${name}`));
  });

  it.each(Object.keys(OUR_TABLES))('has Spark read equal values from %s', (name) => {
    expect(sparkRows.get(printing('source'))).toHaveLength(2);
    expect(sparkRows.get(printing(name))).toEqual(sparkRows.get(printing('source')));
  });

  it('has Spark find the columns and partitions of our Parquet by itself', () => {
    expect(sparkRows.get(inferred())).toEqual(sparkRows.get(printing('(SELECT * EXCEPT (moment) FROM source)')));
  });

  it("unpacks Hadoop's codecs", async () => {
    const sums = await arrays(
      `SELECT codec, sum(id)::DOUBLE, any_value(parse_filename(input__file__name)) FROM ${hive}.packed GROUP BY 1 ORDER BY 1`,
    );
    expect(sums).toEqual(
      ['deflate', 'gzip', 'snappy'].map((codec) => [
        codec,
        1_249_975_000,
        expect.stringContaining(`.${codec.replace('gzip', 'gz')}`),
      ]),
    );
  });

  it('reads partitions in their own places and formats, and only those that the metastore lists', async () => {
    mkdirSync(join(home, 'mixed/month=4'));
    writeFileSync(join(home, 'mixed/month=4/data'), '4\n');
    const query = `SELECT * FROM ${hive}.mixed WHERE month * 2 < 20`;
    expect(await arrays(query)).toEqual([
      [1, 1],
      [2, 2],
    ]);
    expect((await arrays(`EXPLAIN ${query}`)).join()).toContain('partitions: 3 of 4');
    await expect(db.rows(`FROM ${hive}.mixed`)).rejects.toThrow(
      `partition month=10 of ${hive}.mixed: it is stored as RCFile`,
    );
    rmSync(join(home, 'mixed/month=03'), { recursive: true });
    await expect(db.rows(query)).rejects.toThrow(/its folder '.*month=03' does not exist/);
  });

  it("follows Spark's own schema and statistics", async () => {
    expect(await db.rows(`SELECT COLUMNS(*)::VARCHAR FROM HIVE.${database.toUpperCase()}.Cased LIMIT 1`)).toEqual([
      { OrderId: '0', SeenAt: '2024-03-01 12:00:00' },
    ]);
    const table = await source.resolve([database, 'cased'], { mentionedNames: new Set() }, harness.context);
    expect(table.estimatedRows).toBe(1000);
    expect(await arrays(`SELECT code, name, added FROM ${hive}.padded WHERE code = 'ab'`)).toEqual([
      ['ab', 'ab ', null],
    ]);
    await expect(db.rows(`SELECT preset FROM ${hive}.padded`)).rejects.toThrow(/column 'preset', whose default value/);
    expect(await db.rows(`FROM ${hive}.vacant`)).toEqual([]);
  });

  it('gives the dates that Spark was given, from its Julian calendar', async () => {
    const values = ['day', 'moment', 'nested.local', 'nested.days[day][1][1]'].map(
      (value) => `strftime(${value}, '%Y-%m-%d %H')`,
    );
    expect(await arrays(`SELECT ${values} FROM ${hive}.julian ORDER BY day`)).toEqual(
      OLD_DAYS.map((day) => values.map(() => `${day} 00`)),
    );
    const first = `SELECT day::VARCHAR FROM '${home}/julian' WHERE day = DATE '0001-01-01'`;
    expect(await arrays(first)).toEqual([['0001-01-01']]);
  });

  it.each(['hive_escaped', 'raw_csv', 'spark_parquet'])('makes a table LIKE %s', async (name) => {
    await db.rows(`CREATE TEMPORARY TABLE ${name} LIKE ${hive}.${name}`);
    const layoutOf = async (table: string) =>
      /\(\n.*STORED AS \w+/s.exec(String(await arrays(`SHOW CREATE TABLE ${table}`)))[0];
    expect(await layoutOf(name)).toBe(await layoutOf(`${hive}.${name}`));
  });

  it.each(['spark_chars', 'hive_chars'])('drops the padding of the CHARs inside the columns of %s', async (name) => {
    const query = `SELECT s.name, s.code, m['k'][1] FROM ${hive}.${name} WHERE s.code = 'ab'`;
    expect(await arrays(query)).toEqual([['ab ', 'ab', 'v']]);
  });

  it.each(['literal', 'url'])("reads older Avro files by the defaults and aliases in a schema's %s", async (kind) => {
    const fields = [
      { name: 'id', type: 'int', aliases: ['number'] },
      { name: 'preset', type: 'int', default: 7 },
    ];
    const schema = JSON.stringify({ type: 'record', name: 'r', fields });
    const value = kind === 'url' ? `file://${harness.write('preset.avsc', schema)}` : schema;
    harness.write('preset/data', container(record({ number: 'int' }), [[1, long(1)]]));
    const [name, folder] = [`preset_${kind}`, join(harness.directory, 'preset')];
    await create(tableOf(database, name, storageOf('avro', folder), { [`avro.schema.${kind}`]: value }));
    await db.rows(`CREATE TEMPORARY TABLE ${name} (id INT, preset INT) STORED AS AVRO LOCATION '${folder}'
      TBLPROPERTIES ('avro.schema.${kind}' = '${value}')`);
    for (const table of [`${hive}.${name}`, name]) expect(await arrays(`FROM ${table}`)).toEqual([[1, 7]]);
  });

  it("takes an Avro table's columns from its schema as it is now", async () => {
    const schemaOf = (...names: string[]) =>
      JSON.stringify({ type: 'record', name: 'r', fields: names.map((name) => ({ name, type: 'long' })) });
    const path = harness.write('schema.avsc', schemaOf('id'));
    await create(tableOf(database, 'evolved', storageOf('avro'), { 'avro.schema.url': `file://${path}` }));
    writeFileSync(path, schemaOf('id', 'later'));
    expect((await arrays(`DESCRIBE SELECT * FROM ${hive}.evolved`)).map(([name]) => name)).toEqual(['id', 'later']);
  });

  it('lists and declares tables', async () => {
    expect(await source.listTables([database.toUpperCase()], harness.context)).toContainEqual([database, 'a_view']);
    expect(await source.listTables([], harness.context)).toContainEqual([database, 'mixed']);
    const declared = await source.declare([database, 'spark_parquet'], harness.context);
    expect(await listPartitions(declared, harness.context)).toMatchObject([
      { values: ['a/b=c %2F:é', '2024-03-01'], format: { name: 'parquet' }, files: [{}] },
      { values: [null, null], files: [{}] },
    ]);
    expect(await arrays(`SHOW TABLES IN "${hive}" LIKE 'cas*'`)).toEqual([['cased']]);
    expect(await arrays(`SELECT name FROM "${hive}"."padded"`)).toEqual([['ab ']]);
    expect(await arrays(`SHOW TABLES IN ${hive} LIKE 'cas*'`)).toEqual([['cased']]);
    expect((await arrays(`SHOW PARTITIONS ${hive}.packed`)).map(([codec]) => codec)).toEqual(
      expect.arrayContaining(['deflate', 'gzip', 'snappy']),
    );
    for (const name of [`${hive}.nothing`, 'hive.nowhere.nothing', 'hive.nothing']) {
      await expect(db.rows(`FROM ${name}`)).rejects.toMatchObject({
        code: 'NOT_FOUND',
        message: expect.stringContaining(`Table ${name} does not exist`),
      });
    }
  });

  it.each([
    ['rcfile', 'stored as RCFile'],
    ['footed', 'skip.footer.line.count'],
    ['acid', 'transactional (ACID)', { transactional: 'true' }],
    ['iceberg', 'the Iceberg catalog other', { table_type: 'ICEBERG', 'iceberg.catalog': 'other' }],
    ['jdbc', "Spark's provider jdbc", { 'spark.sql.sources.provider': 'jdbc' }],
    ['hbase', 'storage handler HBaseStorageHandler', { storage_handler: 'HBaseStorageHandler' }],
  ])('refuses %s by name', async (name, reason, properties?) => {
    if (properties)
      await create(tableOf(database, name, name === 'acid' ? ACID_STORAGE : storageOf('text'), properties));
    const message = expect.stringContaining(reason);
    await expect(db.rows(`FROM ${hive}.${name}`)).rejects.toMatchObject({ code: 'UNSUPPORTED', message });
  });

  it("gives a server's clients the warehouse's tables, and nothing more than is allowed", async () => {
    const address = await startCluster(['--source', `hive=${url}`, '--allow', join(harness.directory, 'raw_text')]);
    const client = await connect({ coordinator: address, secret: '' });
    const tables = [...Object.keys(TYPED_TABLES), 'raw_text', 'cased'];
    try {
      for (const query of tables.map((name) => `FROM ${hive}.${name} ORDER BY ALL`)) {
        expect(await client.rows(query), query).toEqual(await db.rows(query));
      }
      await expect(client.rows(`FROM ${hive}.raw_csv`)).rejects.toMatchObject(refusal('raw_csv'));
      await expect(client.rows(`FROM ${hive}.mixed WHERE month = 2`)).rejects.toMatchObject(refusal('elsewhere'));
      await expect(client.rows(`FROM ${hive}.cased, '${home}/cased'`)).rejects.toMatchObject(refusal('cased'));
      await expect(client.rows("ATTACH 'thrift://127.0.0.1:1' AS other")).rejects.toMatchObject(refusal('other'));
    } finally {
      await client.close();
    }
  });

  it.skipIf(!hdfs)('reads a table on HDFS beside its blocks', async () => {
    vi.stubEnv('HADOOP_CONF_DIR', hdfs.HADOOP_CONF_DIR);
    vi.stubEnv('HADOOP_USER_NAME', hdfs.HADOOP_USER_NAME);
    onTestFinished(() => removeFromHdfs(hdfs, `/${database}`));
    await uploadToHdfs(hdfs, join(home, 'hive_text'), `/${database}`, { replication: 1 });
    const [nameNode] = /hdfs:\/\/[\d.:]+/.exec(readFileSync(join(hdfs.HADOOP_CONF_DIR, 'core-site.xml'), 'utf8'));
    const partitionKeys = [
      { name: 'label', type: 'string' },
      { name: 'since', type: 'date' },
    ];
    await create({ ...tableOf(database, 'remote', storageOf('text', `${nameNode}/${database}`)), partitionKeys });
    const values = ['a/b=c %2F:é', '2024-03-01'];
    await send(url, addPartitions, {
      partitions: [{ database, table: 'remote', values, storage: storageOf('text'), parameters: propertiesOf() }],
    });

    const table = await source.resolve([database, 'remote'], { mentionedNames: new Set() }, harness.context);
    expect(table.isOnHdfs).toBe(true);
    expect((await harness.plan(table)).splits).toMatchObject([{ dataNodes: [expect.any(String)] }]);
    expect(await arrays(`SELECT id, label, since::VARCHAR FROM ${hive}.remote`)).toEqual([[0, ...values]]);

    const closed = { ...harness.context, access: { allow: [], deny: [] } };
    const declared = await source.declare([database, 'remote'], closed);
    await expect(listPartitions(declared, closed)).rejects.toMatchObject(refusal(database));
    expect(await listPartitions({ ...declared, openedFolders: [declared.location] }, closed)).toMatchObject([
      { files: [{}] },
    ]);
  });

  it('reads on daemons', async () => {
    const cluster = await connect({ daemons: 2, sources: { hive: url } });
    const query = `SELECT t.*, n FROM ${hive}.hive_text t JOIN (SELECT id, count(*) AS n FROM ${hive}.packed GROUP BY id) USING (id) ORDER BY id`;
    try {
      expect(await cluster.rows(query)).toEqual(
        await db.rows(`SELECT *, 3::BIGINT AS n FROM (${OUR_ROWS}) ORDER BY id`),
      );
      expect(cluster.profile?.daemons.filter(({ rowsScanned }) => rowsScanned > 0)).toHaveLength(2);
    } finally {
      await cluster.close();
    }
  });
});
