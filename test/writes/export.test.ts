import { describe, expect, onTestFinished, test } from 'vitest';
import { Session, startCoordinator } from '../../coordinator/index.ts';
import { refusal } from '../access/support.ts';
import { MYSQL_SERVERS } from '../connectors/mysql/servers.ts';
import { useDatabase } from '../connectors/sql/test-database.ts';
import { requireService } from '../services/index.ts';
import { freeAddress } from '../services/support/network.ts';
import { ask } from '../support/answers.ts';
import { useFolder, useSession } from './support.ts';

useFolder();
const postgres = await requireService('postgres');
const { session, run } = await useSession({ settings: { timezone: 'Asia/Kolkata' } });

const SERVERS = [
  {
    name: 'pg',
    url: postgres?.TEST_POSTGRES_URL,
    columns: `b bool, n numeric, d numeric(38,10), f float8, r real, s text, y bytea, day date, at timestamp, tz timestamptz,
      i interval, u uuid, j jsonb, a text[], m int[][], ip inet`,
    values: String.raw`(true, 1.5, -1234567890123456789012345678.0123456789, '-Infinity', 0.1, 'a''"\😀', '\x00ff', '0044-03-15 BC',
        'infinity', '0044-03-15 12:00:00.000001+00 BC', '-1 month 2 days -0.000003 seconds', gen_random_uuid(), '{"a": [1]}',
        ARRAY['NULL', NULL, '', 'a,"\}'], '{{1,NULL},{3,4}}', '10.0.0.0/8'),
      (false, 2.5, 0, 'NaN', 1e-38, '', '', '2024-02-29', '2024-02-29 23:59:59.999999', now(), '0', NULL, 'null', '{}', NULL, NULL)`,
    asText: (table: string) => `SELECT (${table}.*)::text FROM ${table} ORDER BY b`,
    moment: 'timestamp(0)',
  },
  ...MYSQL_SERVERS.map(({ product, url }) => ({
    name: product.toLowerCase(),
    url,
    columns: `id int AUTO_INCREMENT KEY, b bit(1), w bit(64), u bigint unsigned, d decimal(38,10), f double, s text CHARACTER SET utf8mb4, y blob, day date,
      at datetime(6), tz timestamp(6) NULL, t time(6), e enum('x', 'y'), g point`,
    values: String.raw`(5, 1, 18446744073709551615, 18446744073709551615, -1234567890123456789012345678.0123456789, 1e-300, 'a''"\\😀',
        x'00ff', '1000-01-01', '9999-12-31 23:59:59.999999', '2024-02-29 01:02:03.000004', '-838:59:58.000001', 'y', point(1, 2)),
      (6, 0, 0, 0, 0, 0.1, '', '', NULL, NULL, NULL, NULL, NULL, NULL)`,
    asText: (table: string) =>
      `SELECT id, b, w, concat(u), d, f, s, y, concat(day), concat(at), concat(tz), t, e, g FROM ${table} ORDER BY b`,
    moment: 'datetime',
  })),
];

describe.each(SERVERS)('into $name', ({ name, url, columns, values, asText, moment }) => {
  describe.skipIf(!url)('INSERT', () => {
    const [database, neighbour] = [useDatabase(url), useDatabase(url)];
    const count = async (table: string) => Number((await database.run(`SELECT count(*) FROM ${table}`))[0][0]);

    test("keeps every value of the server's own types", async () => {
      await run(`ATTACH '${database.url}' AS ${name}`);
      await database.run(
        `CREATE TABLE original (${columns}); CREATE TABLE copied (${columns}); INSERT INTO original VALUES ${values}`,
      );
      if (name !== 'pg') await database.run('UPDATE original SET id = 0 WHERE id = 5');
      expect(await run(`INSERT INTO ${name}.copied FROM ${name}.original`)).toEqual([`Wrote 2 rows to ${name}.copied`]);
      expect(await database.run(asText('copied'))).toEqual(await database.run(asText('original')));
    });

    test('overwrites a table from itself without losing or repeating the rows of other writers', async () => {
      await database.run('CREATE TABLE busy (id int)');
      let [added, isDone] = [0, false];
      const adding = (async () => {
        while (!isDone) await database.run(`INSERT INTO busy VALUES (${++added})`);
      })();
      await run(...Array(8).fill(`INSERT OVERWRITE ${name}.busy FROM ${name}.busy`)).finally(() => {
        isDone = true;
      });
      await adding;
      expect(await count('busy')).toBe(added);
    });

    test.runIf(name === 'pg')('overwrites a view and a foreign table', async () => {
      const { hostname, port, username } = new URL(database.url);
      await database.run(`CREATE TABLE below (id int); CREATE VIEW above AS SELECT * FROM below;
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER own FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '${hostname}', port '${port}', dbname '${database.name}');
        CREATE USER MAPPING FOR CURRENT_USER SERVER own OPTIONS (user '${username}');
        CREATE FOREIGN TABLE afar (id int) SERVER own OPTIONS (table_name 'below')`);
      await run('INSERT OVERWRITE pg.above VALUES (1), (2)', 'INSERT OVERWRITE pg.afar VALUES (3)');
      expect(await count('below')).toBe(1);
    });

    test('adds all rows or none', async () => {
      await database.run(
        `CREATE TABLE t (id int PRIMARY KEY, s varchar(3) DEFAULT 'new', d decimal(5,2), at ${moment})`,
      );
      await run(
        `INSERT INTO ${name}.t (id) FROM range(12000)`,
        `INSERT OVERWRITE ${name}.t (id) SELECT id + 1 FROM ${name}.t`,
      );
      expect((await database.run('SELECT min(id), max(id), min(s) FROM t'))[0]).toEqual([1, 12000, 'new']);
      for (const [rest, message] of [
        ['(id) SELECT i % 11000 FROM range(12000) r(i)', /duplicate/i],
        ["(id) SELECT if(i < 69999, i, error('late')) FROM range(70000) r(i)", 'late'],
        ["(id, s) VALUES (1, 'long')", /too long|truncated/],
        ['(id) VALUES (NULL), (1)', /null/],
        ['(id, d) VALUES (1, 1.239)', 'does not hold it unchanged'],
        ["(id, at) VALUES (1, '2024-01-01 00:00:00.5')", 'keeps 0 digits'],
        ['VALUES (1)', 'needs 4 columns'],
      ]) {
        await expect(run(`INSERT OVERWRITE ${name}.t ${rest}`), String(rest)).rejects.toThrow(message);
      }
      const endless = session.execute(`INSERT OVERWRITE ${name}.t (id) FROM range(2000000000)`, {
        signal: AbortSignal.timeout(300),
      });
      await expect(endless.next()).rejects.toMatchObject({ code: 'CANCELLED' });
      expect(await count('t')).toBe(12000);
    });

    test.runIf(name !== 'pg')('refuses a table without transactions', async () => {
      await database.run('CREATE TABLE plain (n int) ENGINE = MyISAM');
      await expect(run(`INSERT INTO ${name}.plain VALUES (1)`)).rejects.toThrow('MyISAM has no transactions');
    });

    test("is closed to a server's clients until its operator opens it", async () => {
      for (const one of [database, neighbour]) await one.run('CREATE TABLE served (n int)');
      const place = database.url.replace(/\/\/.*@/, '//');
      async function serve(allowWrite: string[]) {
        const server = await startCoordinator({
          sources: { db: database.url },
          allow: [place],
          allowWrite,
          threads: 1,
        });
        const client = await Session.open({ coordinator: `127.0.0.1:${server.port}` });
        onTestFinished(() => client.close().then(() => server.close()));
        return (table: string) => ask(client, `INSERT INTO db.${table} VALUES (1)`);
      }
      const [closed, open] = [await serve([`${place}_other`]), await serve([place])];
      await expect(closed('served')).rejects.toMatchObject(refusal('--allow_write URL'));
      if (name !== 'pg')
        await expect(open(`${neighbour.name}.served`)).rejects.toMatchObject(refusal('--allow_write URL'));
      await open('served');
      expect(await count('served')).toBe(1);
    });
  });
});

test('a source that cannot be written says so', async () => {
  const own = await Session.open({ sources: { mongo: `mongodb://${await freeAddress()}` } });
  await expect(ask(own, 'INSERT INTO mongo.shop.t VALUES (1)').finally(() => own.close())).rejects.toThrow(
    "'mongo' is read-only",
  );
});
