import { Session } from '../coordinator/index.ts';
import type { ShellOptions } from './options.ts';
import { type TextRow, textRowsOf } from './output/printer.ts';
import { readPem } from './pem-files.ts';

/** Each part of `-d sales` or `-d pg.public`. */
function quotedName(database: string): string {
  return database.replace(/[^.]+/g, (part) => `\`${part.replaceAll('`', '``')}\``);
}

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
    if (options.database !== undefined) await rowsOf(session, `USE ${quotedName(options.database)}`, signal);
    return session;
  } catch (error) {
    await session.close();
    throw error;
  }
}

/** Runs a statement of the shell's own, whose small result is not shown and does not become `_`. */
export async function rowsOf(session: Session, sql: string, signal?: AbortSignal): Promise<TextRow[]> {
  const batches: TextRow[][] = [];
  for await (const event of session.execute(sql, { output: 'text', signal })) {
    if (event.kind === 'batch') batches.push(textRowsOf(event.batch));
  }
  return batches.flat();
}
