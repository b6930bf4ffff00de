import { readdirSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startCoordinator } from '../../coordinator/index.ts';
import { createTable, send, storageOf, tableOf } from '../connectors/hive/records.ts';
import { requireService } from '../services/index.ts';
import { uniqueName, useFolder, useSession } from '../writes/support.ts';
import { contentsOf, openSession, runPython, writtenTables } from './support.ts';

const folder = useFolder();
const [rest, hive] = await Promise.all([requireService('iceberg'), requireService('hive3')]);
const url = rest?.TEST_ICEBERG_URL ?? '';
const http = url.replace('iceberg+', '');
const { rows, run } = await useSession({ workingDirectory: folder, threads: 2 });

describe.skipIf(!rest)('a REST catalog', () => {
  async function newNamespace() {
    const name = uniqueName();
    await run(`ATTACH '${url}' AS ${name}`, `CREATE DATABASE ${name}.${name}`);
    onTestFinished(async () => void (await run(`DROP DATABASE ${name}.${name} CASCADE`)));
    return { name, db: `${name}.${name}` };
  }

  /** A proxy on the loopback. `intercept` may answer in the catalog's place, and `forward` asks the catalog. */
  async function proxy(
    intercept: (request: IncomingMessage, body: string, forward: () => Promise<Response>) => Promise<Response>,
  ) {
    const server = createServer(async (request, response) => {
      const body = await text(request);
      const forward = () =>
        fetch(http + request.url, {
          method: request.method,
          body: body || undefined,
          headers: { 'content-type': 'application/json' },
        });
      const reply = await intercept(request, body, forward);
      response.writeHead(reply.status).end(await reply.text());
    });
    await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => void server.close().closeAllConnections());
    return `iceberg+http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  test('has tables made, changed, renamed and dropped', async () => {
    const { db } = await newNamespace();
    await run(
      `CREATE TABLE ${db}.t PARTITIONED BY SPEC (bucket(2, id)) AS SELECT {a: i} AS s, CAST(i AS INT) AS id FROM range(4) r(i)`,
      `ALTER TABLE ${db}.t ADD COLUMN note STRING COMMENT 'free text'`,
      `ALTER TABLE ${db}.t SET PARTITION SPEC (note)`,
      `MERGE INTO ${db}.t USING (VALUES (3), (9)) n(id) ON t.id = n.id WHEN MATCHED THEN UPDATE SET note = 'seen'
        WHEN NOT MATCHED THEN INSERT (id) VALUES (n.id)`,
      `OPTIMIZE TABLE ${db}.t`,
      `ALTER TABLE ${db}.t RENAME TO u`,
    );
    expect(await rows(`SELECT id, s.a, note FROM ${db}.u WHERE id > 1 ORDER BY 1`)).toEqual([
      '2 2 null',
      '3 3 seen',
      '9 null null',
    ]);
    expect(await rows(`DESCRIBE FORMATTED ${db}.u`)).toContain('note VARCHAR free text');
    const [first] = await rows(`DESCRIBE HISTORY ${db}.u`);
    await run(`ALTER TABLE ${db}.u EXECUTE rollback(${first.split(' ')[2]})`);
    expect(await rows(`SELECT count(*) FROM ${db}.u`)).toEqual(['4']);
    await run(
      `CREATE OR REPLACE TABLE ${db}.u AS SELECT id, 'x' AS other FROM ${db}.u WHERE id = 1`,
      `ALTER TABLE ${db}.u EXECUTE expire_snapshots(now() + INTERVAL 1 MINUTE)`,
    );
    expect(await rows(`FROM ${db}.u`)).toEqual(['1 x']);
    await expect(run(`CREATE TABLE ${db}.v AS SELECT CAST('stop' || range AS INT) AS e FROM range(2)`)).rejects.toThrow(
      'stop',
    );
    expect(await rows(`SHOW TABLES IN ${db}`)).toEqual(['u']);
    await run(`DROP TABLE ${db}.u PURGE`, `DROP TABLE IF EXISTS ${db}.u`);
    await expect(run(`INSERT INTO ${db}.u VALUES (1)`)).rejects.toThrow(`Table ${db}.u does not exist`);
  });

  test('loses no commit while pyiceberg commits too', { timeout: 120_000 }, async () => {
    const { name, db } = await newNamespace();
    await run(`CREATE TABLE ${db}.t (id BIGINT, writer STRING)`, `INSERT INTO ${db}.t VALUES (0, 'counter')`);
    let [inserted, updated, isOver] = [0, 0, false];
    const repeat = async (sqlOf: () => string) => {
      const own = await openSession({ threads: 1, sources: { [name]: url } });
      while (!isOver)
        await own.rows(sqlOf()).then(() => new Promise((resolve) => setTimeout(resolve, 400 * Math.random())));
    };
    const [printed] = await Promise.all([
      runPython('append_through_catalog.py', http, `${name}.t`, '12').finally(() => {
        isOver = true;
      }),
      repeat(() => `INSERT INTO ${db}.t VALUES (${++inserted}, 'springbok')`),
      repeat(() => `UPDATE ${db}.t SET id = id + 1 WHERE writer = 'counter' AND ${++updated} > 0`),
    ]);
    expect(printed).toContain('read 12');
    expect(await rows(`SELECT writer, count(*), max(id) FROM ${db}.t GROUP BY 1 ORDER BY 1`)).toEqual([
      `counter 1 ${updated}`,
      'python 12 11',
      `springbok ${inserted} ${inserted}`,
    ]);
  });

  test('whose answer to a commit is lost or wrong gets it once', async () => {
    const { name, db } = await newNamespace();
    await run(`CREATE TABLE ${db}.t (id INT)`);
    const statuses = [409, 502];
    const flaky = await proxy(async ({ method }, _, forward) => {
      const reply = await forward();
      return method === 'POST' ? new Response('{}', { status: statuses.shift() }) : reply;
    });
    const own = await openSession({ sources: { flaky } });
    await own.rows(`INSERT INTO flaky.${name}.t VALUES (1)`);
    await expect(own.rows(`INSERT INTO flaky.${name}.t VALUES (2)`)).rejects.toThrow('It is not known whether');
    expect(await rows(`FROM ${db}.t ORDER BY 1`)).toEqual(['1', '2']);
  });

  test("takes the commits of a server's client only if it and the table's folder may be written", async () => {
    const { name, db } = await newNamespace();
    await run(`CREATE TABLE ${db}.t AS SELECT 1 AS id`);
    const warehouse = rest?.TEST_ICEBERG_WAREHOUSE ?? '';
    for (const allowWrite of [[warehouse], [url], [url, warehouse]]) {
      const options = { allow: [warehouse], allowWrite, sources: { [name]: url }, threads: 1, memory: '256MB' };
      const server = await startCoordinator(options);
      onTestFinished(() => server.close());
      const client = await openSession({ coordinator: `127.0.0.1:${server.port}` });
      for (const sql of [`UPDATE ${db}.t SET id = id + 1`, `ALTER TABLE ${db}.t EXECUTE expire_snapshots(now())`]) {
        if (allowWrite.length === 2) await client.rows(sql);
        else await expect(client.rows(sql), sql).rejects.toThrow('--allow_write');
      }
    }
    expect(await rows(`FROM ${db}.t`)).toEqual(['2']);
  });

  test('is logged in to with OAuth2, and no secret shows', async () => {
    const { name, db } = await newNamespace();
    await run(`CREATE TABLE ${db}.t AS SELECT 1 AS id`);
    let issued = 0;
    const guarded = await proxy(async ({ url: path, headers }, body, forward) => {
      const refusal = Response.json({ error: { message: `bad: ${body} ${headers.authorization}` } }, { status: 401 });
      if (path !== '/v1/oauth/tokens') return headers.authorization === `Bearer sesame${issued}` ? forward() : refusal;
      const isKnown = new URLSearchParams(body).get('client_secret') === 'sesame+';
      return isKnown ? Response.json({ access_token: `sesame${++issued}` }) : refusal;
    });
    const sources = {
      good: `${guarded}?credential=me:sesame+`,
      bad: `${guarded}?credential=me:sesame-`,
      old: `${guarded}?token=sesame0`,
    };
    const own = await openSession({ sources });
    expect(await own.rows(`FROM good.${name}.t`)).toEqual(['1']);
    issued++;
    const shown = [...(await own.rows(`EXPLAIN FROM good.${name}.t`)), ...(await own.rows('SHOW SOURCES'))];
    expect(issued).toBe(3);
    for (const source of ['bad', 'old']) {
      const error = await own.rows(`FROM ${source}.${name}.t`).catch((thrown) => thrown);
      expect(error.code).toBe('ACCESS_DENIED');
      shown.push(error.message);
    }
    expect(shown.join()).not.toContain('sesame');
  });
});

test.skipIf(!hive)("a metastore's Iceberg table is read, and written under its lock", async () => {
  const [name, location] = [uniqueName(), join(folder, uniqueName())];
  const sources = { hive: hive?.TEST_HIVE3_URL ?? '' };
  await run(`CREATE TABLE ${name} STORED AS ICEBERG LOCATION '${location}' AS SELECT 0 AS id`);
  const [one, other] = [await openSession({ sources, threads: 1 }), await openSession({ sources, threads: 1 })];
  await one.rows(`CREATE DATABASE hive.${name} LOCATION '${folder}/${name}'`);
  const parameters = {
    table_type: 'ICEBERG',
    EXTERNAL: 'TRUE',
    metadata_location: `file:${location}/metadata/v1.metadata.json`,
  };
  await send(sources.hive, createTable, {
    table: tableOf(name, 't', storageOf('parquet', `file:${location}`), parameters),
  });
  const insert = async ({ rows }: typeof one, ids: number[]) => {
    for (const id of ids) await rows(`INSERT INTO hive.${name}.t VALUES (${id})`);
  };
  await Promise.all([insert(one, [1, 2, 3]), insert(other, [4, 5, 6])]);
  await one.rows(`DELETE FROM hive.${name}.t WHERE id = 2`);
  expect(await other.rows(`FROM hive.${name}.t ORDER BY 1`)).toEqual(['0', '1', '3', '4', '5', '6']);
  expect(readdirSync(join(location, 'metadata')).filter((file) => file.endsWith('.json'))).toHaveLength(8);
  await one.rows(`DROP DATABASE hive.${name} CASCADE`);
});

test.skipIf(!hive)(
  "a metastore's Delta table is read where Spark has recorded it, and not written",
  async ({ skip }) => {
    const { path, answer } = (await writtenTables())?.named.delta_sales ?? skip();
    const [name, sources] = [uniqueName(), { hive: hive?.TEST_HIVE3_URL ?? '' }];
    const { session, rows } = await openSession({ sources, threads: 1 });
    await rows(`CREATE DATABASE hive.${name} LOCATION '${folder}/${name}'`);
    const storage = storageOf('text', undefined, { path: `file:${path}` });
    const table = tableOf(name, 't', storage, { EXTERNAL: 'TRUE', 'spark.sql.sources.provider': 'DELTA' });
    await send(sources.hive, createTable, { table });
    expect(await contentsOf(session, `hive.${name}.t`)).toEqual(await contentsOf(session, `'${answer}'`));
    await expect(rows(`TRUNCATE hive.${name}.t`)).rejects.toMatchObject({ code: 'UNSUPPORTED' });
    await rows(`DROP DATABASE hive.${name} CASCADE`);
  },
);
