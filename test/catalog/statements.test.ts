import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { MongoClient } from 'mongodb';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { type Connection, connect } from '../../coordinator/library.ts';
import { RemoteWorker } from '../../impalad/remote-worker.ts';
import { workbook } from '../connectors/excel/workbooks.ts';
import { connectAdmin } from '../connectors/sql/test-database.ts';
import { requireService } from '../services/index.ts';

const [postgres, mysql, mongodb] = await Promise.all(
  (['postgres', 'mysql', 'mongodb'] as const).map((service) => requireService(service)),
);
const folder = mkdtempSync(join(tmpdir(), 'springbok-catalog-'));
const name = `catalog_${randomBytes(6).toString('hex')}`;
const PASSWORD = 'hunter2';
let db: Connection;

beforeAll(async () => {
  vi.stubEnv('SPRINGBOK_HOME', join(folder, 'home'));
  db = await connect({ daemons: 2, workingDirectory: folder });
});
afterAll(async () => {
  await db.close();
  rmSync(folder, { recursive: true });
});

function write(path: string, content: string | Buffer) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), content);
}

/** The first `width` values of each row. */
const lines = async (sql: string, width = Infinity) =>
  (await db.rows(sql)).map((row) => Object.values(row).slice(0, width).map(String).join(' '));

describe('files', () => {
  test('SHOW FILES IN lists one folder', async () => {
    write('docs/a.csv', 'n\n1\n');
    write('docs/old/b.csv', 'n\n2\n');
    expect(await lines("SHOW FILES IN 'docs'", 3)).toEqual(['a.csv file 4', 'old directory null']);
    await expect(db.rows("SHOW FILES IN 'nowhere'")).rejects.toMatchObject({ code: 'NOT_FOUND' });
  });

  test('DESCRIBE shows what was inferred', async () => {
    write('stock.csv', 'zip;price;day\n02134;1,50;25.03.2024\n');
    expect(await lines("DESCRIBE 'stock.csv'", 2)).toEqual(['zip VARCHAR', 'price DECIMAL(18,2)', 'day DATE']);
  });

  test('excel_sheets lists the sheets', async () => {
    write('book.xlsx', workbook({ Empty: [], Q1: [[], ['a', 'b'], [1, 2]] }));
    expect(await lines("FROM excel_sheets('book.xlsx')")).toEqual(['Empty 1 false null', 'Q1 2 false A2:B3']);
  });

  test("a large table's schema is inferred once, by both daemons", async () => {
    const rows = `id,text\n${`1,${'x'.repeat(1000)}\n`.repeat(9000)}`;
    write('large/a.csv', rows);
    write('large/b.csv', `${rows}2.5,last\n`);
    const inspect = vi.spyOn(RemoteWorker.prototype, 'inspect');
    expect(await lines("DESCRIBE 'large'", 2)).toEqual(['id DECIMAL(18,1)', 'text VARCHAR']);
    expect(new Set(inspect.mock.contexts).size).toBe(2);
    inspect.mockClear();
    expect(await lines("SELECT sum(id) FROM 'large'")).toEqual(['18002.5']);
    expect(inspect).not.toHaveBeenCalled();
  });
});

const TABLE = "CREATE TABLE items (id bigint, tag varchar(9)); INSERT INTO items VALUES (1, 'a'), (2, 'b'), (3, 'b')";

/** Each makes a database with the table `items` and a user with a password, and gives a function that drops them. */
async function fillSql(server: string, grant: string, dropOptions = '') {
  const admin = await connectAdmin(server);
  await admin.query(`CREATE DATABASE ${name}`);
  const owner = await connectAdmin(new URL(`/${name}`, server).href);
  await owner.query(`${TABLE}; ${grant}`);
  await owner.end();
  return async (user: string) => {
    await admin.query(`DROP DATABASE ${name}${dropOptions}`);
    await admin.query(`DROP USER ${user}`);
    await admin.end();
  };
}

async function fillMongo(server: string) {
  const client = new MongoClient(server);
  const database = client.db(name);
  await database.collection('items').insertMany(['a', 'b', 'b'].map((tag, at) => ({ id: at + 1, tag })));
  await database.command({ createUser: name, pwd: PASSWORD, roles: ['read'] });
  return async () => {
    await database.command({ dropUser: name });
    await database.dropDatabase();
    await client.close();
  };
}

const SOURCES = {
  PostgreSQL: {
    server: postgres?.TEST_POSTGRES_URL,
    schema: 'public',
    sent: /sql: SELECT .*count\(\*\).* FROM "public"."items" t WHERE t."id" > \$1.* GROUP BY/,
    user: name,
    fill: (server) =>
      fillSql(server, `CREATE USER ${name} PASSWORD '${PASSWORD}'; GRANT SELECT ON items TO ${name}`, ' WITH (FORCE)'),
  },
  MySQL: {
    server: mysql?.TEST_MYSQL_URL,
    schema: name,
    sent: /sql: SELECT .*count\(\*\).*`items` t WHERE t.`id` > .*\?.* GROUP BY/,
    user: `${name}@localhost`,
    fill: (server) =>
      fillSql(
        server,
        `CREATE USER ${name}@localhost IDENTIFIED BY '${PASSWORD}'; GRANT SELECT ON items TO ${name}@localhost`,
      ),
  },
  MongoDB: {
    server: mongodb?.TEST_MONGODB_URL,
    schema: name,
    sent: /pipeline: \[\{"\$match":.*\{"id":\{"\$gt":1\}\}.*"\$group"/,
    user: name,
    fill: fillMongo,
  },
};

for (const [product, { server, schema, sent, user, fill }] of Object.entries(SOURCES)) {
  // These tests are the steps in the life of one source.
  describe.skipIf(!server)(product, () => {
    const GROUPS = 'SELECT tag, count(*) FROM shop.items WHERE id > 1 GROUP BY tag';
    const urlWith = (login: string) => new URL(`/${name}`, server).href.replace(/\/\/(\w+@)?/, `//${login}@`);
    const attach = (login: string, as: string) => db.rows(`ATTACH '${urlWith(login)}' AS ${as}`);
    let drop: (user: string) => Promise<void>;
    beforeAll(async () => {
      drop = await fill(server as string);
    });
    afterAll(() => drop(user));

    test('ATTACH adds a source, whose tables can be listed and described', async () => {
      await attach(`${name}:${PASSWORD}`, 'shop');
      expect(await lines('SHOW SOURCES', 1)).toEqual(['shop']);
      expect(await lines(`SHOW TABLES IN shop.${schema}`)).toEqual(['items']);
      expect(await lines('SHOW DATABASES IN shop', 1)).toContain(schema);
      expect(await lines('SHOW TABLES')).toContain(`shop.${schema}.items`);
      expect((await lines(`DESCRIBE SHOP.${schema}.Items`, 2)).slice(-2)).toEqual(['id BIGINT', 'tag VARCHAR']);
    });

    test('USE makes its tables known by their own names', async () => {
      await expect(db.rows('USE shop.nowhere')).rejects.toMatchObject({ code: 'NOT_FOUND' });
      await db.rows(`USE shop.${schema}`);
      expect(await lines('SHOW TABLES')).toEqual(['items']);
      expect(await lines(`SELECT count(*) FROM items, ${schema}.items other`)).toEqual(['9']);
      await expect(db.rows('DROP TABLE items')).rejects.toMatchObject({ code: 'UNSUPPORTED' });
      await db.rows('USE default');
    });

    test('EXPLAIN shows what is sent', async () => {
      expect((await lines(`EXPLAIN ${GROUPS}`)).join('\n')).toMatch(sent);
      expect(await lines(GROUPS)).toEqual(['b 2']);
      expect(db.profile?.rowsFetched).toEqual({ shop: 1 });
    });

    test('the password is in no plan, profile, listing or error', async () => {
      const shown = [];
      for (const sql of ['SHOW SOURCES', `EXPLAIN ${GROUPS}`, `EXPLAIN ANALYZE ${GROUPS}`, GROUPS]) {
        shown.push(await lines(sql), JSON.stringify(db.profile));
      }
      const url = urlWith(`${name}:${PASSWORD}`);
      const failing = [
        `ATTACH '${url}' AS shop`,
        `ATTACH '${urlWith(`nobody:${PASSWORD}`)}' AS other`,
        `ATTACH '${url.replace(/^\w+/, 'oracle')}' AS other`,
        `ATTACH '${url}' other words`,
        `ATACH '${url}' AS other`,
        `FROM '${url}'`,
        'FROM shop.missing',
        'SELECT missing FROM shop.items',
      ];
      for (const sql of failing) {
        const error = await db.rows(sql).catch((thrown) => thrown);
        expect(error, sql).toBeInstanceOf(Error);
        shown.push(error.stack);
      }
      expect(shown.join('\n')).toContain(new URL(url).host);
      expect(shown.join('\n')).not.toContain(PASSWORD);
    });

    test('DETACH removes it', async () => {
      await db.rows('DETACH shop');
      expect(await lines('SHOW SOURCES')).toEqual([]);
      for (const sql of ['FROM shop.items', 'DETACH shop']) {
        await expect(db.rows(sql)).rejects.toMatchObject({ code: 'NOT_FOUND' });
      }
    });
  });
}
