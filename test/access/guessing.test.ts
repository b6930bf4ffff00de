import { Socket } from 'node:net';
import { afterEach, expect, test, vi } from 'vitest';
import { type Caller, LoginThrottle } from '../../impalad/index.ts';
import { rawClient } from '../hs2/raw-client.ts';
import { PASSWORD, SECRET, statusOf, TOKENS, useServers } from '../web/support.ts';

// Only the throttle's pauses move the clock, and they take no real time.
const clock = vi.hoisted(() => ({ skippedMs: 0 }));
vi.mock('node:timers/promises', async (original) => {
  const timers = await original<typeof import('node:timers/promises')>();
  const setTimeout: typeof timers.setTimeout = async (delay, value, options) => {
    if (!new Error().stack.includes('login-throttle')) return timers.setTimeout(delay, value, options);
    clock.skippedMs += delay;
    return value;
  };
  return { ...timers, setTimeout };
});
performance.now = (): number => clock.skippedMs;
afterEach(() => {
  clock.skippedMs += 3600_000;
});

const { url, hs2Port, daemons } = await useServers(['a']);
const basic = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;

async function pausesOf(action: () => Promise<unknown>): Promise<number> {
  const before = clock.skippedMs;
  await action();
  return clock.skippedMs - before;
}

function callerAt(remoteAddress: string): Caller {
  return {
    socket: Object.defineProperty(new Socket(), 'remoteAddress', { value: remoteAddress }),
    signal: new AbortController().signal,
  };
}

test('of a thousand guesses at once few are checked, and a right one among the rest is not', async () => {
  const throttle = new LoginThrottle();
  const checked: number[] = [];
  const guess = (n: number): Promise<boolean> =>
    throttle.check('ana', callerAt(`2001:db8::${n}`), async () => checked.push(n) > 0 && n === 999);
  const outcomes = await Promise.allSettled(Array.from({ length: 1000 }, (_, n) => guess(n)));
  expect(checked).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8]);
  expect(outcomes[999]).toMatchObject({ reason: { code: 'UNAVAILABLE' } });

  const right = (account: string, address: string) => () =>
    throttle.check(account, callerAt(address), async () => true);
  expect(await pausesOf(right('bob', '2001:db8::1'))).toBe(0);
  expect(await pausesOf(right('ana', '2001:db8:1::1'))).toBe(0);
  expect(await pausesOf(right('ana', '2001:db8::1'))).toBeGreaterThan(0);
});

const overHttp = (base: string, route: string, header: (secret: string) => string) => async (secret: string) =>
  (await statusOf(base, route, { authorization: header(secret), connection: 'close' })) !== 401;
const bearer = (secret: string): string => `Bearer ${secret}`;
const overSasl = (user: string) => (secret: string) =>
  rawClient(hs2Port, `\0${user}\0${secret}`).then(
    () => true,
    () => false,
  );

test.each([
  ['a password', overHttp(url, 'POST /api/login', (password) => basic('ana', password)), PASSWORD],
  ['the secret', overHttp(url, 'POST /api/login', bearer), SECRET],
  ['the secret, as a daemon', overHttp(url, 'POST /heartbeat', bearer), SECRET],
  ["the secret, on a daemon's port", overHttp(daemons[0].url, 'GET /metrics', bearer), SECRET],
  ['a password, over HiveServer2', overSasl('ana'), PASSWORD],
  ['the secret, over HiveServer2', overSasl(''), SECRET],
])('guesses at %s wait, and lock nobody out', async (_, logIn, right) => {
  expect(await pausesOf(async () => expect(await logIn(right)).toBe(true))).toBe(0);
  const guess = async (): Promise<void> => {
    for (let n = 0; n < 7; n++) expect(await logIn(`guess ${n}`)).toBe(false);
  };
  expect(await pausesOf(guess)).toBeGreaterThan(0);
  expect(await pausesOf(() => overHttp(url, 'POST /api/login', bearer)(TOKENS.bob))).toBe(0);
  expect(await pausesOf(async () => expect(await logIn(right)).toBe(true))).toBeGreaterThan(0);
});

test('right passwords over HiveServer2 are no guesses at the secret', async () => {
  const logIns = async (): Promise<void> => {
    for (let n = 0; n < 8; n++) expect(await overSasl('ana')(PASSWORD)).toBe(true);
  };
  expect(await pausesOf(logIns)).toBe(0);
});
