import { retryConflicts } from '../../connectors/index.ts';
import type { ResultItem } from '../request.ts';
import type { DdlContext, Outcome, StatementContext } from './context.ts';
import { showQuery } from './subqueries.ts';

export async function* runCommand(
  attempt: (ddl: DdlContext) => Promise<Outcome | undefined>,
  session: StatementContext,
): AsyncGenerator<ResultItem> {
  const { executor, tables, request, settings } = session;
  const startedAt = performance.now();
  const outcome = await executor.withContext((first) =>
    retryConflicts(first, executor.tell, (context) => attempt({ ...session, context })),
  );
  const { query, info, profile, keepsState, database = settings.database } = outcome ?? {};
  if (query !== undefined) return yield* showQuery(query, session, outcome?.isPlan);
  const state = tables.noteIn({ ...request.state, settings: { ...settings, database } });
  if (!keepsState) yield { message: { kind: 'state', state } };
  if (info) yield { message: { kind: 'info', text: info } };
  // A write's time includes its commit.
  const elapsedMs = Math.round(performance.now() - startedAt);
  if (profile) yield { message: { kind: 'profile', profile: { ...profile, elapsedMs } } };
}
