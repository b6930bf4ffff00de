import { ContainerSASPermissions } from '@azure/storage-blob';
import { describe, expect, it } from 'vitest';
import { requireService } from '../../services/index.ts';
import { azureContainer, removeFromAzure, uploadToAzure } from '../../support/upload.ts';
import { objectStorageSuite } from './object-suite.ts';
import * as t from './support.ts';

const env = await requireService('azure');

describe.skipIf(!env)('Azure Blob', () => {
  if (!env) return;
  const root = `az://${t.uniqueName()}`;
  const connectionString = env.AZURE_STORAGE_CONNECTION_STRING;
  const putObject = async (key: string, body: Buffer | string, blobContentEncoding?: string) => {
    const blob = (await azureContainer(env, root)).getBlockBlobClient(key);
    await blob.upload(body, body.length, { blobHTTPHeaders: { blobContentEncoding } });
  };
  const { interceptWith } = objectStorageSuite({
    name: 'azure',
    root,
    env,
    address: /127\.0\.0\.1:\d+/.exec(connectionString)?.[0] ?? '',
    upload: (folder) => uploadToAzure(env, folder, root),
    remove: (location) => removeFromAzure(env, location),
    putObject,
    async shortenPages() {
      const permissions = ContainerSASPermissions.parse('rl');
      const expiresOn = new Date(Date.now() + 3_600_000);
      const signed = new URL(await (await azureContainer(env, root)).generateSasUrl({ permissions, expiresOn }));
      let pages = 0;
      await interceptWith((request, forward) => {
        pages++;
        request.url += '&maxresults=7';
        return forward();
      });
      // A shared access signature, unlike the account key, lets the proxy ask for small pages.
      const proxied = /BlobEndpoint=[^;]+/.exec(process.env.AZURE_STORAGE_CONNECTION_STRING ?? '')?.[0];
      t.stubEnv({ AZURE_STORAGE_CONNECTION_STRING: `${proxied};SharedAccessSignature=${signed.search.slice(1)}` });
      return () => pages;
    },
  });

  it('takes an empty blob with blobs below it for a folder, as in a hierarchical namespace', async () => {
    await putObject('lake/table', '');
    await putObject('lake/table/part', 'x');
    expect(await t.list(`${root}/lake`)).toMatchObject([{ kind: 'directory', name: 'table' }]);
    expect(await t.stat(`${root}/lake/table`)).toMatchObject({ kind: 'directory' });
  });

  it('lists a folder with no name', async () => {
    await putObject('doubled//part', 'x');
    const [folder] = await t.list(`${root}/doubled`);
    expect(await t.list(folder.location)).toMatchObject([{ kind: 'file', location: `${root}/doubled//part` }]);
  });

  it.each([
    [undefined, 'INVALID_QUERY', 'is not set'],
    ['c2VjcmV0', 'INVALID_QUERY', 'is not a valid connection string'],
    [connectionString.replace(/AccountKey=[^;]+/, 'AccountKey=c2VjcmV0'), 'ACCESS_DENIED', 'denied access'],
  ])('explains a bad connection string (%#)', async (value, code, message) => {
    t.stubEnv({ AZURE_STORAGE_CONNECTION_STRING: value });
    const error = await t.expectFailure(t.stat(`${root}/large`), code, 'AZURE_STORAGE_CONNECTION_STRING', message);
    expect(error.message).not.toContain('c2VjcmV0');
  });
});
