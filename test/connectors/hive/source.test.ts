import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { afterEach, describe, expect, it } from 'vitest';
import * as api from '../../../connectors/sources/hive/api.ts';
import { definitionOf } from '../../../connectors/sources/hive/definition.ts';
import { createSource } from '../../../connectors/sources/hive/index.ts';
import { locationOf } from '../../../connectors/sources/hive/locations.ts';
import { columnOf } from '../../../connectors/sources/hive/types.ts';
import { answer, type Handler, handler, readMessages } from '../../../connectors/thrift/index.ts';
import { useHarness } from '../harness.ts';
import { propertiesOf, storageOf, tableOf } from './records.ts';

const harness = useHarness();
const request = { mentionedNames: new Set<string>() };
const cleanUps: Array<() => unknown> = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

/** A stand-in for what the real metastore cannot be made to do. */
async function serve(handlers: Handler[]) {
  const sockets: Socket[] = [];
  const server = createServer(async (socket) => {
    sockets.push(socket.on('error', () => undefined));
    try {
      for await (const message of readMessages(socket, 1 << 24)) socket.write(await answer(handlers, message));
    } catch {
      socket.destroy();
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const hangUp = () => sockets.map((socket) => socket.destroy());
  const stop = () => [server.close(), hangUp()];
  cleanUps.push(stop);
  return { url: `thrift://127.0.0.1:${(server.address() as AddressInfo).port}`, sockets, hangUp, stop };
}

function open(url: string) {
  const source = createSource('hive', url);
  cleanUps.push(() => source.close());
  return { source, list: (signal = harness.context.signal) => source.listTables([], { ...harness.context, signal }) };
}

const LISTING = [handler(api.getAllDatabases, () => ['d']), handler(api.getAllTables, () => ['t'])];
const SILENCE = [handler(api.getAllDatabases, () => new Promise<never>(() => undefined))];

describe('the connection', () => {
  it('is kept, and made again when the server has closed it', async () => {
    const server = await serve(LISTING);
    const { list } = open(server.url);
    await list();
    expect(server.sockets).toHaveLength(1);
    server.hangUp();
    expect(await list()).toEqual([['d', 't']]);
    server.stop();
    await expect(list()).rejects.toMatchObject({
      code: 'UNAVAILABLE',
      message: expect.stringMatching(/cannot reach .*ECONNREFUSED/),
    });
  });

  it('goes to the next server when one is down or silent', async () => {
    const [down, silent, up] = await Promise.all([serve([]), serve(SILENCE), serve(LISTING)]);
    down.stop();
    expect(await open(`${down.url},${silent.url},${up.url}?timeout=1`).list()).toEqual([['d', 't']]);
    await expect(open(`${silent.url}?timeout=0.1`).list()).rejects.toThrow(/no answer in 0.1 seconds.*timeout=SECONDS/);
  });

  it('is closed by a cancellation', async () => {
    const controller = new AbortController();
    const server = await serve([handler(api.getAllDatabases, () => new Promise<never>(() => controller.abort()))]);
    await expect(open(server.url).list(controller.signal)).rejects.toMatchObject({ code: 'CANCELLED' });
    await expect.poll(() => server.sockets[0]?.readableEnded || server.sockets[0]?.destroyed).toBe(true);
  });

  it('tells what a server that hangs up may want', async () => {
    const server = await serve([handler(api.getAllDatabases, () => server.hangUp() && [])]);
    await expect(open(server.url).list()).rejects.toThrow(/without Kerberos/);
  });

  it.each([
    'thrift://',
    'thrift://ana:secret@host',
    'thrift://host/db',
    'thrift://host:99999',
    'thrift://host?ssl=true',
  ])('refuses %s', (url) => {
    expect(() => createSource('hive', url)).toThrow(
      /^The URL of source 'hive' is not valid\. Write thrift:\/\/host:9083, /,
    );
  });
});

it('fetches only the partitions that a scan keeps, in batches, also from a Hive before 2.3', async () => {
  harness.write('rows/data', '7\n');
  const storage = storageOf('text', `file:${harness.directory}/rows`);
  const table = { ...tableOf('d', 't', storage), partitionKeys: [{ name: 'n', type: 'int' }] };
  const batches: number[] = [];
  let dropped = '';
  const { url } = await serve([
    handler(api.getTable, () => table),
    handler(api.getPartitionNames, () => Array.from({ length: 20_000 }, (_, n) => `n=${n}`)),
    handler(api.getPartitionsByNames, ({ names }) => {
      batches.push(names.length);
      const parameters = propertiesOf({ numRows: '5' });
      return names.filter((name) => name !== dropped).map((name) => ({ values: [name.slice(2)], storage, parameters }));
    }),
  ]);
  const resolved = await open(url).source.resolve(['d', 't'], request, harness.context);
  expect(resolved.estimatedRows).toBe(100_000);
  const scan = {
    predicates: [{ sql: 'n < 700', columns: ['n'] }],
    sql: 'SELECT sum(id)::INT AS ids, sum(n)::INT AS ns FROM scan',
  };
  expect(await harness.scanRows(resolved, scan)).toEqual([{ ids: 4900, ns: 244_650 }]);
  expect(batches.sort((a, b) => a - b)).toEqual([3, 100, 300, 300]);
  dropped = 'n=5';
  await expect(harness.plan(resolved, scan)).rejects.toThrow(/were dropped while it was read/);
});

it.each([
  ['/user/hive/warehouse/', 'hdfs://nn:8020/elsewhere', ['hdfs://nn:8020/user/hive/warehouse']],
  ['s3a://lake/warehouse', 'hdfs://nn:8020/elsewhere', ['s3a://lake/warehouse']],
  ['/warehouse', 'https://host/warehouse', []],
  ['', 'file:/', []],
])("opens to a server's clients only the warehouse '%s'", async (setting, location, opened) => {
  const { url } = await serve([
    handler(api.getTableByRequest, () => ({ table: tableOf('d', 't', storageOf('text', '/t')) })),
    handler(api.getConfigValue, ({ name, fallback }) => (name === 'hive.metastore.warehouse.dir' ? setting : fallback)),
    handler(api.getDatabase, () => ({ location })),
  ]);
  const declared = await open(url).source.declare(['d', 't'], { ...harness.context, access: { allow: [], deny: [] } });
  expect(declared.openedFolders).toEqual(opened);
});

describe("a table's record", () => {
  const formatOf = (options: Record<string, string>, properties?: Record<string, string>) => {
    const table = tableOf('d', 't', storageOf('text', '/t', options), properties);
    return definitionOf(table).formatOf(table.storage);
  };

  it.each([
    ['decimal', 'DECIMAL(10,0)'],
    ['timestamp with local time zone', 'TIMESTAMP WITH TIME ZONE'],
    [
      'map<varchar(3), array<struct<`a:b`:decimal(5, 2),two words:char(2)>>>',
      'MAP(VARCHAR, STRUCT("a:b" DECIMAL(5,2), "two words" VARCHAR)[])',
    ],
  ])('has the type %s', (type, expected) => {
    expect(columnOf({ name: 'c', type }).type).toBe(expected);
  });

  it.each([
    'uniontype<int,string>',
    'interval_day_time',
    'int) FROM t --',
    'struct<>',
    `${'array<'.repeat(99)}int${'>'.repeat(99)}`,
  ])('cannot have type %#', (type) => {
    expect(() => columnOf({ name: 'c', type })).toThrow(/column c has the type/);
  });

  it('spells delimiters as Hive does', () => {
    expect(formatOf({ 'serialization.format': '9', 'colelction.delim': ';;', 'mapkey.delim': '-2' })).toMatchObject({
      fieldDelimiter: '\t',
      collectionDelimiter: ';',
      mapKeyDelimiter: 'þ',
    });
    expect(formatOf({ 'field.delim': ',' }, { 'field.delim': '|', 'skip.header.line.count': '2' })).toMatchObject({
      fieldDelimiter: '|',
      headerLines: 2,
    });
  });

  it('is refused where it would be misread', () => {
    expect(() => formatOf({ 'serialization.encoding': 'GBK' })).toThrow(/serialization.encoding'="GBK"/);
    expect(() => formatOf({ dateFormat: 'yyyy-dd-MM' }, { 'spark.sql.sources.provider': 'csv' })).toThrow(
      /option dateformat/,
    );
    expect(() => definitionOf({ ...tableOf('d', 't'), kind: 'INDEX_TABLE' })).toThrow(/kind INDEX_TABLE/);
  });

  it("has Spark's schema in parts", () => {
    const json = JSON.stringify({
      type: 'struct',
      fields: [
        { name: 'Day', type: 'date' },
        { name: 'N', type: 'long' },
      ],
    });
    const properties = {
      provider: 'parquet',
      'schema.numParts': '2',
      'schema.part.0': json.slice(0, 9),
      'schema.part.1': json.slice(9),
      'schema.numPartCols': '1',
      'schema.partCol.0': 'Day',
    };
    const named = Object.entries(properties).map(([key, value]) => [`spark.sql.sources.${key}`, value]);
    const table = tableOf(
      'd',
      't',
      storageOf('text', 'file:/placeholder', { path: 's3a://b/t' }),
      Object.fromEntries(named),
    );
    expect(definitionOf(table)).toMatchObject({
      columns: [{ name: 'N', type: 'BIGINT' }],
      partitionColumns: [{ name: 'Day' }],
      location: 's3a://b/t',
      listsPartitions: false,
    });
  });

  it("has locations in Hadoop's spelling", () => {
    expect(['file:/a%2Fb', 'file:///a', 's3n://b/k', 'hdfs:/a'].map(locationOf)).toEqual([
      '/a%2Fb',
      '/a',
      's3://b/k',
      'hdfs:///a',
    ]);
    expect(() => locationOf('a/b')).toThrow(/not absolute/);
  });
});
