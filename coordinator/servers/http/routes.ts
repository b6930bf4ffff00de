import { springbokVersion } from '../../../base/index.ts';
import { bearerOf, type Call, type Routes } from '../../../impalad/index.ts';
import type { Logins } from '../../access/logins.ts';
import { type Principal, userNameOf } from '../../access/principal.ts';
import { Tickets } from '../../access/tickets.ts';
import type { Engine } from '../../engine.ts';
import { DEFAULT_SETTINGS, type Settings } from '../../settings.ts';
import type { LoginView } from '../api.ts';
import { listDaemons } from '../kit/daemons.ts';
import type { Monitor } from '../kit/monitor.ts';
import { pageRoutes } from '../web/page-routes.ts';
import { answerQuery } from './answer-query.ts';
import { readRequest } from './read-request.ts';
import { SealedSources } from './sealed-sources.ts';
import { sessionViewOf } from './send-events.ts';

export interface ClientOptions extends Pick<LoginView, 'needsLogin' | 'folders'> {
  readonly logins: Pick<Logins, 'identify'>;
  /** Only the link that `springbok ui` printed lets a client in. */
  readonly needsLink?: boolean;
  /** The settings with which a page starts. */
  readonly settings?: Settings;
}

/** Room for the longest statement, however JSON escapes it. */
const MAX_REQUEST_MIB = 8;

const bearerIn = ({ headers }: Call['request']): string => bearerOf(headers.authorization ?? '');

/** All that clients call: the shell's protocol, the HTTP API, the metrics and the web page. */
export function clientRoutes(engine: Engine, monitor: Monitor, options: ClientOptions): Routes<Principal> {
  const { logins, needsLogin, needsLink = false, folders, settings = DEFAULT_SETTINGS } = options;
  const { history } = monitor;
  const tickets = new Tickets();
  const identify: Logins['identify'] = async (authorization, caller) =>
    tickets.holderOf(bearerOf(authorization)) ?? logins.identify(authorization, caller);
  const withoutBody = { identify, maxMiB: 0 };
  const withStatement = { identify, maxMiB: MAX_REQUEST_MIB };
  return {
    ...pageRoutes(needsLink),
    'POST /statement': {
      ...withStatement,
      handle(body: unknown, signal, { identity }) {
        const sealed = new SealedSources(identity);
        return sealed.among(engine.execute(readRequest(body, sealed), signal, identity));
      },
    },
    'POST /api/login': {
      ...withoutBody,
      handle: async (_body, _signal, { request, identity }): Promise<LoginView> => ({
        user: userNameOf(identity) ?? null,
        ticket: tickets.issue(identity, bearerIn(request)),
        version: springbokVersion(),
        needsLogin,
        folders,
        session: sessionViewOf({ settings, sources: {} }),
      }),
    },
    'POST /api/logout': {
      ...withoutBody,
      async handle(_body, _signal, { request, identity }) {
        tickets.revoke(identity, bearerIn(request));
        return {};
      },
    },
    'POST /api/query': { ...withStatement, respond: (call) => answerQuery(engine, call) },
    'GET /api/queries': { ...withoutBody, handle: (_body, _signal, { identity }) => history.list(identity) },
    'GET /api/queries/:id': {
      ...withoutBody,
      handle: (_body, _signal, { id, identity }) => history.find(id, identity),
    },
    'POST /api/queries/:id/cancel': {
      ...withoutBody,
      async handle(_body, _signal, { id, identity }) {
        history.cancel(id, identity);
        return { id };
      },
    },
    'GET /api/daemons': { ...withoutBody, handle: () => listDaemons(engine) },
    'GET /metrics': { ...withoutBody, respond: ({ response }) => monitor.sendMetrics(engine, response) },
  };
}
