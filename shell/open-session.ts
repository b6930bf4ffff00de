import { closeOnFailure } from '../base/index.ts';
import { Session } from '../coordinator/index.ts';
import { engineOptionsOf, type ShellOptions } from './options.ts';
import { readPem } from './text-file.ts';

export async function openSession(options: ShellOptions, password?: string, signal?: AbortSignal): Promise<Session> {
  const session = await Session.open({
    coordinator: options.impalad,
    secret: options.secret,
    user: options.user,
    password,
    tls: options.ssl,
    ca: options.impalad && (await readPem(options.ca_cert, 'CA certificate')),
    disableTls: options.disable_tls,
    daemons: options.daemons,
    ...engineOptionsOf(options),
    dialect: options.dialect,
    settings: options.query_option,
  });
  const { database } = options;
  if (database !== undefined) await closeOnFailure(session.use(database, { signal }), () => session.close());
  return session;
}

export async function askedPassword({ impalad, user }: ShellOptions): Promise<string | undefined> {
  const isGiven = process.env.SPRINGBOK_PASSWORD || process.env.SPRINGBOK_TOKEN;
  if (!impalad || !user || isGiven || !process.stdin.isTTY) return undefined;
  return (await import('./secret-input.ts')).readSecretLine(`Password for ${user}: `);
}
