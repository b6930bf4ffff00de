import { Readable } from 'node:stream';
import { afterEach, expect, it, vi } from 'vitest';
import { abortScope } from '../../base/index.ts';
import { Admission } from '../../coordinator/execution/admission.ts';

const [SMALL, LARGE] = [100, 1e9];
afterEach(() => vi.useRealTimers());

function queueOf(limits: object, daemonMemory = 1e12) {
  const admission = new Admission(limits, () => daemonMemory);
  const started: string[] = [];
  const enter = (name: string, values: number, signal = new AbortController().signal) =>
    admission.enter(values, signal, () => undefined).finally(() => started.push(name));
  /** Starts a query with endless rows, and reads its first. */
  async function open(name: string, values: number, isClientBehind?: () => boolean) {
    const scope = abortScope();
    async function* rows(): AsyncGenerator<number> {
      scope.signal.addEventListener('abort', await enter(name, values, scope.signal));
      for (;;) yield 1;
    }
    const items = admission.follow(rows(), scope, isClientBehind);
    await items.next();
    return { items, signal: scope.signal };
  }
  return { started, enter, open };
}

it('starts as many large queries as fit in memory, and the others in order', async () => {
  const { started, enter } = queueOf({}, 512e6);
  const turns = ['a', 'b', 'c', 'd'].map((name) => enter(name, LARGE));
  const [endA, endB] = await Promise.all(turns.slice(0, 2));
  expect(started).toEqual(['a', 'b']);
  endB();
  endB();
  await turns[2];
  expect(started).toEqual(['a', 'b', 'c']);
  endA();
  await turns[3];
});

it('refuses a query past the queue limit, and frees the place of one that is cancelled', async () => {
  const { enter } = queueOf({ maxRunning: 1, maxQueued: 1 });
  const end = await enter('running', LARGE);
  const leaving = new AbortController();
  const waiting = enter('waiting', LARGE, leaving.signal);
  await expect(enter('refused', LARGE)).rejects.toThrow('its queue of 1 queries is full');
  leaving.abort(new Error('gone'));
  await expect(waiting).rejects.toThrow('gone');
  const next = enter('next', LARGE);
  end();
  await next;
});

it('lets a small query pass large ones, and small ones that turn out to be long', async () => {
  vi.useFakeTimers();
  const { started, enter } = queueOf({ maxRunning: 1 });
  await enter('large', LARGE);
  void enter('queued', LARGE);
  await Promise.all([1, 2, 3, 4].map((n) => enter(`long ${n}`, SMALL)));
  const short = enter('short', SMALL);
  await vi.advanceTimersByTimeAsync(10);
  expect(started).not.toContain('short');
  await vi.advanceTimersByTimeAsync(1000);
  await short;
  expect(started).not.toContain('queued');
});

it('lets a large query pass one whose client has stopped reading, which can still go on', async () => {
  vi.useFakeTimers();
  const { started, enter, open } = queueOf({ maxRunning: 1 });
  const paused = await open('paused', LARGE);
  const next = enter('next', LARGE);
  for (let read = 0; read < 20; read++) {
    await vi.advanceTimersByTimeAsync(900);
    await paused.items.next();
  }
  expect(started).toEqual(['paused']);
  await vi.advanceTimersByTimeAsync(2000);
  const endNext = await next;
  void enter('last', LARGE);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(paused.signal.aborted).toBe(false);
  await paused.items.next();
  endNext();
  await vi.advanceTimersByTimeAsync(0);
  expect(started).toEqual(['paused', 'next']);
});

it.each([
  [LARGE, 1e12, 2],
  [LARGE, 256e6, 1],
  [SMALL, 1e12, 16],
])(
  'cancels the query that was unread for longest only when unread ones fill every place: %#',
  async (values, memory, places) => {
    vi.useFakeTimers();
    const { enter, open } = queueOf({ maxRunning: 1 }, memory);
    const signals: AbortSignal[] = [];
    while (signals.length < places) {
      signals.push((await open('unread', values)).signal);
      await vi.advanceTimersByTimeAsync(60_000);
    }
    expect(signals.filter(({ aborted }) => aborted)).toEqual([]);
    await Promise.all([enter('next', values), vi.advanceTimersByTimeAsync(60_000)]);
    expect(signals.filter(({ aborted }) => aborted)).toEqual([signals[0]]);
    expect(signals[0].reason.message).toContain('read nothing for 15 s');
  },
);

it('does not blame a client for the time that the server spends on its rows', async () => {
  vi.useFakeTimers();
  const { started, enter, open } = queueOf({ maxRunning: 1 });
  const { signal } = await open('exported', LARGE, () => false);
  void enter('next', LARGE);
  await vi.advanceTimersByTimeAsync(60_000);
  expect([started, signal.aborted]).toEqual([['exported'], false]);
});

it('has a query that lacks memory wait until the unread one has given its own back', async () => {
  vi.useFakeTimers();
  const admission = new Admission({ maxRunning: 1 }, () => 512e6);
  const scope = abortScope();
  const endTurn = await admission.enter(LARGE, scope.signal, () => undefined);
  await admission.follow(Readable.from([1]), scope).next();
  await vi.advanceTimersByTimeAsync(3000);
  const outcomes: boolean[] = [];
  for (const asker of [abortScope(), abortScope()])
    void admission.freeMemory(asker.signal).then((isFreed) => outcomes.push(isFreed));
  await vi.advanceTimersByTimeAsync(1000);
  expect([scope.signal.aborted, outcomes]).toEqual([true, []]);
  endTurn();
  await vi.advanceTimersByTimeAsync(0);
  expect([outcomes, await admission.freeMemory(abortScope().signal)]).toEqual([[true, true], false]);
});
