import { randomBytes } from 'node:crypto';
import { access, constants, type FileHandle, open, realpath, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Chunk } from '../../coordinator/results/exporter.ts';
import { isGzipName } from '../format-names.ts';
import { causeOf } from '../messages.ts';
import { OutputClosed } from './standard-output.ts';

/** These paths stand for a file that the caller has open, which must stay that file. */
const OPEN_FILE = /^\/(dev\/std(out|err)|(dev|proc\/self)\/fd\/\d+)$/;

const compress = promisify(gzip);

interface Opened {
  readonly handle: FileHandle;
  /** Absent for a pipe or a device, which is written as it is. */
  readonly replacing?: { readonly draft: string; readonly target: string };
}

async function openDraft(path: string): Promise<Opened> {
  const existing = await stat(path).catch(() => undefined);
  if (existing && (!existing.isFile() || OPEN_FILE.test(path))) return { handle: await open(path, 'a') };
  if (existing) await access(path, constants.W_OK);
  const target = existing ? await realpath(path) : path;
  // The dot hides the draft from a query that reads the folder.
  const draft = join(dirname(target), `.${basename(target).slice(0, 50)}.${randomBytes(6).toString('hex')}.tmp`);
  const handle = await open(draft, 'wx', existing?.mode);
  if (existing) await handle.chmod(existing.mode);
  return { handle, replacing: { draft, target } };
}

function failure(path: string, error: unknown): Error {
  if ((error as NodeJS.ErrnoException).code === 'EPIPE') return new OutputClosed();
  return new Error(`Cannot write the result to ${path}: ${causeOf(error)}`);
}

/** A file that takes its name only when it is complete. Until then, a file of that name stays as it was. */
export class OutputFile {
  readonly #path: string;
  readonly #opened: Opened;
  #isEmpty = true;

  private constructor(path: string, opened: Opened) {
    this.#path = path;
    this.#opened = opened;
  }

  static async open(path: string): Promise<OutputFile> {
    if (/^\w{2,}:\/\//.test(path))
      throw new Error("An output file is a local path. COPY (query) TO 'url' writes to a URL");
    try {
      return new OutputFile(path, await openDraft(path));
    } catch (error) {
      throw failure(path, error);
    }
  }

  async write(chunk: Chunk): Promise<void> {
    this.#isEmpty = false;
    // A gzip file may be a run of members, which readers join.
    const bytes = isGzipName(this.#path) ? await compress(chunk) : chunk;
    await this.#opened.handle.writeFile(bytes).catch((error: unknown) => {
      throw failure(this.#path, error);
    });
  }

  async commit(): Promise<void> {
    const { handle, replacing } = this.#opened;
    // No bytes at all are no gzip file.
    if (this.#isEmpty) await this.write('');
    if (!replacing) return;
    try {
      await handle.sync();
      await handle.close();
      await rename(replacing.draft, replacing.target);
    } catch (error) {
      throw failure(this.#path, error);
    }
  }

  async close(): Promise<void> {
    const { handle, replacing } = this.#opened;
    await handle.close();
    if (replacing) await rm(replacing.draft, { force: true });
  }
}
