import { afterEach, expect, it, vi } from 'vitest';
import { Admission } from '../../coordinator/scheduler/admission.ts';

const [SMALL, LARGE] = [100, 1e9];
afterEach(() => vi.useRealTimers());

function queueOf(limits: object, daemonMemory = 1e12) {
  const admission = new Admission(limits, () => daemonMemory);
  const started: string[] = [];
  const enter = (name: string, values: number, signal = new AbortController().signal) =>
    admission.enter(values, signal, () => undefined).finally(() => started.push(name));
  return { started, enter };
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
