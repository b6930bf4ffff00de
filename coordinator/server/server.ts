import { advertisedUrl, checkListenOptions, type ListenOptions } from '../../impalad/index.ts';
import { readAllowList } from '../access/allow-list.ts';
import { Logins, type Users } from '../access/logins.ts';
import { Engine, type EngineOptions } from '../engine.ts';
import { readRequest } from './read-request.ts';

export interface CoordinatorOptions extends Omit<EngineOptions, 'sharesFiles' | 'allowList' | 'watch'>, ListenOptions {
  /** The paths and URLs that clients may read. By default, none. */
  readonly allow?: readonly string[] | undefined;
  /** The paths, URLs and database URLs that clients may write, and so read. By default, none. */
  readonly allowWrite?: readonly string[] | undefined;
  readonly users?: Users | undefined;
}

export interface Coordinator {
  readonly host: string;
  readonly port: number;
  /** Of the web page and the HTTP API. */
  readonly url: string;
  close(): Promise<void>;
}

/** Room for the longest statement, however JSON escapes it. */
const MAX_REQUEST_MIB = 8;

/** Serves clients and daemons on one port. */
export async function startCoordinator(options: CoordinatorOptions): Promise<Coordinator> {
  checkListenOptions(options);
  const logins = new Logins(options.secret, options.users);
  const allowList = await readAllowList(
    options.allow ?? [],
    options.workingDirectory ?? process.cwd(),
    options.allowWrite,
  );
  const engine = await Engine.start({ ...options, allowList, admission: options.admission ?? {} });
  try {
    const server = await engine.listen(options, {
      'GET /health': { maxMiB: 0, handle: async () => ({ daemons: engine.cluster.members.length }) },
      'POST /statement': {
        maxMiB: MAX_REQUEST_MIB,
        identify: (authorization, signal) => logins.identify(authorization, signal),
        handle: (body: unknown, signal, { user }) => engine.execute(readRequest(body), signal, user),
      },
    });
    return { host: server.host, port: server.port, url: advertisedUrl(server), close: () => engine.close() };
  } catch (error) {
    await engine.close();
    throw error;
  }
}
