import { createInterface, type Interface } from 'node:readline';
import { type Session, splitStatements } from '../coordinator/index.ts';
import { springbokVersion } from '../impalad/index.ts';
import { reportError, say } from './messages.ts';
import type { ShellOptions } from './options.ts';
import { OutputClosed } from './output/standard-output.ts';
import { runStatement } from './run-statement.ts';

const [PROMPT, CONTINUATION_PROMPT] = ['springbok> ', '        -> '];
const HISTORY_LINES = 1000;

export function isQuit(text: string): boolean {
  return /^\s*(quit|exit)\s*$/i.test(text);
}

/** Reads statements from a terminal and runs them, until told to quit. */
export class Repl {
  readonly #session: Session;
  readonly #options: ShellOptions;
  readonly #terminal: Interface;
  /** Typed or pasted, and not yet looked at. */
  readonly #lines: string[] = [];
  #unfinished = '';
  #running: AbortController | undefined;
  #isClosed = false;
  #wake: (() => void) | undefined;

  constructor(session: Session, options: ShellOptions) {
    this.#session = session;
    this.#options = options;
    this.#terminal = createInterface({ input: process.stdin, output: process.stderr, historySize: HISTORY_LINES })
      .on('SIGINT', () => this.#interrupt())
      .on('line', (line) => {
        this.#lines.push(line);
        this.#wake?.();
      })
      .on('close', () => {
        this.#isClosed = true;
        this.#wake?.();
      });
  }

  async run(stopping: AbortSignal): Promise<void> {
    stopping.throwIfAborted();
    stopping.addEventListener('abort', () => {
      this.#terminal.close();
      this.#interrupt();
    });
    if (!this.#options.quiet) say(`Springbok ${springbokVersion()}. End a statement with ; and leave with quit.`);
    try {
      for (let line = await this.#nextLine(); line !== undefined; line = await this.#nextLine()) {
        if (!this.#unfinished && isQuit(line)) return;
        const { complete, rest = '' } = splitStatements(`${this.#unfinished}${line}\n`);
        this.#unfinished = rest;
        const quitAt = complete.findIndex(isQuit);
        await this.#runAll(quitAt < 0 ? complete : complete.slice(0, quitAt));
        if (quitAt >= 0) return;
      }
      say('');
      stopping.throwIfAborted();
    } finally {
      this.#terminal.close();
    }
  }

  async #nextLine(): Promise<string | undefined> {
    if (this.#lines.length === 0 && !this.#isClosed) {
      this.#prompt();
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    return this.#lines.shift();
  }

  #prompt(): void {
    this.#terminal.setPrompt(this.#unfinished ? CONTINUATION_PROMPT : PROMPT);
    this.#terminal.prompt(true);
  }

  async #runAll(statements: readonly string[]): Promise<void> {
    const running = new AbortController();
    this.#running = running;
    try {
      for (const sql of statements) await runStatement(this.#session, sql, this.#options, running.signal);
    } catch (error) {
      if (error instanceof OutputClosed) throw error;
      if (running.signal.aborted) say('Cancelled');
      else reportError(error);
    } finally {
      this.#running = undefined;
    }
  }

  /** Ctrl-C drops the query that runs and all that is typed, and keeps the shell. */
  #interrupt(): void {
    this.#lines.length = 0;
    this.#unfinished = '';
    this.#running?.abort();
    if (this.#isClosed) return;
    this.#terminal.write(null, { ctrl: true, name: 'e' });
    say('^C');
    this.#terminal.setPrompt('');
    this.#terminal.write(null, { ctrl: true, name: 'u' });
    if (!this.#running) this.#prompt();
  }
}
