import { join } from 'node:path';
import { cachedFolder } from './support/cache.ts';
import { acceptsConnections, freePort, LOOPBACK } from './support/network.ts';
import type { Sandbox } from './support/sandbox.ts';
import { run } from './support/tools.ts';

// Later versions need Node 22.
const AZURITE_VERSION = '3.35.0';
const ACCOUNT = 'test';
const KEY = Buffer.from('testkey').toString('base64');

export const azure = {
  async start(sandbox: Sandbox) {
    const folder = await cachedFolder(`azurite-${AZURITE_VERSION}`, (prefix) =>
      run(['npm', 'install', '--prefix', prefix, '--no-audit', '--ignore-scripts', `azurite@${AZURITE_VERSION}`]),
    );
    const port = await freePort();
    await sandbox.launch(
      'azurite',
      [
        process.execPath,
        join(folder, 'node_modules', '.bin', 'azurite-blob'),
        ...['--blobHost', LOOPBACK, '--blobPort', String(port)],
        '--inMemoryPersistence',
        '--disableTelemetry',
        // Current SDKs ask for a newer API version than this Azurite knows.
        '--skipApiVersionCheck',
        '--silent',
      ],
      { env: { AZURITE_ACCOUNTS: `${ACCOUNT}:${KEY}` } },
    );
    await sandbox.waitUntil(() => acceptsConnections(port));
    const endpoint = `http://${LOOPBACK}:${port}/${ACCOUNT}`;
    return {
      AZURE_STORAGE_CONNECTION_STRING: `DefaultEndpointsProtocol=http;AccountName=${ACCOUNT};AccountKey=${KEY};BlobEndpoint=${endpoint};`,
    };
  },
};
