import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { closeOnFailure, denied } from '../../base/index.ts';
import { listen, NO_LOG } from '../../impalad/index.ts';
import { createToken, hashToken } from '../access/credentials.ts';
import { OPERATOR, type Principal } from '../access/principal.ts';
import { startLocalCluster } from '../client/local-cluster.ts';
import type { EngineOptions } from '../engine.ts';
import { settingsOf } from '../settings.ts';
import { clientRoutes } from './http/routes.ts';
import { Monitor } from './kit/monitor.ts';

export interface UiOptions extends Omit<EngineOptions, 'sharesFiles' | 'allowList' | 'admission' | 'watch'> {
  /** By default, any that is free. */
  readonly port?: number | undefined;
  /** Starts this many daemon processes. */
  readonly daemons?: number | undefined;
  /** As for SET. */
  readonly settings?: Readonly<Record<string, string>> | undefined;
}

export interface Ui {
  /** Whoever has the link has the access of this process. */
  readonly url: string;
  /** Opens the page in the user's browser, if there is one. */
  open(): Promise<void>;
  close(): Promise<void>;
}

/** Serves the web page on loopback, on an engine with the user's own access, to whoever has its random token. */
export async function startUi(options: UiOptions): Promise<Ui> {
  const settings = settingsOf(Object.entries(options.settings ?? {}));
  const monitor = new Monitor(options.log ?? NO_LOG);
  const watch = monitor.watch.bind(monitor);
  const { engine, close } = await startLocalCluster(options.daemons ?? 0, { ...options, watch });
  const token = createToken();
  const identify = async (authorization: string): Promise<Principal> => {
    if (hashToken(authorization) === hashToken(`Bearer ${token}`)) return OPERATOR;
    denied('Open the link that springbok ui printed when it started');
  };
  const clients = { logins: { identify }, needsLogin: false, needsLink: true, folders: [''], settings };
  const routes = clientRoutes(engine, monitor, clients);
  const server = await closeOnFailure(listen(routes, { port: options.port, hasOwnLogin: true }, options.log), close);
  const url = `http://${server.host}:${server.port}/#token=${token}`;
  return {
    url,
    async open(): Promise<void> {
      // Every user can see a process's arguments, so the browser gets the token from a private file.
      const path = join(engine.ownDaemon.worker.scratchDirectory, 'open.html');
      const page = `<!doctype html><meta http-equiv="refresh" content="0; url=${url}"><a href="${url}">Open Springbok</a>`;
      await writeFile(path, page, { mode: 0o600 });
      await (await import('open')).default(pathToFileURL(path).href);
    },
    async close(): Promise<void> {
      await server.close();
      await close();
    },
  };
}
