import { once } from 'node:events';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Logins } from '../../coordinator/access/logins.ts';
import { batchOf, columnsOf } from '../../coordinator/servers/kit/listing.ts';
import { Operation } from '../../coordinator/servers/kit/operation.ts';
import { serveProtocol } from '../../coordinator/servers/kit/socket-server.ts';
import { PROTOCOLS } from '../../coordinator/servers/protocols.ts';
import { openSocket } from './raw-client.ts';

const MINUTE = 60_000;
const LAYOUT = { text: 'VARCHAR' } as const;
const columns = columnsOf(LAYOUT);
const rows = (count: number, text = '') =>
  ({ kind: 'batch', batch: batchOf(LAYOUT, Array(count).fill({ text })) }) as const;
const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] }));
afterEach(() => void vi.useRealTimers());

it('cancels a query whose client has stopped fetching, but not one whose client is slow', async () => {
  const operation = new Operation({
    columns,
    async *run() {
      for (;;) yield rows(2000, 'x'.repeat(1000));
    },
  });
  for (let page = 0; page < 3; page++) {
    await vi.advanceTimersByTimeAsync(29 * MINUTE);
    await operation.fetch(1);
  }
  await vi.advanceTimersByTimeAsync(31 * MINUTE);
  await operation.ended;
  await expect(operation.fetch(1)).rejects.toThrow('no rows were fetched for 30 minutes');
});

it('joins small batches into a page, and gives no empty page before the end', async () => {
  const operation = new Operation({
    columns,
    async *run() {
      yield* [rows(2), rows(0), rows(3)];
      await pause(MINUTE);
      yield rows(0);
      await pause(MINUTE);
      yield rows(1);
    },
  });
  const sizes: number[] = [];
  void (async () => {
    while (sizes.at(-1) !== 0) {
      sizes.push((await operation.fetch(4)).reduce((sum, { start, end }) => sum + end - start, 0));
    }
  })();
  await vi.advanceTimersByTimeAsync(3 * MINUTE);
  expect(sizes).toEqual([4, 1, 1, 0]);
});

it.each([
  ['before', 'cancelled'],
  ['after', 'finished'],
])('reports a write that is cancelled %s its commit as %s', async (when, state) => {
  const operation = new Operation({
    columns: [],
    async *run(signal) {
      await once(signal, 'abort');
      if (when === 'before') throw signal.reason;
      yield { kind: 'info', text: 'Committed' };
    },
  });
  operation.stop();
  await operation.untilReady();
  expect(operation.state).toBe(state);
});

it('hangs up on a client that does not log in', async () => {
  const server = await serveProtocol(PROTOCOLS.hs2, { execute: vi.fn() }, new Logins('secret'), {});
  const closed = once(openSocket(server.port).resume(), 'close');
  while (vi.getTimerCount() === 0) await new Promise(setImmediate);
  await vi.advanceTimersByTimeAsync(MINUTE / 2);
  expect(await closed).toEqual([false]);
  await server.close();
});
