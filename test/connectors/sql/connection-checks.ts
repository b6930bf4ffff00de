import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, it } from 'vitest';
import { sourceFactory } from '../../../connectors/sources/registry.ts';
import { startProxy } from './proxy.ts';
import type { TestDatabase } from './test-database.ts';

export interface ServerSql {
  /** A FROM item with the column `seq`, from 1 to `count`. */
  series(count: number): string;
  /** An expression that takes ten minutes. */
  readonly sleep: string;
  /** Counts this database's running statements that mention `sleepy`. */
  readonly countSleepers: string;
  /** How many queries can scan at once. */
  readonly maxScans: number;
  /** Creates the function `bump()`, which inserts into `log`. */
  readonly createBump: string;
}

/** What must hold when connections, servers or queries fail. */
export function connectionChecks(db: TestDatabase, server: ServerSql) {
  const { harness } = db;
  const ENDLESS_ROWS = 400_000;

  describe('connections', () => {
    beforeAll(async () => {
      await db.run(`CREATE TABLE log AS SELECT 1 AS id; ${server.createBump};
        CREATE VIEW writing AS SELECT bump() AS v;
        CREATE VIEW sleepy AS SELECT ${server.sleep} AS v;
        CREATE VIEW long_rows AS SELECT seq, repeat('x', 1000) AS v FROM ${server.series(ENDLESS_ROWS)}`);
    });

    it('are read-only', async () => {
      await expect(db.table('writing').then((table) => harness.scanRows(table))).rejects.toThrow(
        /read.only transaction/i,
      );
      expect(await db.run('SELECT id FROM log')).toEqual([[1]]);
    });

    it.each(['end', 'resetAndDestroy'] as const)(
      'fail when cut in mid-stream by %s, and then work again',
      async (how) => {
        const proxy = await startProxy(db.url);
        const table = await db.table('long_rows', proxy.url);
        Object.assign(proxy, { cutAfterBytes: 5_000_000, cutWith: how });
        await expect(harness.scanRows(table)).rejects.toMatchObject({
          code: 'UNAVAILABLE',
          message: expect.stringContaining("Source 'db' failed"),
        });
        expect(await harness.scanRows(await db.table('log', proxy.url))).toEqual([{ id: 1 }]);
      },
    );

    it('are replaced when they were closed while idle', async () => {
      const proxy = await startProxy(db.url);
      const table = await db.table('log', proxy.url);
      proxy.dropConnections();
      expect(await harness.scanRows(table)).toEqual([{ id: 1 }]);
    });

    it('make the server wait while the kernel is behind', async () => {
      const proxy = await startProxy(db.url);
      const plan = await db.plan(await db.table('long_rows', proxy.url));
      const cancel = new AbortController();
      let batches = 0;
      const reading = db.receive(plan, () => new Promise(() => batches++), cancel.signal).catch((error) => error);
      await expect.poll(() => batches, { timeout: 60_000 }).toBe(2);
      for (let seen = -1; seen !== proxy.bytesFromServer; await sleep(200)) seen = proxy.bytesFromServer;
      expect(batches).toBe(2);
      expect(proxy.bytesFromServer).toBeLessThan((ENDLESS_ROWS * 1000) / 4);
      cancel.abort();
      expect(await reading).toMatchObject({ code: 'CANCELLED' });
    });

    it("stop the server's work when cancelled, waiting ones too", async () => {
      const table = await db.table('sleepy');
      const sleepers = async () => Number((await db.run(server.countSleepers))[0]?.[0]);
      const cancel = new AbortController();
      const scans = Array.from({ length: server.maxScans + 2 }, () =>
        harness.scanRows(table, { signal: cancel.signal }).catch((e) => e.code),
      );
      await expect.poll(sleepers, { timeout: 60_000 }).toBe(server.maxScans);
      cancel.abort();
      expect(await Promise.all(scans)).toEqual(Array(server.maxScans + 2).fill('CANCELLED'));
      await expect.poll(sleepers, { timeout: 60_000 }).toBe(0);
    });

    it.each([
      ['refuses', 'ECONNREFUSED'],
      ['is silent', 'no answer in 5 seconds'],
    ])('name the source, and not its password, when the server %s', async (fault, cause) => {
      const proxy = await startProxy(db.url);
      if (fault === 'refuses') proxy.close();
      proxy.isSilent = true;
      const error = await db.table('log', proxy.url.replace('@', ':hunter2@')).catch((caught) => caught);
      expect(error.code).toBe('UNAVAILABLE');
      expect(error.message).toContain(`Cannot connect to source 'db' at ${proxy.url}: `);
      expect(error.message).toContain(cause);
      expect(error.message).not.toContain('hunter2');
    });

    it.each([':hun/ter2@', ':123/hunter2@', ':123#hunter2@', ':hunter2%@'])(
      'are refused for a URL with %s',
      async (login) => {
        const error = await sourceFactory('db', db.url.replace('@', login))().catch((caught) => caught);
        expect(error.message).toMatch(/^The URL of source 'db' is not valid. Percent-encode/);
        expect(error.message).not.toContain('ter2');
      },
    );

    it('report a database that does not exist', async () => {
      await expect(db.table('log', `${db.url}_missing`)).rejects.toMatchObject({ code: 'NOT_FOUND' });
    });
  });
}

/** `url` has the right password, `p@ss/w:rd`, and leads to the table `log`. */
export async function checkPasswords(db: TestDatabase, url: URL) {
  url.password = encodeURIComponent('p@ss/w:rd');
  const table = await db.table('log', url.href);
  const shown = [(await db.source(url.href)).displayUrl, table.name, ...(await db.plan(table)).notes];
  expect(shown.join()).not.toMatch(/w:rd|w%3Ard/);
  expect(await db.harness.scanRows(table)).toEqual([{ id: 1 }]);
  for (const password of ['hunter2', '']) {
    url.password = password;
    const error = await db.table('log', url.href).catch((caught) => caught);
    expect(error).toMatchObject({ code: 'ACCESS_DENIED', message: expect.stringMatching(/source 'db'.*password/) });
    expect(error.message).not.toContain('hunter2');
  }
}
