import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { type IncomingMessage, request } from 'node:http';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { splitLocation } from '../../connectors/storage/locations.ts';
import type { ServiceEnv } from '../services/index.ts';

export type HdfsEnv = Pick<ServiceEnv<'hdfs'>, 'TEST_WEBHDFS_URL' | 'HADOOP_USER_NAME'>;

export interface HdfsUploadOptions {
  /** A multiple of 512. */
  blockSize?: number;
  replication?: number;
  overwrite?: boolean;
}

/** Copies a local file or folder to an absolute path, such as `/warehouse/orders`. */
export function uploadToHdfs(env: HdfsEnv, source: string, path: string, options: HdfsUploadOptions = {}) {
  const { blockSize, replication, overwrite = false } = options;
  const settings = { overwrite, ...(blockSize && { blocksize: blockSize }), ...(replication && { replication }) };
  return eachFile(source, path, async (file, target) => {
    const dataNodeUrl = await createOnHdfs(env, target, settings);
    await send('PUT', dataNodeUrl, createReadStream(file));
  });
}

/** The first step of an upload: gives the URL that takes the file's bytes. */
export async function createOnHdfs(env: HdfsEnv, path: string, settings: object = {}): Promise<string> {
  return JSON.parse(await callHdfs(env, 'PUT', path, { op: 'CREATE', noredirect: true, ...settings })).Location;
}

export async function removeFromHdfs(env: HdfsEnv, path: string) {
  await callHdfs(env, 'DELETE', path, { op: 'DELETE', recursive: true });
}

/** Any WebHDFS operation on the NameNode. Gives the body of the reply. */
export function callHdfs(env: HdfsEnv, method: string, path: string, parameters: object): Promise<string> {
  const query = new URLSearchParams({ 'user.name': env.HADOOP_USER_NAME, ...parameters });
  const encodedPath = path.split('/').map(encodeURIComponent).join('/');
  return send(method, `${env.TEST_WEBHDFS_URL.replace('webhdfs', 'http')}/webhdfs/v1${encodedPath}?${query}`);
}

/** Copies a local file or folder to `s3://bucket/key`, creating the bucket. */
export function uploadToS3(env: ServiceEnv<'s3'>, source: string, location: string) {
  const { authority: Bucket, path } = splitLocation(location);
  return withS3(env, async (s3) => {
    await s3.createBucket({ Bucket }).catch((error) => {
      if (error.name !== 'BucketAlreadyOwnedByYou') throw error;
    });
    await eachFile(source, path, async (file, Key) => {
      await s3.putObject({ Bucket, Key, Body: createReadStream(file) });
    });
  });
}

/** Removes an object or a folder of them. `s3://bucket` removes the bucket too. */
export function removeFromS3(env: ServiceEnv<'s3'>, location: string) {
  const { authority: Bucket, path } = splitLocation(location);
  return withS3(env, async (s3) => {
    let ContinuationToken: string | undefined;
    do {
      const page = await s3.listObjectsV2({ Bucket, Prefix: path, ContinuationToken });
      const Objects = (page.Contents ?? []).map(({ Key = '' }) => ({ Key })).filter(({ Key }) => isWithin(Key, path));
      if (Objects.length > 0) await s3.deleteObjects({ Bucket, Delete: { Objects } });
      ContinuationToken = page.NextContinuationToken;
    } while (ContinuationToken);
    if (path === '') await s3.deleteBucket({ Bucket });
  });
}

export async function withS3<T>(env: ServiceEnv<'s3'>, work: (s3: import('@aws-sdk/client-s3').S3) => Promise<T>) {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  const { S3 } = await import('@aws-sdk/client-s3');
  const s3 = new S3({
    endpoint: env.AWS_ENDPOINT_URL,
    region: env.AWS_REGION,
    credentials: { accessKeyId: env.AWS_ACCESS_KEY_ID, secretAccessKey: env.AWS_SECRET_ACCESS_KEY },
    forcePathStyle: true,
    requestChecksumCalculation: 'WHEN_REQUIRED',
  });
  return work(s3).finally(() => s3.destroy());
}

/** Copies a local file or folder to `az://container/path`, creating the container. */
export async function uploadToAzure(env: ServiceEnv<'azure'>, source: string, location: string) {
  const container = await azureContainer(env, location);
  await container.createIfNotExists();
  await eachFile(source, splitLocation(location).path, async (file, name) => {
    await container.getBlockBlobClient(name).uploadFile(file);
  });
}

/** Removes a blob or a folder of them. `az://container` removes the container. */
export async function removeFromAzure(env: ServiceEnv<'azure'>, location: string) {
  const container = await azureContainer(env, location);
  const { path } = splitLocation(location);
  if (path === '') return void (await container.deleteIfExists());
  for await (const { name } of container.listBlobsFlat({ prefix: path })) {
    if (isWithin(name, path)) await container.deleteBlob(name);
  }
}

export async function azureContainer(env: ServiceEnv<'azure'>, location: string) {
  const { ContainerClient } = await import('@azure/storage-blob');
  return new ContainerClient(env.AZURE_STORAGE_CONNECTION_STRING, splitLocation(location).authority);
}

function isWithin(key: string, path: string): boolean {
  return path === '' || key === path || key.startsWith(path.replace(/\/?$/, '/'));
}

async function eachFile(source: string, target: string, copy: (file: string, target: string) => Promise<void>) {
  if (!(await stat(source)).isDirectory()) return copy(source, target);
  const names = (await readdir(source, { recursive: true })).values();
  const copyNext = async () => {
    for (const name of names) {
      if ((await stat(join(source, name))).isFile()) await copy(join(source, name), join(target, name));
    }
  };
  await Promise.all(Array.from({ length: 6 }, copyNext));
}

/** Not `fetch`, which refuses the `100 Continue` that a DataNode sends unasked. */
export async function send(method: string, url: string, body?: Readable): Promise<string> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const outgoing = request(url, { method, agent: false }, resolve).on('error', reject);
    if (body) body.on('error', (error) => outgoing.destroy(error)).pipe(outgoing);
    else outgoing.end();
  });
  const reply = await text(response);
  if (Number(response.statusCode) >= 300) throw new Error(`${method} ${url} gave ${response.statusCode}: ${reply}`);
  return reply;
}
