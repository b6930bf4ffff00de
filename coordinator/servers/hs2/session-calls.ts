import { SpringbokError, springbokVersion } from '../../../base/index.ts';
import { type Handler, i32, map, optional, required, string, struct } from '../../../connectors/thrift/index.ts';
import type { Client, ClientSession } from '../kit/client.ts';
import { call, ON_SESSION, SessionHandle } from './protocol.ts';
import { SESSION_DEFAULTS, settingsIn } from './query-options.ts';

/** The first version with results by column, and the one that impala-shell insists on. */
const PROTOCOL_V6 = 5;

/** Hive's driver fails without this option, which is its page size unless the URL gives another. */
const SERVER_OPTIONS = new Map([['hive.server2.thrift.resultset.default.fetch.size', '10000']]);

const Options = map(string, string);

/** By `TGetInfoType`: the server's name, the product's name and version, and the keywords that ODBC lacks. */
const INFO: ReadonlyMap<number, () => string> = new Map([
  [13, () => 'Springbok'],
  [17, () => 'Springbok'],
  [18, springbokVersion],
  [10006, () => ''],
]);

/** `open` gives the new session, or throws the reason why there is none. */
export function openSessionCall(open: (options?: ReadonlyMap<string, string>) => Promise<ClientSession>): Handler {
  return call(
    'OpenSession',
    { version: optional(1, i32), options: optional(4, Options) },
    { version: required(2, i32), session: optional(3, SessionHandle), options: required(4, Options) },
    async ({ version = PROTOCOL_V6, options }) => {
      if (version < PROTOCOL_V6) throw new SpringbokError('UNSUPPORTED', 'The client must speak protocol V6 or later');
      return { version: PROTOCOL_V6, session: (await open(options)).handle, options: SERVER_OPTIONS };
    },
    { version: PROTOCOL_V6, options: SERVER_OPTIONS },
  );
}

export function sessionCalls(client: Client): Handler[] {
  return [
    openSessionCall((options) => client.openSession({ ...SESSION_DEFAULTS, ...settingsIn(options) })),
    call('CloseSession', ON_SESSION, {}, async ({ session }) => {
      await client.findSession(session).close();
      return {};
    }),
    call(
      'GetInfo',
      { ...ON_SESSION, type: required(2, i32) },
      { value: required(2, struct({ text: required(1, string) })) },
      ({ session, type }) => {
        client.findSession(session);
        const text = INFO.get(type)?.();
        if (text === undefined) throw new SpringbokError('UNSUPPORTED', `GetInfo has no answer for type ${type}`);
        return { value: { text } };
      },
      { value: { text: '' } },
    ),
    call('SetClientInfo', ON_SESSION, {}, ({ session }) => {
      client.findSession(session);
      return {};
    }),
    call('PingImpalaHS2Service', ON_SESSION, { version: optional(2, string) }, ({ session }) => {
      client.findSession(session);
      return { version: `Springbok ${springbokVersion()}` };
    }),
  ];
}
