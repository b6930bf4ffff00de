import { Session } from '../coordinator/index.ts';
import type { ShellOptions } from './options.ts';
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
    threads: options.threads,
    memory: options.memory,
    cacheSize: options.cache_size,
    warehouse: options.warehouse,
    sources: options.source,
    dialect: options.dialect,
    settings: options.query_option,
  });
  try {
    if (options.database !== undefined) await session.use(options.database, { signal });
    return session;
  } catch (error) {
    await session.close();
    throw error;
  }
}
