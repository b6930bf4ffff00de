import { advertisedUrl, checkListenOptions, type ListenOptions, NO_LOG } from '../../impalad/index.ts';
import { readAllowList } from '../access/allow-list.ts';
import { Logins, type Users } from '../access/logins.ts';
import { Engine, type EngineOptions } from '../engine.ts';
import { clientRoutes } from './http/routes.ts';
import { Monitor } from './kit/monitor.ts';
import { type SocketServer, serveProtocol } from './kit/socket-server.ts';
import { PROTOCOL_NAMES, PROTOCOLS, type ProtocolPorts } from './protocols.ts';

export interface CoordinatorOptions
  extends Omit<EngineOptions, 'sharesFiles' | 'allowList' | 'watch'>,
    ListenOptions,
    ProtocolPorts {
  /** The paths and URLs that clients may read. By default, none. */
  readonly allow?: readonly string[] | undefined;
  /** The paths, URLs and database URLs that clients may write, and so read. By default, none. */
  readonly allowWrite?: readonly string[] | undefined;
  readonly users?: Users | undefined;
}

export interface Coordinator extends Readonly<ProtocolPorts> {
  readonly host: string;
  readonly port: number;
  /** Of the web page and the HTTP API. */
  readonly url: string;
  close(): Promise<void>;
}

/** A web server lists nothing, and its URL may hold a signature. */
const canBeListed = (location: string): boolean => !/^https?:/i.test(location);

/** Serves clients and daemons on one port. */
export async function startCoordinator(options: CoordinatorOptions): Promise<Coordinator> {
  checkListenOptions(options);
  const logins = new Logins(options.secret, options.users);
  const { allow = [], allowWrite, workingDirectory = process.cwd(), admission = {}, log = NO_LOG } = options;
  const allowList = await readAllowList(allow, workingDirectory, allowWrite);
  const monitor = new Monitor(log);
  const engine = await Engine.start({ ...options, allowList, admission, watch: monitor.watch.bind(monitor) });
  const socketServers: SocketServer[] = [];
  const close = async (): Promise<void> => {
    // The sessions of the socket servers drop their temporary tables through the engine.
    await Promise.all(socketServers.map((server) => server.close()));
    await engine.close();
  };
  try {
    const folders = [...new Set(allowList.locations)].filter(canBeListed);
    const server = await engine.listen(options, {
      ...clientRoutes(engine, monitor, { logins, needsLogin: Boolean(options.secret), folders }),
      'GET /health': { isPublic: true, maxMiB: 0, handle: async () => ({ daemons: engine.cluster.members.length }) },
    });
    const ports: ProtocolPorts = {};
    for (const name of PROTOCOL_NAMES) {
      const port = options[`${name}Port`];
      if (port === undefined) continue;
      const served = await serveProtocol(PROTOCOLS[name], engine, logins, { ...options, port });
      socketServers.push(served);
      ports[`${name}Port`] = served.port;
    }
    return { host: server.host, port: server.port, url: advertisedUrl(server), ...ports, close };
  } catch (error) {
    await close();
    throw error;
  }
}
