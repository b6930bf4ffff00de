import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, vi } from 'vitest';
import { readAllowList } from '../../coordinator/access/allow-list.ts';
import { hashPassword, hashToken } from '../../coordinator/access/credentials.ts';
import { Logins } from '../../coordinator/access/logins.ts';
import { Engine } from '../../coordinator/engine.ts';
import { serveProtocol } from '../../coordinator/servers/kit/socket-server.ts';
import { PROTOCOLS } from '../../coordinator/servers/protocols.ts';

export const LOGIN = { password: 'blå: bær', token: 'a token', secret: 'open sesame' };
/** It never ends, and gives no row until then. */
export const ENDLESS = 'SELECT max(sin(i)) FROM range(1000000000000000) t(i)';
export const LARGE_ROWS = 150_000;
/** Row `i` has NULL as its text if 7 divides `i`. */
export const LARGE = `SELECT i, CASE WHEN i % 7 > 0 THEN 'é' || CAST(i AS VARCHAR) END AS s, i % 3 = 0 AS b
  FROM range(${LARGE_ROWS}) t(i)`;

export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

/** One engine behind three ports: open to all, with logins, and with logins and TLS. */
export async function useServers(sources?: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), 'springbok-hs2-'));
  const [cert, key] = ['host.pem', 'host.key'].map((name) => join(folder, name));
  const subject = '-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1,DNS:localhost';
  const request = `req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 ${subject}`.split(' ');
  execFileSync('openssl', [...request, '-keyout', key, '-out', cert], { stdio: 'ignore' });
  vi.stubEnv('SPRINGBOK_HOME', join(folder, 'home'));
  const allowList = await readAllowList([folder], folder);
  const engine = await Engine.start({ allowList, workingDirectory: folder, admission: {}, threads: 1, sources });

  /** What the engine is running now. */
  const running = new Set<{ sql: string; user: string | undefined; rows: number }>();
  const watched: Pick<Engine, 'execute'> = {
    async *execute(request, signal, user) {
      const statement = { sql: request.sql, user: user.name, rows: 0 };
      running.add(statement);
      try {
        for await (const item of engine.execute(request, signal, user)) {
          if ('batch' in item) statement.rows += item.batch.numRows;
          yield item;
        }
      } finally {
        running.delete(statement);
      }
    },
  };
  const users = { ana: { password: await hashPassword(LOGIN.password) }, etl: { token: hashToken(LOGIN.token) } };
  const logins = new Logins(LOGIN.secret, users);
  const tls = { cert: readFileSync(cert, 'utf8'), key: readFileSync(key, 'utf8') };
  const servers = await Promise.all([
    serveProtocol(PROTOCOLS.hs2, watched, new Logins(undefined), {}),
    serveProtocol(PROTOCOLS.hs2, watched, logins, {}),
    serveProtocol(PROTOCOLS.hs2, watched, logins, tls),
  ]);
  afterAll(async () => {
    await Promise.all(servers.map((server) => server.close()));
    expect([...running]).toEqual([]);
    await engine.close();
    rmSync(folder, { recursive: true, force: true });
  });
  const [open, guarded, secure] = servers.map(({ port }) => port);
  const untilRunning = (count: number) => eventually(() => expect(running.size).toBe(count));
  return { folder, cert, ports: { open, guarded, secure }, engine: watched, running, untilRunning };
}
