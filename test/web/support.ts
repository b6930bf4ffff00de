import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, vi } from 'vitest';
import { createToken, hashPassword, hashToken } from '../../coordinator/access/credentials.ts';
import { startCoordinator } from '../../coordinator/servers/coordinator.ts';
import { createLog, startImpalad } from '../../impalad/index.ts';

export const SECRET = 'open sesame';
export const PASSWORD = 'pässword';
export const TOKENS = { ana: createToken(), bob: createToken(), operator: SECRET };
/** It never ends, and gives no row until then. */
export const ENDLESS = 'SELECT sum(hash(i)) FROM range(1000000000000000) t(i)';
/** It fails after 30 MB of rows. The kernel works 10 MiB ahead, and a failure discards what it has not handed over. */
export const FAILS_LATE = `SELECT CASE WHEN i < 850000 THEN md5(i::VARCHAR) ELSE error('ran aground') END FROM range(900000) t(i)`;

export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

/** Unlike `fetch`, it can send any header. */
export async function statusOf(base: string, route: string, headers: Record<string, string>) {
  const [method, path] = route.split(' ');
  const [response] = await once(request(new URL(path, base), { method, headers }).end(), 'response');
  return response.resume().statusCode;
}

/** A coordinator with two users, and its daemons, all in this process. Clients may read `data`. */
export async function useServers(daemonNames: string[]) {
  const folder = mkdtempSync(join(tmpdir(), 'springbok-web-'));
  const data = join(folder, 'data');
  mkdirSync(data);
  const logged: Record<string, unknown>[] = [];
  const log = createLog({ format: 'json', level: 'debug', write: (line) => logged.push(JSON.parse(line)) });
  const users = {
    ana: { token: hashToken(TOKENS.ana), password: await hashPassword(PASSWORD) },
    bob: { token: hashToken(TOKENS.bob) },
  };
  const common = { secret: SECRET, threads: 1, memory: '1GB', log };
  const places = { allow: [data], workingDirectory: data, warehouse: join(folder, 'warehouse') };
  const coordinator = await startCoordinator({ ...common, ...places, users, hs2Port: 0 });
  const { url, hs2Port } = coordinator;
  const daemons = await Promise.all(daemonNames.map((name) => startImpalad({ ...common, name, coordinator: url })));
  await vi.waitUntil(async () => (await (await fetch(`${url}/health`)).json()).daemons === daemons.length, 60_000);
  afterAll(async () => {
    await Promise.all(daemons.map((daemon) => daemon.close()));
    await coordinator.close();
    rmSync(folder, { recursive: true });
  });

  const call = (user: keyof typeof TOKENS, path: string, init: RequestInit = {}) =>
    fetch(url + path, { ...init, headers: { authorization: `Bearer ${TOKENS[user]}`, ...init.headers } });
  const get = async (user: keyof typeof TOKENS, path: string) => (await call(user, path)).json();
  const post = (user: keyof typeof TOKENS, body: object, search = '', signal?: AbortSignal) =>
    call(user, `/api/query${search}`, { method: 'POST', body: JSON.stringify(body), signal });
  const query = async (sql: string, more = {}) => (await post('ana', { sql, ...more })).json();
  return { folder, data, url, hs2Port, daemons, logged, call, get, post, query };
}
