import { vi } from 'vitest';
import type { SessionOptions } from '../../coordinator/client/session.ts';
import { Engine } from '../../coordinator/engine.ts';
import { Session } from '../../coordinator/index.ts';
import { surveyDaemons } from '../../coordinator/servers/kit/daemons.ts';
import { ask } from '../support/answers.ts';

const PATIENCE = { timeout: 60_000, interval: 15 };

/** A session whose daemons can be asked how they are. */
export async function openWatched(options: SessionOptions = {}) {
  const start = vi.spyOn(Engine, 'start');
  const session = await Session.open({ memory: '1GB', ...options });
  const engine: Engine = await start.mock.results[0].value;
  start.mockRestore();
  const statuses = async () => (await surveyDaemons(engine)).flatMap(({ status }) => status ?? []);
  /** Waits until no daemon has anything left to load. */
  const settle = () => vi.waitUntil(async () => (await statuses()).every(({ hot }) => hot.loads === 0), PATIENCE);
  return {
    session,
    engine,
    statuses,
    settle,
    /** Asks twice, which earns the columns their place, and again once they are loaded. */
    async askHot(sql: string) {
      await ask(session, sql);
      await ask(session, sql);
      await settle();
      return ask(session, sql);
    },
  };
}

/** Repeats a query until all that it scans is hot, and gives that answer. */
export function untilHot(session: Session, sql: string) {
  return vi.waitUntil(
    async () => {
      const answer = await ask(session, sql);
      const { rowsHot, daemons } = answer.profile;
      return rowsHot > 0 && rowsHot === daemons.reduce((rows, { rowsScanned }) => rows + rowsScanned, 0) && answer;
    },
    { ...PATIENCE, interval: 80 },
  );
}
