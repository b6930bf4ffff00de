import { afterAll, describe, expect, it } from 'vitest';
import { Session } from '../../coordinator/index.ts';
import { ask, difference, openBareDuckDb } from '../support/answers.ts';
import { ensureTpcds, ensureTpch } from './data.ts';
import { overFiles } from './queries.ts';

const SUITES = [
  {
    name: 'TPC-H',
    count: 22,
    data: await ensureTpch(0.01),
    settings: ['shortcuts = true', 'shortcuts = false', 'join_distribution = shuffle'],
  },
  {
    name: 'TPC-DS',
    count: 99,
    data: await ensureTpcds(Number(process.env.TPCDS_SCALE ?? 0.1)),
    settings: process.env.TPCDS_SETTING ? [process.env.TPCDS_SETTING] : ['shortcuts = true', 'shortcuts = false'],
  },
];

const session = await Session.open({ daemons: 3 });
const duckdb = await openBareDuckDb();
afterAll(async () => {
  await session.close();
  duckdb.close();
});

for (const { name, count, data, settings } of SUITES) {
  describe.skipIf(!data).each(settings)(`${name} on three daemons, %s`, (setting) => {
    it(`has all ${count} queries`, () => expect(data?.queries).toHaveLength(count));

    it.each(data?.queries ?? [])('$name equals bare DuckDB', async (query) => {
      const sql = overFiles(query.sql, data);
      await ask(session, 'RESET ALL');
      await ask(session, `SET ${setting}`);
      const [actual, expected] = await Promise.all([ask(session, sql), duckdb.ask(sql)]);
      expect(difference(actual, expected, { ordered: true })).toBeUndefined();
      expect(actual.profile.plan.join('\n')).not.toContain('WHOLE QUERY');
      expect(actual.profile.rowsToCoordinator).toBeLessThan(actual.rows.length + 1000);
      // A filter that no row passes at this scale leaves nothing to exchange.
      const mustExchange = setting !== 'shortcuts = true' && actual.rows.flat().some((value) => value !== null);
      if (mustExchange) expect(actual.profile.bytesShuffled).toBeGreaterThan(0);
    });
  });
}
