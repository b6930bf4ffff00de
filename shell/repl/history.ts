import { appendFile, mkdir, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { hideSecrets } from '../../coordinator/index.ts';
import { causeOf, say } from '../messages.ts';

const MOST_ENTRIES = 10_000;
/** A larger file is set aside, and a new one begun. */
const FULL_BYTES = 1_000_000;
const OLD_FILES_KEPT = 2;
/** A longer entry is pasted data, and would push out many that are of use. */
const MOST_KEPT_LENGTH = 100_000;

function entriesOf(content: string): string[] {
  return content.split('\n').flatMap((line) => {
    try {
      const entry: unknown = JSON.parse(line);
      return typeof entry === 'string' ? [entry] : [];
    } catch {
      // A blank line, or one that a full disk cut short.
      return [];
    }
  });
}

/** The files that hold the history, oldest first. None is ever rewritten, so shells need no lock to share them. */
async function filesOf(file: string): Promise<string[]> {
  const [folder, prefix] = [dirname(file), `${basename(file)}.`];
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const isFull = ((await stat(file).catch(() => undefined))?.size ?? 0) > FULL_BYTES;
  // Another shell may get there first.
  if (isFull) await rename(file, `${file}.${Date.now()}-${process.pid}`).catch(() => undefined);
  const old = (await readdir(folder)).filter(
    (name) => name.startsWith(prefix) && /^\d{13}-\d+$/.test(name.slice(prefix.length)),
  );
  const paths = old.sort().map((name) => join(folder, name));
  for (const path of paths.slice(0, -OLD_FILES_KEPT)) await rm(path, { force: true });
  return [...paths.slice(-OLD_FILES_KEPT), file];
}

/** What has been entered, in this shell and before it. The file has a JSON string a line, and no secrets. */
export class History {
  readonly entries: string[];
  readonly #file: string;
  #hasWarned = false;

  private constructor(file: string, entries: string[]) {
    this.#file = file;
    this.entries = entries;
  }

  /** A shell without a home still works. The first entry that cannot be kept says so. */
  static async open(file: string): Promise<History> {
    const files = await filesOf(file).catch(() => []);
    const contents = await Promise.all(files.map((path) => readFile(path, 'utf8').catch(() => '')));
    return new History(file, contents.flatMap(entriesOf).slice(-MOST_ENTRIES));
  }

  /** An entry that starts with a space is not written down. */
  async add(typed: string): Promise<void> {
    const entry = typed.trim();
    if (entry === this.entries.at(-1)) return;
    this.entries.push(entry);
    if (typed.startsWith(' ') || entry.length > MOST_KEPT_LENGTH) return;
    // One write to a file opened for appending cannot be mixed with another shell's.
    await appendFile(this.#file, `${JSON.stringify(hideSecrets(entry))}\n`, { mode: 0o600 }).catch((error: unknown) => {
      if (!this.#hasWarned) say(`The history is not kept: cannot write ${this.#file}: ${causeOf(error)}`);
      this.#hasWarned = true;
    });
  }
}
