import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../coordinator/index.ts';
import { useCommand } from './command.ts';

const { start } = useCommand();
const server = start(['coordinator', '--port', '0', '--memory', '512MB']);
const coordinator = await server.address();
afterEach(() => vi.useRealTimers());

/** Moves the client's timers on, with real time for the server to answer between. */
async function pass(seconds: number) {
  for (let second = 0; second < seconds; second += 5) {
    vi.advanceTimersByTime(5000);
    await sleep(150);
  }
}

test('a client waits for a slow statement, and gives up on a frozen coordinator', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const db = await connect({ coordinator });
  onTestFinished(() => void server.child.kill('SIGCONT'));
  const failures: unknown[] = [];
  const ended = db.rows('SELECT sleep_ms(600000)').catch((error) => failures.push(error));
  await pass(60);
  expect(failures).toEqual([]);
  server.child.kill('SIGSTOP');
  await pass(45);
  await ended;
  expect(failures).toMatchObject([{ code: 'UNAVAILABLE', message: expect.stringContaining('not answered for 30 s') }]);
  server.child.kill('SIGCONT');
  expect(await db.rows('SELECT 1 AS n')).toEqual([{ n: 1 }]);
  await db.close();
});

test('no error, log or list of queries holds the secret of a refused statement', async () => {
  const statements = [
    "CREATE SECRET s (TYPE s3, KEY_ID 'a', SESSION_TOKEN 'hunter2')",
    "SELECT 1 AS a PASSWORD 'hunter2'",
    'CREATE TABLE t (a INT) TBLPROPERTIES ("fs.s3a.secret.key"="hunter2") STORED',
  ];
  const answers: string[] = [];
  for (const body of statements)
    answers.push(await (await fetch(`http://${coordinator}/api/query`, { method: 'POST', body })).text());
  expect(answers.map((answer) => JSON.parse(answer).code)).not.toContain(undefined);
  await server.says(/Query failed.*TBLPROPERTIES/);
  const listed = await (await fetch(`http://${coordinator}/api/queries`)).text();
  expect([...answers, listed, server.stderr].join()).not.toContain('hunter2');
});
