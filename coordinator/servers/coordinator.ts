import { advertisedUrl, checkListenOptions, type ListenOptions, NO_LOG } from '../../impalad/index.ts';
import { readAllowList } from '../access/allow-list.ts';
import { Logins, type Users } from '../access/logins.ts';
import { Engine, type EngineOptions } from '../engine.ts';

export interface CoordinatorOptions extends Omit<EngineOptions, 'sharesFiles' | 'allowList' | 'watch'>, ListenOptions {
  /** The paths and URLs that clients may read. By default, none. */
  readonly allow?: readonly string[] | undefined;
  /** The paths, URLs and database URLs that clients may write, and so read. By default, none. */
  readonly allowWrite?: readonly string[] | undefined;
  /** Also serves the HiveServer2 protocol, on this port. 0 takes a free one. */
  readonly hs2Port?: number | undefined;
  readonly users?: Users | undefined;
}

export interface Coordinator {
  readonly host: string;
  readonly port: number;
  /** Of the web page and the HTTP API. */
  readonly url: string;
  readonly hs2Port: number | undefined;
  close(): Promise<void>;
}

/** A web server lists nothing, and its URL may hold a signature. */
const canBeListed = (location: string): boolean => !/^https?:/i.test(location);

/** Serves clients and daemons on one port. */
export async function startCoordinator(options: CoordinatorOptions): Promise<Coordinator> {
  checkListenOptions(options);
  const logins = new Logins(options.secret, options.users);
  const allowList = await readAllowList(
    options.allow ?? [],
    options.workingDirectory ?? process.cwd(),
    options.allowWrite,
  );
  // Only a server needs these, and the command starts sooner without them.
  const [{ clientRoutes }, { Monitor }] = await Promise.all([import('./http/routes.ts'), import('./kit/monitor.ts')]);
  const monitor = new Monitor(options.log ?? NO_LOG);
  const engine = await Engine.start({
    ...options,
    allowList,
    admission: options.admission ?? {},
    watch: (query, items) => monitor.watch(query, items),
  });
  try {
    const folders = [...new Set(allowList.locations)].filter(canBeListed);
    const server = await engine.listen(options, {
      ...clientRoutes(engine, monitor, { logins, needsLogin: Boolean(options.secret), folders }),
      'GET /health': { isPublic: true, maxMiB: 0, handle: async () => ({ daemons: engine.cluster.members.length }) },
    });
    const hs2 =
      options.hs2Port === undefined
        ? undefined
        : await (await import('./hs2/index.ts')).startHs2(engine, logins, { ...options, port: options.hs2Port });
    const close = async (): Promise<void> => {
      // Its sessions drop their temporary tables through the engine.
      await hs2?.close();
      await engine.close();
    };
    return { host: server.host, port: server.port, url: advertisedUrl(server), hs2Port: hs2?.port, close };
  } catch (error) {
    await engine.close();
    throw error;
  }
}
