import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

/** A loopback proxy in front of a test server, for one test. Its faults can be switched on at any time. */
export async function startProxy(serverUrl: string) {
  const target = new URL(serverUrl);
  const sockets = new Set<Socket>();
  const proxy = {
    url: '',
    bytesFromServer: 0,
    /** Ends every connection once the server has sent this much. */
    cutAfterBytes: Infinity,
    cutWith: 'end' as 'end' | 'resetAndDestroy',
    /** Passes nothing on. */
    isSilent: false,
    /** Keeps the connections that it has, and takes no more. */
    isFull: false,
    dropConnections() {
      for (const socket of sockets) socket.destroy();
    },
    close() {
      server.close();
      proxy.dropConnections();
    },
  };
  const server = createServer({ noDelay: true }, (client) => {
    if (proxy.isFull) return void client.destroy();
    const upstream = connect({ port: Number(target.port), host: target.hostname, noDelay: true });
    for (const [socket, other] of [
      [client, upstream],
      [upstream, client],
    ] as const) {
      sockets.add(socket);
      socket.on('error', () => undefined).on('close', () => other.destroySoon());
    }
    client.on('data', (bytes) => proxy.isSilent || upstream.write(bytes)).on('drain', () => upstream.resume());
    client.on('close', () => upstream.destroy());
    upstream.on('data', (bytes) => {
      if (proxy.isSilent) return;
      proxy.bytesFromServer += bytes.length;
      if (proxy.bytesFromServer > proxy.cutAfterBytes) {
        proxy.cutAfterBytes = Infinity;
        upstream.pause();
        client[proxy.cutWith]();
      } else if (!client.write(bytes)) upstream.pause();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(proxy.close);
  const url = new URL(serverUrl);
  url.port = String((server.address() as AddressInfo).port);
  proxy.url = url.href;
  return proxy;
}
