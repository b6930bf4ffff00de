import { setTimeout as sleep } from 'node:timers/promises';
import { denied, type SpringbokError } from '../../../base/index.ts';
import {
  type Entry,
  makePrivateDirectory,
  removeTree,
  storageContext,
  storageFor,
  UNRESTRICTED,
} from '../../../connectors/index.ts';
import { writeTextFile } from '../../../impalad/index.ts';
import type { ResourceManager } from './hadoop/resource-manager.ts';

const RENEWAL_MS = 30_000;
const ABANDONED_MS = 10 * 60_000;
const CLEAN_UP_MS = 15_000;
/** A node hears of a kill at its next heartbeat, and until then its tasks may write. */
const CONTAINER_END_MS = 1500;
const QUERY_ID = /^[0-9a-f]{32}$/;

export function queryTag(queryId: string): string {
  return `springbok-${queryId}`;
}

export async function listFolder(location: string, signal: AbortSignal): Promise<Entry[]> {
  return (await storageFor(location)).list(location, storageContext(signal, UNRESTRICTED));
}

/** A query's private folder on HDFS. A folder that is not renewed is a crashed query's, and a later query removes it. */
export class Scratch {
  readonly location: string;
  readonly #directory: string;
  readonly #parent: string;
  readonly #queryId: string;
  readonly #yarn: ResourceManager;
  #opened: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #renewal: Promise<unknown> | undefined;

  constructor(directory: string, queryId: string, yarn: ResourceManager) {
    this.#directory = directory;
    this.#parent = `${directory}/scratch`;
    this.#queryId = queryId;
    this.#yarn = yarn;
    this.location = `${this.#parent}/${queryId}`;
  }

  /** May be called again. */
  open(signal: AbortSignal): Promise<void> {
    this.#opened ??= this.#open(signal);
    return this.#opened;
  }

  /** Kills the query's jobs and removes its files. What it cannot reach is left for a later query. */
  async close(hasJobs: boolean): Promise<void> {
    if (!this.#opened) return;
    clearInterval(this.#timer);
    await this.#renewal;
    await this.#remove(this.#queryId, hasJobs).catch(() => undefined);
  }

  async #open(signal: AbortSignal): Promise<void> {
    await makePrivateDirectory(this.#directory, signal).catch((error: SpringbokError) => {
      if (error.code !== 'ACCESS_DENIED') throw error;
      denied(`${error.message}. The Hadoop setting springbok.mapreduce.directory moves the folder`);
    });
    await makePrivateDirectory(this.location, signal);
    // Replacing a file moves its folder's time, by the NameNode's clock.
    this.#timer = setInterval(() => {
      this.#renewal = writeTextFile(`${this.location}/alive`, '', signal).catch(() => undefined);
    }, RENEWAL_MS).unref();
    const folders = await listFolder(this.#parent, signal);
    const now = folders.find(({ name }) => name === this.#queryId)?.modified ?? 0;
    const abandoned = folders.filter(
      ({ name, modified = now }) => QUERY_ID.test(name) && modified < now - ABANDONED_MS,
    );
    await Promise.allSettled(abandoned.map(({ name }) => this.#remove(name, true)));
  }

  async #remove(queryId: string, hasJobs: boolean): Promise<void> {
    const killing =
      hasJobs && this.#yarn.killTagged(queryTag(queryId), AbortSignal.timeout(CLEAN_UP_MS)).catch(() => false);
    if (await killing) await sleep(CONTAINER_END_MS);
    await removeTree(`${this.#parent}/${queryId}`, AbortSignal.timeout(CLEAN_UP_MS));
  }
}
