import { rmSync } from 'node:fs';
import { afterAll, beforeAll, describe, it } from 'vitest';
import { Session } from '../../coordinator/index.ts';
import { ask, openBareDuckDb } from '../support/answers.ts';
import { writeSampleTables } from '../support/sample-tables.ts';
import { caseChecker, cases } from './cases.ts';

const MODES = [
  { mode: 'embedded', daemons: 0, settings: {} },
  { mode: 'three daemons', daemons: 3, settings: {} },
  { mode: 'no shortcuts', daemons: 3, settings: { shortcuts: 'false' } },
  { mode: 'forced broadcast', daemons: 3, settings: { join_distribution: 'broadcast' } },
  { mode: 'forced shuffle', daemons: 3, settings: { join_distribution: 'shuffle' } },
  { mode: 'pushdown off', daemons: 3, settings: { pushdown: 'false', runtime_filters: 'false' } },
];

const folder = await writeSampleTables();
// With several threads, DuckDB itself feeds rows to `first` and `list` in no fixed order.
const duckdb = await openBareDuckDb({ threads: '1' });
const sessions = new Map<number, Session>();
const check = caseChecker(duckdb, folder);

afterAll(async () => {
  await Promise.all([...sessions.values()].map((session) => session.close()));
  duckdb.close();
  rmSync(folder, { recursive: true });
});

describe.each(MODES)('$mode', ({ daemons, settings }) => {
  let session: Session;
  beforeAll(async () => {
    session = sessions.get(daemons) ?? (await Session.open({ daemons, threads: 1 }));
    sessions.set(daemons, session);
    const all = {
      join_distribution: 'auto',
      pushdown: 'true',
      runtime_filters: 'true',
      shortcuts: 'true',
      ...settings,
    };
    for (const [name, value] of Object.entries(all)) await ask(session, `SET ${name} = ${value}`);
  });

  it.each(cases.map((one) => [one.name, one] as const))('%s', async (_, one) => {
    await check(session, one);
  });
});
