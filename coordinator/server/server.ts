import { checkListenOptions, type ListenOptions } from '../../impalad/index.ts';
import { readAllowList } from '../access/allow-list.ts';
import { Logins, type Users } from '../access/logins.ts';
import { Engine, type EngineOptions } from '../engine.ts';
import { readRequest } from './read-request.ts';

export interface CoordinatorOptions extends Omit<EngineOptions, 'sharesFiles' | 'allowList'>, ListenOptions {
  /** The paths and URLs that clients may read. By default, none. */
  readonly allow?: readonly string[] | undefined;
  readonly users?: Users | undefined;
}

export interface Coordinator {
  readonly host: string;
  readonly port: number;
  close(): Promise<void>;
}

/** Room for the longest statement, however JSON escapes it. */
const MAX_REQUEST_MIB = 8;

/** Serves clients and daemons on one port. */
export async function startCoordinator(options: CoordinatorOptions): Promise<Coordinator> {
  checkListenOptions(options);
  const logins = new Logins(options.secret, options.users);
  const allowList = await readAllowList(options.allow ?? [], options.workingDirectory ?? process.cwd());
  const engine = await Engine.start({ ...options, allowList, admission: options.admission ?? {} });
  try {
    const { host, port } = await engine.listen(options, {
      'GET /health': { maxMiB: 0, handle: async () => ({ daemons: engine.cluster.members.length }) },
      'POST /statement': {
        maxMiB: MAX_REQUEST_MIB,
        identify: (authorization, signal) => logins.identify(authorization, signal),
        handle: (body: unknown, signal, { user }) => engine.execute(readRequest(body), signal, user),
      },
    });
    return { host, port, close: () => engine.close() };
  } catch (error) {
    await engine.close();
    throw error;
  }
}
