import { sizedCache, toSpringbokError, unlessInvalid } from '../../base/index.ts';
import { hideSecrets } from '../access/secrets.ts';
import { bindUserQuery } from '../analyzer/bind-user-query.ts';
import type { QueryEnvironment } from '../analyzer/environment.ts';
import type { QuerySpec } from '../execution/attempt.ts';
import { canFillSlots, optimizeEarly } from '../planner/read-optimized.ts';
import type { OutputForm, ResultItem } from '../request.ts';
import type { BoundQuery, PlacedQuery } from '../sql/bound-query.ts';
import type { Slots } from '../sql/parameters/slots.ts';
import type { Statement } from '../sql/parser/statement.ts';
import { rowsAsQuery, textColumns } from '../sql/rows-as-query.ts';
import type { Handler, StatementContext } from './context.ts';
import { keepResult } from './keep-result.ts';
import { showQuery, specOf } from './subqueries.ts';

/** With slots for its parameters if it can have them, so that one plan serves all their values. */
function userQuerySpec({ query, slots }: Statement<'query'>, output: OutputForm, session: StatementContext): QuerySpec {
  const { dialect } = session.settings;
  const spec = specOf(query, output, dialect, session);
  const bind: QuerySpec['bind'] = async (context) => {
    const environment = session.queryEnvironment(context);
    const onPlaced = (placed: PlacedQuery): void => optimizeEarly(placed, session.binder, context.statement);
    const bound =
      (slots && (await bindWithSlots(slots, environment))) ??
      (await bindUserQuery(query, dialect, environment, onPlaced));
    session.request.onBound?.(bound.columns);
    return bound;
  };
  return { ...spec, bind };
}

/** Texts whose slots are in places that a plan cannot fill. */
const unfitSlots = sizedCache<true>(1 << 20);

async function bindWithSlots({ sql, values }: Slots, environment: QueryEnvironment): Promise<BoundQuery | undefined> {
  if (unfitSlots.has(sql)) return undefined;
  // An error that quotes the SQL is left to the statement with constants, which is nearer to what the user wrote.
  const bound = await unlessInvalid(bindUserQuery(sql, 'standard', environment)).catch((error: unknown) => {
    if (!toSpringbokError(error).excerpt) throw error;
  });
  const query = bound && { ...bound, slotValues: values };
  if (query && (await canFillSlots(query, environment.binder, environment.context.statement))) return query;
  unfitSlots.set(sql, true, { size: sql.length });
  return undefined;
}

export const query: Handler<'query'> = async function* (statement, session) {
  const { executor, request } = session;
  const run = async function* (): AsyncGenerator<ResultItem> {
    const profile = yield* executor.run(userQuerySpec(statement, request.output, session));
    yield { message: { kind: 'profile', profile } };
  };
  yield* request.keepsResult ? keepResult(run(), session) : run();
};

export const explain: Handler<'explain'> = async function* ({ query: sql, analyze }, session) {
  const { executor, settings } = session;
  const spec = specOf(sql, 'arrow', settings.dialect, session);
  const profile = analyze ? await executor.consume(spec) : undefined;
  const rows = (profile?.plan ?? (await executor.explain(spec))).map((line) => [hideSecrets(line)]);
  yield* showQuery(rowsAsQuery(textColumns('plan'), rows), session, true);
  if (profile) yield { message: { kind: 'profile', profile } };
};
