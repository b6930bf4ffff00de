import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import * as api from '../../../connectors/sources/hive/api.ts';
import { Session, startCoordinator } from '../../../coordinator/index.ts';
import { requireService } from '../../services/index.ts';
import { ask } from '../../support/answers.ts';
import { uniqueName, useFolder, useSession } from '../../writes/support.ts';
import { createTable, getRetention, propertiesOf, send, storageOf, tableOf } from './records.ts';

const folder = useFolder();
const [hive2, hive3, hive4] = await Promise.all([
  requireService('hive'),
  requireService('hive3'),
  requireService('hive4'),
]);
const urls = Object.entries({
  hive2: hive2?.TEST_HIVE_URL,
  hive3: hive3?.TEST_HIVE3_URL,
  hive4: hive4?.TEST_HIVE4_URL,
});
const sources = Object.fromEntries(urls.filter(([, url]) => url));
const { run, rows } = await useSession({ threads: 1, sources });
const other = await useSession({ threads: 1, sources });

describe.each(urls)('%s', (source, url) => {
  const it = test.skipIf(!url);

  async function newDatabase() {
    const database = uniqueName();
    const [name, home] = [`${source}.${database}`, join(folder, database)];
    await run(`CREATE DATABASE ${name} COMMENT 'Ours' LOCATION '${home}'`);
    const partitions = (table = 't') => send(url, api.getPartitionNames, { database, table, limit: -1 });
    return { database, name, home, partitions, all: async () => String(await rows(`FROM ${name}.t ORDER BY ALL`)) };
  }

  it('makes, lists and drops databases and tables', async () => {
    const { database, name, home } = await newDatabase();
    expect(await rows(`SHOW DATABASES IN ${source} LIKE '${database}'`)).toEqual([`${database} `]);
    await expect(run(`CREATE DATABASE ${name}`)).rejects.toThrow('already a database');
    await other.run(`CREATE DATABASE IF NOT EXISTS ${name}`, `USE ${name}`, 'CREATE TABLE T AS SELECT 1 AS Id');
    await other.run(
      'CREATE TABLE IF NOT EXISTS t (x INT)',
      `CREATE TABLE kept LOCATION '${home}/kept' AS FROM t`,
      'USE springbok.default',
    );
    expect([await rows(`SHOW TABLES IN ${name}`), await rows(`SELECT id FROM ${name}.kept`)]).toEqual([
      ['kept', 't'],
      ['1'],
    ]);
    const [file] = await rows(`SELECT input__file__name FROM ${name}.t`);

    await expect(run(`CREATE TABLE ${name}.t (x INT)`)).rejects.toThrow('already a table');
    await expect(run(`CREATE TABLE ${name}.bad AS SELECT CAST('no' AS INT) AS x`)).rejects.toThrow('no');
    await expect(run(`CREATE TABLE ${name}.bad LOCATION '${home}/kept' AS SELECT 2 AS id`)).rejects.toThrow(
      'not empty',
    );
    await expect(run(`CREATE TABLE ${name}.bad AS SELECT count(*)`)).rejects.toThrow('the name of a column');
    await expect(run(`CREATE TABLE ${name}.bad AS SELECT now() AS t`)).rejects.toThrow('Cast it');
    await expect(run(`CREATE TABLE ${name}x.t (x INT)`)).rejects.toMatchObject({ code: 'NOT_FOUND' });
    expect(await rows(`SHOW TABLES IN ${name}`)).toEqual(['kept', 't']);

    await expect(run(`DROP DATABASE ${name}`)).rejects.toThrow('not empty');
    await run(`DROP DATABASE ${name} CASCADE`, `DROP DATABASE IF EXISTS ${name}`, `DROP TABLE IF EXISTS ${name}.t`);
    expect([existsSync(file), await rows(`FROM '${home}/kept'`)]).toEqual([false, ['1']]);
  });

  it('keeps the partitions up to date as rows come, change and go', async () => {
    const { name, partitions, all } = await newDatabase();
    await run(`CREATE TABLE ${name}.t (id INT) PARTITIONED BY (p STRING, n INT)`);
    await Promise.all([
      run(`INSERT INTO ${name}.t VALUES (1, 'a/b', 1), (2, NULL, 2)`),
      other.run(`INSERT INTO ${name}.t PARTITION (p = 'a/b', n = 1) VALUES (3)`),
    ]);
    expect(await partitions()).toEqual(['p=__HIVE_DEFAULT_PARTITION__/n=2', 'p=a%2Fb/n=1']);
    await run(
      `UPDATE ${name}.t SET p = 'c' WHERE id = 2`,
      `INSERT OVERWRITE ${name}.t SELECT id + 10, p, n FROM ${name}.t WHERE n = 1`,
    );
    await run(
      `DELETE FROM ${name}.t WHERE id = 11`,
      `ALTER TABLE ${name}.t ADD PARTITION (p = 'd', n = 9) LOCATION '${folder}/${name}-d'`,
    );
    await run(`INSERT INTO ${name}.t VALUES (4, 'd', 9)`);
    expect([await all(), await rows(`FROM '${folder}/${name}-d'`)]).toEqual(['2 c 2,4 d 9,13 a/b 1', ['4']]);
    await expect(run(`ALTER TABLE ${name}.t ADD PARTITION (p = 'd', n = '09')`)).rejects.toThrow('already has');
    await run(`ALTER TABLE ${name}.t ADD IF NOT EXISTS PARTITION (p = 'd', n = 9) PARTITION (p = 'e', n = 1)`);
    expect(await run(`ALTER TABLE ${name}.t DROP PARTITION (n > 1, p IS DISTINCT FROM 'd')`)).toEqual([
      'Dropped 2 partitions',
    ]);
    await run(`TRUNCATE ${name}.t PARTITION (p = 'a/b')`);
    expect([await all(), await partitions()]).toEqual(['4 d 9', ['p=a%2Fb/n=1', 'p=d/n=9', 'p=e/n=1']]);
  });

  it('does not bring back the rows of a dropped partition', async () => {
    const { name, home, all } = await newDatabase();
    await run(
      `CREATE EXTERNAL TABLE ${name}.t (id INT) PARTITIONED BY (p INT) LOCATION '${home}/t'`,
      `INSERT INTO ${name}.t VALUES (1, 1)`,
    );
    await run(`ALTER TABLE ${name}.t DROP PARTITION (p = 1)`);
    await expect(run(`INSERT INTO ${name}.t VALUES (2, 1), (2, 2)`)).rejects.toThrow('is no partition');
    await run(`ALTER TABLE ${name}.t ADD PARTITION (p = 1)`);
    expect(await all()).toBe('1 1');
  });

  it('drops the statistics that a write makes wrong, and nothing else', async () => {
    const { database, name, home } = await newDatabase();
    const properties = {
      numRows: '7',
      COLUMN_STATS_ACCURATE: '{"BASIC_STATS":"true"}',
      note: 'kept',
      EXTERNAL: 'TRUE',
    };
    const storage = { ...storageOf('text', `${home}/t`), columns: [{ name: 'id', type: 'varchar(2)' }] };
    const partitionKeys = [{ name: 'p', type: 'int' }];
    await send(url, createTable, {
      table: { ...tableOf(database, 't', storage, properties), kind: 'EXTERNAL_TABLE', partitionKeys, retention: 5 },
    });
    mkdirSync(`${home}/t/p=01`);
    writeFileSync(`${home}/t/p=01/data`, 'a\n');
    const partition = {
      database,
      table: 't',
      values: ['01'],
      storage: { ...storage, location: undefined },
      parameters: propertiesOf(properties),
    };
    await send(url, api.addPartitions, {
      request: { database, table: 't', partitions: [partition], leaves: false, needsResult: false },
    });

    await expect(run(`INSERT INTO ${name}.t VALUES ('abc', 1)`)).rejects.toThrow('does not hold it');
    await run(`INSERT INTO ${name}.t VALUES ('éé', 1)`);
    const { table } = await send(url, getRetention, { request: { database, table: 't' } });
    const [{ parameters }] = await send(url, api.getPartitionsByNames, { database, table: 't', names: ['p=01'] });
    for (const own of [table.parameters, parameters])
      expect(['numRows', 'COLUMN_STATS_ACCURATE', 'totalSize', 'note'].map((key) => own.get(key))).toEqual([
        undefined,
        undefined,
        undefined,
        'kept',
      ]);
    expect([table.retention, await rows(`FROM ${name}.t ORDER BY 1`)]).toEqual([5, ['a 1', 'éé 1']]);
  });

  it('refuses to write buckets', async () => {
    const { database, name } = await newDatabase();
    await send(url, createTable, {
      table: tableOf(database, 't', { ...storageOf('text'), buckets: 2, bucketColumns: ['id'] }),
    });
    for (const sql of [`INSERT INTO ${name}.t VALUES (1)`, `DELETE FROM ${name}.t`])
      await expect(run(sql)).rejects.toThrow('it has buckets');
  });
});

test.skipIf(!hive2)("a server's client needs leave for both the metastore and the files", async () => {
  const [database, url] = [uniqueName(), hive2.TEST_HIVE_URL];
  const [name, open] = [`hive2.${database}`, join(folder, `${database}-open`)];
  mkdirSync(open);
  await run(
    `CREATE DATABASE ${name} LOCATION '${folder}/${database}'`,
    `CREATE TABLE ${name}.closed PARTITIONED BY (p) AS SELECT 1 AS id, 1 AS p`,
  );
  const create = `CREATE TABLE ${name}.t LOCATION '${open}/t' AS SELECT 1 AS id`;
  const closed = [
    'DROP TABLE @',
    'INSERT INTO @ VALUES (2, 2)',
    'DELETE FROM @',
    'TRUNCATE @',
    'ALTER TABLE @ DROP PARTITION (p = 1)',
    'ALTER TABLE @ ADD PARTITION (p = 2)',
  ];
  const refused = [...closed.map((sql) => sql.replace('@', `${name}.closed`)), `DROP DATABASE ${name} CASCADE`];
  for (const [allowWrite, denied, allowed] of [
    [[folder], [create, `CREATE DATABASE ${name}2`, ...refused], []],
    [[open, url], refused, [create, `DELETE FROM ${name}.t`]],
  ]) {
    const server = await startCoordinator({ sources: { hive2: url }, allow: [folder], allowWrite, threads: 1 });
    const client = await Session.open({ coordinator: `127.0.0.1:${server.port}` });
    try {
      for (const sql of denied) await expect(ask(client, sql), sql).rejects.toMatchObject({ code: 'ACCESS_DENIED' });
      for (const sql of allowed) await ask(client, sql);
    } finally {
      await client.close();
      await server.close();
    }
  }
  expect([await rows(`FROM ${name}.closed`), await rows(`FROM ${name}.t`)]).toEqual([['1 1'], []]);
});
