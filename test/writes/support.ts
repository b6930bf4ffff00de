import { randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { afterAll, vi } from 'vitest';
import { storageFor } from '../../connectors/storage/index.ts';
import { emptyScanMetrics } from '../../connectors/storage/scan-metrics.ts';
import { Session, type SessionOptions } from '../../coordinator/index.ts';
import { requireService } from '../services/index.ts';
import { ask } from '../support/answers.ts';
import { removeFromHdfs, removeFromS3, withS3 } from '../support/upload.ts';

export const uniqueName = () => `w${randomBytes(6).toString('hex')}`;

/** A folder of the calling file's own, with a state folder beside it, so that its catalog is its own too. */
export function useFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'springbok-writes-'));
  vi.stubEnv('SPRINGBOK_HOME', `${folder}-home`);
  afterAll(() => {
    for (const path of [folder, `${folder}-home`]) rmSync(path, { recursive: true, force: true });
  });
  return folder;
}

export async function useSession(options: SessionOptions = {}) {
  const session = await Session.open(options);
  afterAll(() => session.close());
  /** Each row as its values with spaces between. */
  const rows = async (sql: string) => (await ask(session, sql)).rows.map((row) => row.map(String).join(' '));
  async function run(...statements: string[]) {
    const notices: string[] = [];
    for (const sql of statements) {
      for await (const event of session.execute(sql)) if (event.kind === 'info') notices.push(event.text);
    }
    return notices;
  }
  return { session, rows, run };
}

/** An empty place on HDFS, or undefined without it. This process and its children are set up to reach it. */
export async function useHdfs() {
  const env = await requireService('hdfs');
  if (!env) return undefined;
  const path = `/${uniqueName()}`;
  vi.stubEnv('HADOOP_USER_NAME', env.HADOOP_USER_NAME);
  afterAll(() => removeFromHdfs(env, path));
  return { env, path, url: env.TEST_WEBHDFS_URL + path };
}

/** The same on S3. */
export async function useS3() {
  const env = await requireService('s3');
  if (!env) return undefined;
  const Bucket = uniqueName();
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  await withS3(env, (s3) => s3.createBucket({ Bucket }));
  afterAll(() => removeFromS3(env, `s3://${Bucket}`));
  return { env, Bucket, url: `s3://${Bucket}` };
}

export function filesUnder(folder: string) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.map((entry) => relative(folder, join(entry.parentPath, entry.name))).sort();
}

/** The folders that hold data files. */
export const partitionsUnder = (folder: string) => [
  ...new Set(filesUnder(folder).flatMap((path) => (path.includes('_springbok') ? [] : path.replace(/\/?[^/]*$/, '')))),
];

export const newContext = () => ({
  signal: new AbortController().signal,
  access: 'unrestricted',
  metrics: emptyScanMetrics(),
});

/** What another program finds, with no regard for the log. */
export async function storedUnder(location: string): Promise<string[]> {
  const entries = await (await storageFor(location)).list(location, newContext());
  const below = entries.map((entry) => (entry.kind === 'file' ? [entry.location] : storedUnder(entry.location)));
  return (await Promise.all(below)).flat();
}
