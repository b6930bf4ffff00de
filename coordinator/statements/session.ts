import { invalid, SpringbokError } from '../../base/index.ts';
import { absoluteLocation, isDatabaseFile } from '../../connectors/index.ts';
import { findSourceName } from '../catalog/sources.ts';
import { listSettings, withSetting } from '../settings.ts';
import { rowsAsQuery, textColumns } from '../sql/rows-as-query.ts';
import type { Handler } from './context.ts';
import { showQuery } from './subqueries.ts';

// Statements about the session. Its client keeps the state, so a change is sent back as a new one.

export const set: Handler<'set'> = async function* ({ name, value }, { request: { state }, binder }) {
  const settings = withSetting(state.settings, name, value);
  if (settings.timeZone !== undefined) await binder.evaluate('1', { settings: { TimeZone: settings.timeZone } });
  yield { message: { kind: 'state', state: { ...state, settings } } };
};

export const attach: Handler<'attach'> = async function* ({ name, url: typed }, session) {
  const { request, sourceUrls, executor, pool, policy } = session;
  if (findSourceName(sourceUrls, name)) invalid(`There is already a source named '${name}'`);
  // A wrong address or password should fail now.
  const url = await executor.withContext(async (context) => {
    const absolute = isDatabaseFile(typed) ? absoluteLocation(typed, context.workingDirectory) : typed;
    await (await pool.open(name, policy.urlToOpen(name, absolute))).listTables([], context);
    return absolute;
  });
  const { state } = request;
  yield { message: { kind: 'state', state: { ...state, sources: { ...state.sources, [name]: url } } } };
};

export const detach: Handler<'detach'> = async function* ({ name }, { request: { state } }) {
  const attached = findSourceName(state.sources, name);
  if (!attached) throw new SpringbokError('NOT_FOUND', `This session has attached no source named '${name}'`);
  const { [attached]: _, ...sources } = state.sources;
  yield { message: { kind: 'state', state: { ...state, sources } } };
};

export const kill: Handler<'kill'> = ({ id }, { otherQueries }) => {
  otherQueries.kill(id);
  return [];
};

export const showQueries: Handler<'showQueries'> = (_, session) => showQuery(session.otherQueries.listing(), session);

export const showSettings: Handler<'showSettings'> = (_, session) =>
  showQuery(rowsAsQuery(textColumns('name', 'value'), listSettings(session.settings)), session);
