import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { useDatabase } from '../connectors/sql/test-database.ts';
import { requireService } from '../services/index.ts';
import { freeAddress } from '../services/support/network.ts';
import { run } from '../services/support/tools.ts';
import { requireJdbc } from './clients.ts';
import { ENDLESS, LARGE, LARGE_ROWS, LOGIN, useServers } from './support.ts';
import { TEXTS, TIME_ZONE, TYPED_QUERY, TYPES } from './typed-values.ts';

const [jdbc, postgres] = await Promise.all([requireJdbc(), requireService('postgres')]);
const database = postgres && useDatabase(postgres.TEST_POSTGRES_URL);
const { folder, cert, ports } = await useServers({
  down: `postgres://ann:hunter2@${await freeAddress()}/shop`,
  ...(database && { pg: database.url }),
});
const containing = (text: string) => expect.stringContaining(text);

const JAVA_CLASSES = {
  BOOLEAN: 'Boolean',
  TINYINT: 'Byte',
  SMALLINT: 'Short',
  INT: 'Integer',
  BIGINT: 'Long',
  // The driver keeps both in one kind of column.
  FLOAT: 'Double',
  DOUBLE: 'Double',
  DECIMAL: 'BigDecimal',
  STRING: 'String',
  BINARY: 'byte[]',
  DATE: 'Date',
  TIMESTAMP: 'Timestamp',
};

describe.skipIf(!jdbc)("Hive's JDBC driver", () => {
  let lines: string[][];
  const seen = (topic: string) => lines.filter(([first]) => first === topic).map((fields) => fields.slice(1));

  beforeAll(async () => {
    await database?.run(`CREATE TABLE order_lines (id int, note text, price numeric(9,2)); CREATE TABLE other (n int);
      CREATE SCHEMA "Old.Shop"; CREATE TABLE "Old.Shop"."Orders" AS SELECT 7 AS id`);
    const [store, settings] = ['trusted.p12', 'jdbc.properties'].map((name) => join(folder, name));
    await run(['keytool', '-importcert', '-noprompt', '-file', cert, '-keystore', store, '-storepass', 'public']);
    const given = {
      open: `jdbc:hive2://127.0.0.1:${ports.open}`,
      secure: `jdbc:hive2://127.0.0.1:${ports.secure}/shop;ssl=true;sslTrustStore=${store};trustStorePassword=public`,
      password: LOGIN.password,
      zone: TIME_ZONE,
      typed: TYPED_QUERY,
      large: LARGE,
      endless: ENDLESS,
    };
    writeFileSync(
      settings,
      Object.entries(given)
        .map(([key, value]) => `${key}=${value.replaceAll('\n', ' ')}\n`)
        .join(''),
    );
    lines = (await jdbc([settings])).split('\n').map((line) => line.split('\t'));
  });

  it('gets each type as the Java value for it', () => {
    const inJava = (type: string, text: string) =>
      type !== 'TIMESTAMP' ? text : text.includes('.') ? text.replace(/0+$/, '') : `${text}.0`;
    expect(seen('value')).toEqual(
      TYPES.map((type, i) => [type, JAVA_CLASSES[type.split('(')[0]], inJava(type, TEXTS[i])]),
    );
    expect(seen('null')).toEqual(TYPES.map(() => ['null']));
  });

  it('fetches a large result in pages', () => {
    expect(seen('large')).toEqual([[String(LARGE_ROWS), '0']]);
  });

  it('sees errors, times out and cancels', () => {
    expect(seen('error')).toEqual([
      ['42000', expect.any(String), containing('nope')],
      ['42000', expect.any(String), containing('no luck')],
    ]);
    expect(seen('timedOut')[0][1]).toBe('SQLTimeoutException');
    expect(seen('cancelled')[0][2]).toContain('cancelled');
  });

  it('writes a table, and finds it in the catalog', () => {
    expect(seen('written')).toEqual([['3']]);
    expect(seen('product')).toEqual([['Springbok']]);
    expect(seen('schema').flat()).toEqual(expect.arrayContaining(['default', 'shop']));
    expect(seen('table').join(' ')).toBe('items,TABLE a_view,VIEW all_items,VIEW');
    expect(seen('view')).toEqual([['a_view']]);
    expect(seen('column').map(String)).toEqual([
      '1,id,-5,BIGINT,19,0,The key',
      '2,price,3,DECIMAL,9,2,null',
      '3,tags,2003,ARRAY<INT>,null,null,null',
    ]);
    expect([seen('function'), seen('tableType').flat(), seen('none')]).toEqual([[['upper']], ['TABLE', 'VIEW'], []]);
    expect(seen('type')).toContainEqual(['TIMESTAMP', '93']);
  });

  it.skipIf(!database)("finds the sources' tables, though one source is down", () => {
    expect(seen('schema').flat()).toEqual(['default', 'pg.Old.Shop', 'pg.public', 'shop']);
    expect(seen('sourceTable').map(String)).toEqual(['pg.Old.Shop,Orders', 'pg.public,order_lines']);
    expect(seen('sourceColumn').map(String)).toEqual(['1,id,INT,0', '3,price,DECIMAL,2']);
    expect(seen('sourceRow')).toEqual([['7']]);
    expect(seen('sourceDown')[0][2]).toMatch(/^(?!.*hunter2).*'down'/);
  });

  it("logs in over TLS to the URL's database, and is told why it cannot", () => {
    expect(seen('secure')).toEqual([['2.50', "it's"]]);
    expect(seen('session')).toEqual([['shop', 'true']]);
    expect(seen('refused').map(([, , message]) => message)).toEqual([
      containing('password is wrong'),
      containing('nowhere'),
    ]);
  });
});
