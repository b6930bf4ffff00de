import { execFile } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, vi } from 'vitest';
import { SpringbokError } from '../../../base/errors.ts';
import { liveNodes } from '../../../connectors/storage/hdfs/datanodes.ts';
import { isOnThisHost } from '../../../connectors/storage/hdfs/hosts.ts';
import { resolveTarget } from '../../../connectors/storage/hdfs/target.ts';
import { readBytes, storageFor } from '../../../connectors/storage/index.ts';
import { emptyScanMetrics } from '../../../connectors/storage/scan-metrics.ts';
import type { StorageContext } from '../../../connectors/storage/storage.ts';

export type Files = Record<string, string | Uint8Array>;

export const uniqueName = () => `storage-${randomUUID().slice(0, 8)}`;

export function newContext(overrides: Partial<StorageContext> = {}): StorageContext {
  return { signal: new AbortController().signal, access: 'unrestricted', metrics: emptyScanMetrics(), ...overrides };
}

/** The same for the same seed, with no period that would hide a wrong offset. */
export function sampleBytes(length: number, seed = 'a'): Buffer {
  return createHash('shake128', { outputLength: length }).update(seed).digest();
}

export const digest = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');

export function writeFiles(folder: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

export const temporaryFolder = () => mkdtempSync(join(tmpdir(), 'springbok-storage-'));

export async function withFiles<T>(files: Files, use: (folder: string) => Promise<T>) {
  const folder = temporaryFolder();
  writeFiles(folder, files);
  return use(folder).finally(() => rmSync(folder, { recursive: true }));
}

export function stubEnv(env: Record<string, string | undefined>) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
}

export function siteXml(settings: Record<string, string>, extra = '') {
  const properties = Object.entries(settings).map(
    ([name, value]) => `<property><name>${name}</name><value>${value}</value></property>`,
  );
  return `<?xml version="1.0"?>\n<configuration>${properties.join('\n')}${extra}</configuration>`;
}

export const stat = async (location: string, context = newContext()) =>
  (await storageFor(location)).stat(location, context);

export const list = async (location: string, context = newContext()) =>
  (await storageFor(location)).list(location, context);

export async function fileAt(location: string) {
  const file = await stat(location);
  if (!file) throw new Error(`${location} does not exist`);
  return file;
}

export async function readWhole(location: string, context = newContext()) {
  const file = await fileAt(location);
  return Buffer.from(await readBytes(file, { start: 0, end: file.size }, context));
}

export async function expectFailure(work: Promise<unknown>, code: string, ...parts: string[]) {
  const error = await work.then(
    () => expect.fail(`Expected ${code}`),
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(SpringbokError);
  for (const part of parts) expect(error.message).toContain(part);
  expect(error.code, error.message).toBe(code);
  return error as SpringbokError;
}

/** Prints the files from a new process, which must then end by itself. */
export function printInChild(locations: string[], env: Record<string, string> = {}) {
  const script = fileURLToPath(new URL('print-files.ts', import.meta.url));
  // The tests' own uploads set this switch, and the product must not depend on that.
  const { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED, ...inherited } = process.env;
  const options = { env: { ...inherited, ...env } };
  return promisify(execFile)(process.execPath, ['--import', 'tsx', script, ...locations], options);
}

/**
 * The live DataNodes on this host as sorted `ip:transferPort`, of the location's cluster or else of the default file
 * system. Empty if no HDFS is configured or none answers.
 */
export async function dataNodesOnThisHost(
  location = 'hdfs:///',
  signal: AbortSignal = new AbortController().signal,
): Promise<string[]> {
  try {
    const nodes = await liveNodes(await resolveTarget(location, { signal }));
    const inService = nodes.filter(({ adminState }) => adminState !== 'Decommissioned');
    return inService
      .map(({ xferaddr }) => xferaddr)
      .filter(isOnThisHost)
      .sort();
  } catch {
    return [];
  }
}
