import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hideSecrets } from '../../coordinator/access/secrets.ts';
import { History } from '../../shell/repl/history.ts';
import { useCommand } from './command.ts';

const { folder } = useCommand();

test.each([
  "CREATE TABLE t (n INT) TBLPROPERTIES ('password' 'hunter2')",
  'CREATE TABLE t (n INT) TBLPROPERTIES ("password" "hunter2")',
  "CREATE TABLE t (n INT) TBLPROPERTIES ('password' = hunter2)",
  "ATTACH 'postgres://ann:hunter2@db:5432/shop' AS pg",
  "ATACH 'mysql://ann:a b''c@hunter2@db",
  'ATTACH "mongodb://ann:hunter2@a:1,b:2/?replicaSet=rs" AS m',
  "ATTACH 'postgres://db/shop?user=ann&password=hunter2&sslmode=require' AS pg",
  "ATTACH 'postgres://db/shop?sslpassword=hunter2' AS pg",
  "ATTACH 'host=db password=hunter2' AS pg",
  "FROM 'https://h/x.csv?X-Amz-Signature=hunter2'",
  "FROM 'https://h/x.csv?sv=1&sig=hunter2'",
  "FROM 'https://hunter2@h/x.csv'",
  "CREATE SECRET (TYPE s3, SECRET 'hunter2')",
  "CREATE OR REPLACE PERSISTENT SECRET s (TYPE http, EXTRA_HTTP_HEADERS MAP {'Authorization': 'Bearer hunter2'})",
  "COPY t TO 'a.parquet' (ENCRYPTION_CONFIG {footer_key: 'hunter2'})",
  "CRATE SECRET (TYPE s3, SESSION_TOKEN 'hunter2')",
  "CRATE SECRET (TYPE azure, CONNECTION_STRING 'AccountKey=hunter2;AccountName=a')",
  'ALTER TABLE t SET TBLPROPERTIES ("fs.s3a.secret.key"="hunter2")',
  "ALTER TABLE t SET TBLPROPERTIES ('dbcp.password' = 'it\\'s hunter2')",
  "CALL f(password = 'a\\', secret = 'hunter2')",
  'CREATE USER ann PASSWORD $$hunter2$$',
  "ALTER TABLE t SET TBLPROPERTIES ('fs.s3a.secret.key' = 'hunter2')",
  "SET s3_secret_access_key = 'hunter2'",
  'SET fs.s3a.secret.key=hunter2',
  'SET VAR:db_password = my hunter2',
  '!PGPASSWORD=hunter2 psql',
])('the history does not keep the secret in %s', (entry) => {
  expect(hideSecrets(entry)).toContain('***');
  expect(hideSecrets(entry)).not.toContain('hunter2');
});

test.each([
  "FROM 'hdfs://nn:8020/people' WHERE mail = 'ann@example.com'",
  "ATTACH 'mongodb://db:27017' AS m; FROM m.a.b WHERE mail = 'ann@example.com'",
  "ATTACH 'postgres://ann@db/shop' AS pg",
  'CREATE TABLE secret (a INT)',
  'SELECT token, password_age FROM logins WHERE token_count = 3',
])('it keeps %s as it is', (entry) => {
  expect(hideSecrets(entry)).toBe(entry);
});

test('two shells lose no entry, even as a full file is set aside, and old files go', async () => {
  const file = join(folder, 'shared/history');
  const [first, second] = [await History.open(file), await History.open(file)];
  const entries = Array.from({ length: 24 }, (_, n) => `${n}\n${'x'.repeat(50_000)}`);
  await Promise.all(entries.map((entry, n) => (n % 2 ? first : second).add(entry)));
  await Promise.all([History.open(file), History.open(file), first.add('during')]);
  appendFileSync(file, '"cut short\n');
  await second.add('after');
  expect((await History.open(file)).entries.toSorted()).toEqual([...entries, 'during', 'after'].toSorted());

  for (let round = 0; round < 3; round++) {
    for (const entry of entries) await first.add(entry);
    await History.open(file);
  }
  expect(readdirSync(join(folder, 'shared'))).toHaveLength(2);
});
