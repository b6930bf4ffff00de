import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { say } from '../messages.ts';
import { type Pager, PagerClosed } from '../output/destination.ts';
import { readText } from '../text-file.ts';

/** Leaves the terminal to another program until `work` ends. */
export type Lend = <T>(work: () => Promise<T>) => Promise<T>;

/** Gives whether the program succeeded. Only the user's own words are ever a command: other text reaches one through `env`. */
export function runCommand(command: string, lend: Lend, env: NodeJS.ProcessEnv = {}): Promise<boolean> {
  return lend(async () => {
    const child = spawn(command, { shell: true, stdio: 'inherit', env: { ...process.env, ...env } });
    const [status, signal] = await once(child, 'close');
    if (status !== 0) say(signal ? `The program was ended by ${signal}` : `The program ended with status ${status}`);
    return status === 0;
  });
}

export async function editInProgram(text: string, lend: Lend): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'springbok-edit-'));
  const file = join(folder, 'statement.sql');
  try {
    await writeFile(file, `${text}\n`);
    const command = `${process.env.VISUAL || process.env.EDITOR || 'vi'} "$SPRINGBOK_FILE"`;
    return (await runCommand(command, lend, { SPRINGBOK_FILE: file }))
      ? (await readText(file, 'statement')).trimEnd()
      : text;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Stops the whole job, as the terminal itself would. Where no shell can go on with it, the signal is ignored. */
export function suspend(lend: Lend): Promise<void> {
  return lend(async () => {
    process.kill(0, 'SIGTSTP');
    await delay(50);
  });
}

/** Pipes each result into a new run of the user's pager. */
export class ProgramPager implements Pager {
  readonly showsWideLines = true;
  readingMs = 0;
  readonly #command: string;
  readonly #lend: Lend;
  #child: ChildProcess | undefined;
  #ended: Promise<unknown> | undefined;

  constructor(command: string, lend: Lend) {
    this.#command = command;
    this.#lend = lend;
  }

  async write(text: string): Promise<void> {
    this.#ended ??= this.#lend(() => {
      // As git does: `less` then ends at once if all fits, and leaves what it has shown.
      const env = { LESS: 'FRSX', ...process.env };
      this.#child = spawn(this.#command, { shell: true, stdio: ['pipe', 'inherit', 'inherit'], env });
      this.#child.stdin?.on('error', () => undefined);
      return once(this.#child, 'close');
    });
    const failure = await this.#reading(new Promise((resolve) => this.#child?.stdin?.write(text, resolve)));
    if (failure) throw new PagerClosed();
  }

  async end(): Promise<void> {
    this.#child?.stdin?.end();
    await this.#reading(this.#ended);
    this.#ended = undefined;
  }

  async #reading(wait: Promise<unknown> | undefined): Promise<unknown> {
    const startedAt = performance.now();
    const outcome = await wait;
    this.readingMs += performance.now() - startedAt;
    return outcome;
  }
}
