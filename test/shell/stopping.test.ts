import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isRunning } from '../services/support/process-id.ts';
import { BIN, ENDLESS_QUERY, eventually, useCommand } from './command.ts';

const { folder, run, start, write } = useCommand();
const ENDLESS_ROWS = 'FROM range(1000000000000000)';
write('numbers.csv', 'n\n1\n2\n');

/** A process that was killed before it had closed its engine leaves its scratch folder. */
function ownHome(name: string) {
  const home = join(folder, name);
  return { env: { SPRINGBOK_HOME: home }, scratchFolders: () => readdirSync(join(home, 'scratch')) };
}

test.each([['-B'], ['-E'], ['--quiet']])('with %s, piping into head ends quietly', async (flag) => {
  const script = 'set -o pipefail; "$0" "$1" -q "$2" | head -n 4 | tail -n 1';
  const result = await run(['-c', script, BIN, flag, ENDLESS_ROWS], { program: 'bash' });
  expect(result).toMatchObject({ status: 0, stderr: '', stdout: expect.stringMatching(/\d/) });
});

test.each(['SIGINT', 'SIGTERM'] as const)('%s cancels the query, and the script with it', async (signal) => {
  const { env, scratchFolders } = ownHome(signal);
  const running = start(['-B', '-c', '--quiet', '-q', `SELECT 'begun'; ${ENDLESS_QUERY}; SELECT 'after'`], { env });
  await running.says(/begun/);
  expect(await running.stop(signal)).toMatchObject({ signal, stdout: 'begun\n', stderr: '' });
  expect(scratchFolders()).toEqual([]);
});

test('a signal also ends a query whose reader has stalled', async () => {
  const { env, scratchFolders } = ownHome('stalled');
  const { child } = await start(['-B', '-q', ENDLESS_ROWS], { env }).floods();
  child.stdout.pause();
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([null, 'SIGTERM']);
  expect(scratchFolders()).toEqual([]);
  child.stdout.destroy();
});

describe('--daemons leaves no process behind', () => {
  test.each(['SIGINT', 'SIGKILL'] as const)('after %s in mid-query', async (signal) => {
    const sql = "SELECT n, i FROM 'numbers.csv', range(1000000000000000) t(i)";
    const running = start(['--daemons', '2', '-B', '-q', sql]);
    await running.floods();
    const daemons = running.children();
    expect(daemons.filter(isRunning)).toHaveLength(2);
    running.child.kill(signal);
    await eventually(() => expect(daemons.filter(isRunning)).toEqual([]));
  });

  test('after SIGKILL while they start', async () => {
    const running = start(['--daemons', '2', '-q', ENDLESS_QUERY]);
    await eventually(() => expect(running.children()).toHaveLength(2));
    const daemons = running.children();
    running.child.kill('SIGKILL');
    await eventually(() => expect(daemons.filter(isRunning)).toEqual([]));
  });

  test('after a failed query', async () => {
    const running = start(['--daemons', '2', '-q', 'SELECT nope']);
    await eventually(() => expect(running.children()).toHaveLength(2));
    const daemons = running.children();
    expect(await once(running.child, 'exit')).toEqual([1, null]);
    expect(daemons.filter(isRunning)).toEqual([]);
  });
});
