import pg from 'pg';
import { messageOf, SpringbokError } from '../../../base/index.ts';
import { borrowedLogin } from '../own-login.ts';
import { isSocket, type Settings } from './settings.ts';
import type { Encryption } from './tls.ts';

const DEFAULT_PORT = 5432;
const NO_RULE_ADMITS = '28000';
const PASSWORD_REQUESTS = ['authenticationCleartextPassword', 'authenticationMD5Password', 'authenticationSASL'];

export const lacksTls = (error: unknown): boolean => messageOf(error).includes('server does not support SSL');

/** Whether the server may take the same login with the other kind of encryption. A wrong password is not sent again. */
export function dependsOnEncryption(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return error.code === NO_RULE_ADMITS;
  return lacksTls(error) || /^(ERR_SSL_|EPROTO$)/.test((error as NodeJS.ErrnoException).code ?? '');
}

/** The driver reads the environment, and then `.pgpass`, for whatever is left empty here. */
export function createClient(settings: Settings, ssl: Encryption): pg.Client {
  const { user, password, options, usesEnvironment } = settings;
  if (!user && !usesEnvironment) throw borrowedLogin('A URL without a user');
  const refusePassword = (): never => {
    throw new SpringbokError('ACCESS_DENIED', 'the server asks for a password, and the URL has none');
  };
  const config = {
    host: settings.host ?? 'localhost',
    port: Number(settings.port ?? DEFAULT_PORT),
    user,
    password: password ?? (usesEnvironment ? undefined : refusePassword),
    database: settings.dbname ?? user,
    application_name: settings.application_name ?? 'springbok',
    ssl,
    sslnegotiation: (ssl && settings.sslnegotiation) || 'postgres',
    enableChannelBinding: settings.channel_binding !== 'disable',
    statement_timeout: Number(settings.statement_timeout ?? 0),
    lock_timeout: Number(settings.lock_timeout ?? 0),
    client_encoding: 'utf8',
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
  const client = new pg.Client(config as pg.ClientConfig);
  // These two settings have no value that means "none".
  Object.assign((client as pg.Client & { connectionParameters: object }).connectionParameters, {
    options,
    replication: undefined,
  });
  // The running query gets the error too, and an idle session fails when it is next used.
  return client.on('error', () => undefined);
}

export async function logIn(client: pg.Client, settings: Settings, ssl: Encryption): Promise<void> {
  const mustBind = settings.channel_binding === 'require';
  const unbound = new SpringbokError('ACCESS_DENIED', 'channel_binding=require, and the server does not offer it');
  let wasAsked = false;
  for (const request of PASSWORD_REQUESTS) {
    client.connection.once(request, ({ mechanisms = [] }: { mechanisms?: string[] }) => {
      wasAsked = true;
      // This runs before the driver answers with the password.
      if (mustBind && !(ssl && mechanisms.includes('SCRAM-SHA-256-PLUS'))) client.connection.stream.destroy(unbound);
    });
  }
  await client.connect();
  if (wasAsked) return;
  if (mustBind) throw unbound;
  if (settings.usesEnvironment) return;
  if (isSocket(settings)) throw borrowedLogin('A Unix socket without a password check');
  if (ssl !== false && ssl.cert) throw borrowedLogin('A certificate without a password check');
}
