import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { quoteName, quoteText } from '../../base/index.ts';
import { format as parquet } from '../../connectors/formats/parquet/index.ts';
import { startCoordinator } from '../../coordinator/index.ts';
import { refusal } from '../access/support.ts';
import { untilHot } from '../hot/support.ts';
import { ask } from '../support/answers.ts';
import { uploadToHdfs, uploadToS3 } from '../support/upload.ts';
import { filesUnder, uniqueName, useFolder, useHdfs, useS3, useSession } from '../writes/support.ts';
import { contentsOf, openSession, writtenTables } from './support.ts';

const folder = useFolder();
const [tables, hdfs, s3] = await Promise.all([writtenTables(), useHdfs(), useS3()]);
const { all = [], named = {} } = tables ?? {};
const { session, rows, run } = await useSession({ workingDirectory: folder, memory: '512MB' });
await run("SET TimeZone = 'Asia/Kolkata'");

/** A copy that a test may damage. */
function copyOf(name: string) {
  const copy = join(folder, uniqueName());
  cpSync(named[name].path, copy, { recursive: true });
  const find = (pattern: RegExp) =>
    filesUnder(copy)
      .filter((path) => pattern.test(path) && !path.endsWith('.crc'))
      .map((path) => join(copy, path));
  return { copy, find };
}

const planOf = async (sql: string) => (await rows(`EXPLAIN ${sql}`)).join('\n');
const sumOf = (from: string) => `SELECT count(*), sum(hash(*COLUMNS(*))) FROM ${from}`;

describe.skipIf(!tables).each(all)('$name', ({ name, path, at, answer }) => {
  const table = `'${path}' ${at}`;

  test("gives its writer's answer", async () => {
    expect(await contentsOf(session, table)).toEqual(await contentsOf(session, `'${answer}'`));
    expect(await rows(`SELECT count(*) FROM ${table}`)).toEqual(await rows(`SELECT count(*) FROM '${answer}'`));
    expect(await rows(`FROM ${table} LIMIT 5`)).toHaveLength(5);
  });

  test('loses no row to pruning', async () => {
    const { names, types, rows: sample } = await ask(session, `FROM '${answer}' ORDER BY hash(*COLUMNS(*)) LIMIT 2`);
    const conditions = names.flatMap((column, position) => {
      if (/^(STRUCT|MAP)|\]$/.test(types[position])) return [];
      const [one, other] = sample.map(
        (row) => `CAST(${row[position] === null ? 'NULL' : quoteText(row[position])} AS ${types[position]})`,
      );
      return [`= ${one}`, `>= ${other}`, `<= ${one}`, 'IS NULL', `IN (${one}, ${other})`].map(
        (test) => `${quoteName(column)} ${test}`,
      );
    });
    if (names.includes('nest')) conditions.push(name === 'keyed' ? 'nest.z = 3' : 'nest.inner.x = 10', 'nest IS NULL');
    const counts = conditions.map((condition) => `count(*) FILTER (${condition})`);
    const [expected] = (await ask(session, `SELECT ${counts.join(', ')} FROM '${answer}'`)).rows;
    const found: string[] = [];
    for (const condition of conditions)
      found.push(`${condition}: ${await rows(`SELECT count(*) FROM ${table} WHERE ${condition}`)}`);
    expect(found).toEqual(conditions.map((condition, index) => `${condition}: ${expected[index]}`));
  });
});

describe.skipIf(!tables)('tables of other writers', () => {
  const elsewhere = ['evolved', 'vectors', 'keyed', 'imported', 'delta_numbered', 'delta_sales'];

  test.skipIf(!hdfs || !s3)('give the same answers on HDFS and S3, on daemons', async () => {
    const cluster = await openSession({ daemons: 2, memory: '256MB' });
    for (const name of elsewhere) {
      await Promise.all([
        uploadToHdfs(hdfs.env, named[name].path, `${hdfs.path}/${name}`),
        uploadToS3(s3.env, named[name].path, `${s3.url}/${name}`),
      ]);
      const expected = await rows(sumOf(`'${named[name].answer}'`));
      for (const { url } of [hdfs, s3])
        expect(await cluster.rows(sumOf(`'${url}/${name}'`)), `${url}/${name}`).toEqual(expected);
    }
    await expect(rows(`FROM '${s3.url}/evolved/data'`)).rejects.toThrow(`'${s3.url}/evolved' is an Iceberg table`);
  });

  test('show no deleted row when they are hot', async () => {
    for (const name of ['vectors', 'keyed', 'delta_numbered']) {
      const { path, answer } = named[name];
      const column = name === 'keyed' ? 'n' : 'id';
      const [first] = (await ask(session, `DESCRIBE HISTORY '${path}'`)).rows;
      const sumIn = (from: string) => `SELECT count(${column}), sum(${column}) FROM ${from}`;
      await untilHot(session, sumIn(`'${path}' FOR SYSTEM_VERSION AS OF ${first[1]}`));
      expect((await ask(session, sumIn(`'${path}'`))).rows).toEqual((await ask(session, sumIn(`'${answer}'`))).rows);
    }
  });

  test.each([
    ['transformed', "day = DATE '1970-01-03'", 'files: 1 of 20'],
    ['transformed', 'big = 5000000000035', 'files: 1 of 20'],
    ['rare', "key = '7fffffff-ffff-ffff-ffff-fffffffffffe'", /files: [1-3] of 6/],
    ['sales', "upper(place) = 'EU'", 'files: 4 of 18'],
    ['evolved', 'region IS NULL AND id < 10', 'files: 2 of 10'],
    ['delta_sales', "region = 'eu' AND id > 11", 'files: 2 of'],
    ['delta_numbered', 'id < 0', 'files: 1 of 2'],
  ])('%s opens no footer that %s excludes', async (name, condition, note) => {
    const { copy } = copyOf(name);
    const inspect = vi.spyOn(parquet, 'inspect');
    const plan = await planOf(`FROM '${copy}' WHERE ${condition}`);
    const opened = inspect.mock.calls.filter(([{ location }]) => !location.includes('_delta_log'));
    inspect.mockRestore();
    expect(plan).toMatch(note);
    expect(plan).toContain(`files: ${opened.length} of`);
  });

  test('are read in both dialects at a version or a time, also through a view', async () => {
    const { path } = named.sales;
    const history = await ask(session, `DESCRIBE HISTORY '${path}'`);
    expect(history.names).toEqual(['creation_time', 'snapshot_id', 'parent_id', 'is_current_ancestor']);
    const [[time, id, parent], [secondTime, , secondParent]] = history.rows;
    expect([parent, secondParent]).toEqual([null, id]);
    expect(await rows(`DESCRIBE HISTORY '${path}' FROM '${secondTime}'`)).toHaveLength(history.rows.length - 1);
    await run(`CREATE VIEW earlier AS SELECT region FROM '${path}' FOR SYSTEM_VERSION AS OF ${id}`);
    for (const dialect of ['impala', 'standard']) {
      await run(`SET dialect = ${dialect}`);
      expect(
        await rows(`SELECT count(sales.id) FROM '${path}' FOR SYSTEM_VERSION AS OF ${id} WHERE region = 'eu'`),
      ).toEqual(['3']);
      expect(
        await rows(
          `SELECT count(a.id) FROM '${path}' FOR SYSTEM_TIME AS OF '${time}' a LEFT ANTI JOIN '${path}' b ON a.id = b.id`,
        ),
      ).toEqual(['1']);
      expect(await rows(`SELECT count(*) FROM '${path}' FOR SYSTEM_TIME AS OF now() + INTERVAL 1 DAY AS s`)).toEqual([
        '18',
      ]);
      expect(await rows('SELECT count(*) FROM earlier')).toEqual(['12']);
    }
    await expect(rows(`FROM '${path}' FOR SYSTEM_TIME AS OF '2001-01-01'`)).rejects.toThrow(
      'has no version as of 2000-12-31 18:30',
    );
    await expect(rows(`FROM '${path}' FOR SYSTEM_VERSION AS OF ${BigInt(id) + 1n}`)).rejects.toThrow('has no version');
    await expect(rows(`FROM '${named.sales.answer}' FOR SYSTEM_VERSION AS OF 1`)).rejects.toThrow('keeps no history');
    await expect(rows('DESCRIBE HISTORY earlier')).rejects.toThrow('keeps no history');
  });

  test("Delta Lake's history has the times in its commits, where it keeps them", async () => {
    const { copy, find } = copyOf('delta_numbered');
    const { inCommitTimestamp } = JSON.parse(readFileSync(find(/0{20}\.json/)[0], 'utf8').split('\n')[0]).commitInfo;
    expect(
      await rows(`SELECT count(*) FROM '${copy}' FOR SYSTEM_TIME AS OF '${new Date(inCommitTimestamp).toJSON()}'`),
    ).toEqual(['160000']);
    expect(await rows(`DESCRIBE HISTORY '${copy}'`)).toHaveLength(4);
  });

  test.each([
    ['delta_named', /checkpoint\.0+1\.0+[2-9]\.parquet/],
    ['delta_numbered', /_sidecars/],
  ])('%s is read from its checkpoint alone', async (name, kind) => {
    const { copy, find } = copyOf(name);
    expect(find(kind)).not.toEqual([]);
    for (const path of find(/0{19}[01]\.json/)) rmSync(path);
    expect(await rows(sumOf(`'${copy}'`))).toEqual(await rows(sumOf(`'${named[name].answer}'`)));
    await expect(rows(`FROM '${copy}' FOR SYSTEM_VERSION AS OF 1`)).rejects.toThrow('has no version 1');
  });

  test('a checkpoint that lacks a part is passed over, and a new commit is seen', async () => {
    const { copy, find } = copyOf('delta_named');
    rmSync(find(/checkpoint\.0+1\./)[0]);
    expect(await rows(`SELECT count(*) FROM '${copy}'`)).toEqual(['17']);
    const last = find(/\d{20}\.json/).at(-1);
    const removals = readFileSync(last, 'utf8')
      .split('\n')
      .filter((line) => line.startsWith('{"add"') && !line.includes('deletionVector'));
    writeFileSync(last.replace('5.json', '6.json'), removals.join('\n').replaceAll('{"add"', '{"remove"'));
    expect(await rows(`SELECT count(*) FROM '${copy}'`)).toEqual(['15']);
  });

  const DAMAGES: Record<string, (path: string) => void> = {
    'cut off': (path) => truncateSync(path, Math.floor(statSync(path).size / 2) - 3),
    emptied: (path) => truncateSync(path, 0),
    garbled: (path) => writeFileSync(path, Buffer.alloc(statSync(path).size, 'garbled')),
    missing: (path) => rmSync(path),
  };
  test.each([
    ['evolved', /metadata\.json/],
    ['evolved', /snap-.*avro/],
    ['evolved', /-m\d\.avro/],
    ['evolved', /-deletes\.parquet/],
    ['keyed', /keys-.*parquet/],
    ['vectors', /puffin/],
    ['delta_named', /4\.json/],
    ['delta_named', /\.bin$/],
    ['delta_numbered', /_sidecars/],
  ])('in %s, damage to %s names the file', async (name, pattern) => {
    for (const [kind, damage] of Object.entries(DAMAGES)) {
      const { copy, find } = copyOf(name);
      const isMetadata = pattern.source.startsWith('metadata');
      const paths = isMetadata
        ? [join(copy, `metadata/v${readFileSync(join(copy, 'metadata/version-hint.text'))}.metadata.json`)]
        : find(pattern);
      paths.forEach(damage);
      const error = await rows(sumOf(`'${copy}'`)).catch((failure) => failure);
      expect(
        paths.some((path) => error.message?.includes(path)),
        `${kind}: ${error.message}`,
      ).toBe(true);
      expect(['BAD_DATA', 'NOT_FOUND']).toContain(error.code);
    }
  });

  test.each([
    ['sales', /"format-version":2/, '"format-version":4', 'format version 4'],
    ['sales', /"type":"double"/g, '"type":"geometry(srid:4326)"', 'of the type geometry(srid:4326)'],
    ['sales', /"properties":\{/, '"encryption-keys":[{"key-id":"k"}],"properties":{', 'encrypted'],
    ['delta_typed', /"readerFeatures":\[/, '"readerFeatures":["catalogManaged",', 'reader feature catalogManaged'],
    ['delta_typed', /"minReaderVersion":3/, '"minReaderVersion":4', 'reader version 4'],
    ['delta_typed', /\\"binary\\"/, '\\"variant\\"', 'of the type variant'],
  ])('%s with %s changed is refused by name', async (name, pattern, replacement, message) => {
    const { copy, find } = copyOf(name);
    for (const path of find(/\.json$/)) writeFileSync(path, readFileSync(path, 'utf8').replace(pattern, replacement));
    await expect(rows(`FROM '${copy}'`)).rejects.toMatchObject({
      code: 'UNSUPPORTED',
      message: expect.stringContaining(message),
    });
  });

  test.each([
    ['evolved', 'an Iceberg table', 'data'],
    ['delta_named', 'a Delta Lake table', undefined],
    ['delta_sales', 'a Delta Lake table', 'region=eu'],
  ])('the folders inside %s are no plain files', async (name, kind, given) => {
    const parent = join(folder, uniqueName());
    const copy = join(parent, 'table');
    cpSync(named[name].path, copy, { recursive: true });
    const inner = given ?? readdirSync(copy).find((entry) => entry.length === 2);
    const statements = [
      ...[
        `${copy}/${inner}`,
        `${copy}/${inner}/**/*.parquet`,
        `${copy}/**/*.parquet`,
        `${parent}/*/${inner}/**`,
        parent,
      ].map((path) => `FROM '${path}'`),
      `FROM read_parquet('${copy}')`,
      ...[copy, `${copy}/${inner}`, `${copy}/other/new`].map((path) => `COPY (SELECT 1 AS n) TO '${path}' (APPEND)`),
      `COPY (SELECT 1 AS n) TO '${copy}/${inner}/one.parquet'`,
    ];
    for (const sql of statements) await expect(run(sql), sql).rejects.toThrow(`'${copy}' is ${kind}`);
  });

  test("a server's allow-list holds for each file that metadata names", async () => {
    const open = join(folder, 'open');
    mkdirSync(open);
    for (const name of ['imported', 'vectors', 'delta_sales'])
      cpSync(named[name].path, join(open, name), { recursive: true });
    const outside = join(named.sales.answer, 'rows.parquet');
    writeFileSync(
      join(open, `delta_sales/_delta_log/${'3'.padStart(20, '0')}.json`),
      JSON.stringify({ add: { path: `../../..${'/..'.repeat(9)}${outside}`, size: 1 } }),
    );
    const server = await startCoordinator({ workingDirectory: folder, allow: ['open'], threads: 1, memory: '256MB' });
    onTestFinished(() => server.close());
    const client = await openSession({ coordinator: `127.0.0.1:${server.port}` });
    expect(await client.rows(sumOf("'open/vectors'"))).toEqual(await rows(sumOf(`'${named.vectors.answer}'`)));
    for (const name of ['imported', 'delta_sales']) {
      // What this process has read for the operator must not serve a client.
      await rows(`FROM 'open/${name}'`);
      await expect(client.rows(`FROM 'open/${name}'`)).rejects.toMatchObject(refusal('--allow'));
    }
  });
});
