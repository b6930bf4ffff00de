import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { connect as connectSocket } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect } from '../../coordinator/index.ts';
import { useCommand } from './command.ts';

const { folder, start, write } = useCommand();

test('a coordinator takes its log, its HiveServer2 port and where to write from flags and a file', async () => {
  mkdirSync(join(folder, 'out'));
  write('server.json', JSON.stringify({ hs2_port: 0, allow_write: ['out'] }));
  const server = start(['coordinator', '--port', '0', '--log_format', 'json', '--config', 'server.json']);
  const [, coordinator, hs2Port] = await server.says(/listening on ([\d.:]+).*HiveServer2 protocol on [\d.]+:(\d+)/s);
  const socket = connectSocket(Number(hs2Port), '127.0.0.1');
  await once(socket, 'connect');
  socket.destroy();
  const db = await connect({ coordinator });
  await db.rows("COPY (SELECT 1 AS n) TO 'out/one.csv'");
  await expect(db.rows("COPY (SELECT 1 AS n) TO 'one.csv'")).rejects.toMatchObject({ code: 'ACCESS_DENIED' });
  await db.close();
  expect(readFileSync(join(folder, 'out/one.csv'), 'utf8')).toBe('n\n1\n');
  const { status, stderr } = await server.stop('SIGTERM');
  const events = stderr
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line).event);
  expect([status, events.slice(0, 3)]).toEqual([0, ['listening', 'hs2_listening', 'web_page']]);
});

test.skipIf(process.platform !== 'linux')("the list of processes does not show a source's password", async () => {
  const server = start([
    'coordinator',
    '--port',
    '0',
    '--memory',
    '512MB',
    '--source',
    'pg=postgres://me:hunter2@db/shop',
  ]);
  await server.address();
  expect(readFileSync(`/proc/${server.child.pid}/cmdline`, 'utf8')).toMatch(/ pg=postgres:\/\/me:\*{3}@db\/shop\0+$/);
});
