import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hashToken } from '../../coordinator/access/credentials.ts';
import { requireService } from '../services/index.ts';
import { refusal, rowsOf, SECRET, useCluster, useWebServer } from './support.ts';

const { folder, home, write, start } = useCluster();
const [postgres, web] = await Promise.all([
  requireService('postgres'),
  useWebServer((_, response) => response.writeHead(200, { 'content-length': 4 }).end('n\n1\n')),
]);
const database = postgres?.TEST_POSTGRES_URL;
const TOKENS = { ana: 'springbok_ana', operator: SECRET };
const allow = ['.', `http://${web.host}`, ...(database ? [database.replace(/\w+@/, '')] : [])];
write('coordinator.json', JSON.stringify({ secret: SECRET, allow, users: { ana: { token: hashToken(TOKENS.ana) } } }));

async function startCoordinator() {
  const args = [
    'coordinator',
    '--port',
    '0',
    '--memory',
    '512MB',
    '--config',
    'coordinator.json',
    '--log_level',
    'debug',
  ];
  const running = start(args, { env: { SPRINGBOK_HOME: home } });
  const address = await running.address();
  const call = async (path: string, body?: object, user: keyof typeof TOKENS = 'ana'): Promise<string> => {
    const init = { method: body ? 'POST' : 'GET', body: JSON.stringify(body) };
    return (
      await fetch(`http://${address}${path}`, { ...init, headers: { authorization: `Bearer ${TOKENS[user]}` } })
    ).text();
  };
  return { running, address, call };
}

const first = await startCoordinator();
mkdirSync(join(folder, 'daemon/home/history'), { recursive: true });
for (const name of ['config.json', 'home/history/shell.jsonl', 'open.json'])
  write(`daemon/${name}`, JSON.stringify({ secret: SECRET }));
await start(['impalad', '--coordinator', first.address, '--memory', '512MB', '--config', 'daemon/config.json'], {
  env: { SPRINGBOK_HOME: join(folder, 'daemon/home') },
}).says(/Registered/);
// It shares the first one's home, as after a restart, and no daemon has found it.
const second = await startCoordinator();

test.each([first, second])(
  "a daemon's configuration and home are closed in an allowed folder: %#",
  async ({ address }) => {
    const read = (path: string) => rowsOf({ coordinator: address, token: TOKENS.ana }, `FROM read_json('${path}')`);
    expect(await read('daemon/open.json')).toEqual([{ secret: SECRET }]);
    for (const path of [
      'daemon/config.json',
      'daemon/c*.json',
      'daemon/home/history/shell.jsonl',
      'home/server/closed-paths.json',
    ])
      await expect(read(path), path).rejects.toMatchObject(refusal('outside'));
  },
);

describe.skipIf(!database)("an attached source's password", () => {
  const url = database?.replace('@', ':hunter2@');
  const attach = { sql: `ATTACH '${url}' AS shop` };
  const sql = "SELECT amname FROM shop.pg_catalog.pg_am WHERE amname = 'heap'";

  test.each(['/api/query', '/api/query?format=events', '/statement'])('is in no answer of %s', async (path) => {
    for (const body of [attach, { sql: 'SELECT 1', state: { sources: { shop: url } } }]) {
      const answer = await first.call(path, body);
      expect(answer).not.toMatch(/hunter2|"code"/);
    }
  });

  test('comes back in the state, which holds for its own user alone and over a restart', async () => {
    const { state } = JSON.parse(await first.call('/api/query', attach));
    expect(Buffer.from(state.sources.shop.split(':')[1], 'base64url').toString()).not.toContain('hunter2');
    for (const { call } of [first, second])
      expect(JSON.parse(await call('/api/query', { sql, state })).rows).toEqual([['heap']]);
    expect(JSON.parse(await first.call('/api/query', { sql, state }, 'operator'))).toEqual(refusal('another user'));
    const cut = { ...state, sources: { shop: state.sources.shop.slice(0, 12) } };
    expect(JSON.parse(await first.call('/api/query', { sql, state: cut }))).toEqual(refusal('attach it again'));
  });
});

test("one user's signed URLs and secret properties reach no other user, list or log", async () => {
  const signed = (name: string): string => `'http://${web.host}/${name}?X-Amz-Signature=hunter2&key=hunter2'`;
  const answers: string[] = [];
  for (const sql of [
    `CREATE VIEW signed AS FROM ${signed('a.csv')}`,
    "CREATE TABLE keyed (n INT) TBLPROPERTIES ('fs.s3a.secret.key' = 'hunter2', 'tokenizer' = 'plain')",
    ...['a.xlsx', 'a.avro', 'a.json', 'a.parquet'].map((name) => `FROM ${signed(name)}`),
    `FROM ${signed('a.csv')} WHERE`,
  ])
    answers.push(await first.call('/api/query', { sql }));
  for (const sql of [
    ...['FROM signed', 'EXPLAIN ANALYZE FROM signed', 'FROM information_schema.views'],
    ...['SHOW CREATE VIEW signed', 'DESCRIBE FORMATTED signed', 'SHOW CREATE TABLE keyed', 'DESCRIBE FORMATTED keyed'],
  ]) {
    answers.push(await first.call('/api/query', { sql }, 'operator'));
    expect(JSON.parse(answers.at(-1)).rowCount, sql).toBeGreaterThan(0);
  }
  expect(answers.at(-1)).toContain('"tokenizer","plain"');
  answers.push(await first.call('/api/queries', undefined, 'operator'), first.running.stderr);
  expect(answers.filter((answer) => answer.includes('hunter2'))).toEqual([]);
});
