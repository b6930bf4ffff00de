import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { type ConnectOptions, connect } from '../../coordinator/library.ts';
import { useCommand } from '../shell/command.ts';

export const SECRET = 'open sesame';

interface ClusterOptions {
  /** The configuration file of both processes. */
  config?: object;
  env?: Record<string, string>;
}

/** Starts a coordinator and a daemon as processes, in a folder of the calling file's own. */
export function useCluster() {
  const command = useCommand();
  const home = join(command.folder, 'home');

  async function startCluster(args: string[], { config = {}, env: more = {} }: ClusterOptions = {}) {
    command.write('config.json', JSON.stringify(config));
    const env = { SPRINGBOK_HOME: home, ...more };
    const common = ['--config', 'config.json'];
    const address = await command.start(['coordinator', '--port', '0', ...common, ...args], { env }).address();
    await command.start(['impalad', '--coordinator', address, ...common], { env }).says(/Registered/);
    return address;
  }
  return { ...command, home, startCluster };
}

export async function rowsOf(options: ConnectOptions, sql: string) {
  const db = await connect({ secret: '', ...options });
  return db.rows(sql).finally(() => db.close());
}

export const refusal = (text: string) => ({ code: 'ACCESS_DENIED', message: expect.stringContaining(text) });

/** A web server on loopback that records what it is asked for. */
export async function useWebServer(listener: RequestListener) {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    listener(request, response);
  }).listen(0, '127.0.0.1');
  afterAll(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return { requests, host: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}
