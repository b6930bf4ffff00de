import { join } from 'node:path';
import { closeOnFailure, springbokVersion } from '../../base/index.ts';
import { springbokHome } from '../../impalad/index.ts';
import type { EditorHost } from '../editor/editor.ts';
import type { Prompts } from '../editor/layout.ts';
import { reportError, say } from '../messages.ts';
import { openSession } from '../open-session.ts';
import type { Pager } from '../output/destination.ts';
import { OutputClosed } from '../output/standard-output.ts';
import { isCompleteEntry, parseBuiltin, scriptOfEntry } from '../script.ts';
import { ScriptRunner } from '../script-runner.ts';
import type { Prompt, Shell } from '../shell.ts';
import { divertInterrupts } from '../stop-signals.ts';
import { printable } from '../terminal/printable.ts';
import type { Colors } from '../terminal/terminal.ts';
import { widthOf } from '../terminal/width.ts';
import { Completer } from './completer.ts';
import { highlight } from './highlight.ts';
import { History } from './history.ts';
import { type Input, openInput } from './input.ts';
import { KeyPager } from './key-pager.ts';
import { editInProgram, ProgramPager, runCommand, suspend } from './programs.ts';

const GREETING = `A file is a table: SELECT * FROM 'sales.csv';
Tab completes names and paths. Type help for more, and quit to leave.`;

/** Names the database and the dialect where they are not the usual ones. */
function promptsOf({ session, options }: Shell, colors: Colors): Prompts {
  const { database, dialect } = session.settings;
  const place = `${options.impalad ? `[${options.impalad}] ` : ''}springbok${database === 'default' ? '' : `:${database}`}`;
  const first = printable(`${place}${dialect === 'standard' ? '' : ` (${dialect})`}> `);
  return { first, further: '-> '.padStart(widthOf(first)), style: colors.bold };
}

/** Reads entries from a terminal and runs them, until told to quit. */
class Repl implements Prompt {
  readonly #shell: Shell;
  readonly #password: string | undefined;
  readonly #history: History;
  readonly #completer: Completer;
  readonly #input: Input;
  /** What Ctrl-C would cancel. */
  #running: AbortController | undefined;
  #nextText = '';

  constructor(shell: Shell, password: string | undefined, history: History) {
    this.#shell = shell;
    this.#password = password;
    this.#history = history;
    this.#completer = new Completer(shell);
    this.#input = openInput(this.#editorHost());
  }

  get history(): readonly string[] {
    return this.#history.entries;
  }

  async run(stopping: AbortSignal): Promise<void> {
    divertInterrupts(() => (this.#running ? this.#running.abort() : this.#input.dropTyped()));
    stopping.addEventListener('abort', () => {
      this.#input.close();
      this.#running?.abort();
    });
    try {
      while (!this.#shell.hasQuit && !stopping.aborted) {
        const entry = await this.#input.read(this.#nextText);
        this.#nextText = '';
        if (entry === undefined) break;
        if (entry.trim()) await this.#cancellable((signal) => this.#runEntry(entry, signal));
      }
      stopping.throwIfAborted();
    } finally {
      this.#input.close();
    }
  }

  readonly openPager = (signal: AbortSignal): Pager | undefined => {
    const { pager = 'on' } = this.#shell.options;
    const { keyboard, lend } = this.#input;
    if (/^(off|false|0)$/i.test(pager)) return undefined;
    return /^(on|true|1)$/i.test(pager) ? keyboard && new KeyPager(keyboard, signal) : new ProgramPager(pager, lend);
  };

  async runProgram(command: string): Promise<void> {
    await runCommand(command, this.#input.lend);
    // If its last line is not ended, these spaces wrap, and the prompt does not erase that line.
    if (this.#input.keyboard && process.stderr.isTTY) process.stderr.write(`${' '.repeat(process.stderr.columns)}\r`);
  }

  async edit(): Promise<void> {
    const last = this.history.findLast((entry) => !parseBuiltin(entry.replace(/;$/, '')));
    this.#nextText = await editInProgram(last ?? '', this.#input.lend);
  }

  async connect(impalad: string, signal: AbortSignal): Promise<void> {
    const shell = this.#shell;
    const options = { ...shell.options, impalad, daemons: undefined, database: undefined, source: undefined };
    const session = await openSession(options, this.#password, signal);
    await closeOnFailure(session.textRows('SELECT 1', { signal }), () => session.close());
    await shell.session.close();
    Object.assign(shell, { session, options, lastProfile: undefined });
  }

  #editorHost(): EditorHost {
    const shell = this.#shell;
    return {
      history: this.history,
      prompts: (colors) => promptsOf(shell, colors),
      isComplete: (text) => isCompleteEntry(text, shell.session.settings.dialect),
      highlight: (text, cursor, colors) => highlight(text, cursor, shell.session.settings.dialect, colors),
      complete: (text, cursor, signal) => this.#completer.complete(text, cursor, signal),
      editElsewhere: (text) =>
        this.#cancellable(() => editInProgram(text, this.#input.lend)).catch((error: unknown) => {
          reportError(error);
          return text;
        }),
      suspend: () => suspend(this.#input.lend),
    };
  }

  async #cancellable<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { keyboard } = this.#input;
    const running = new AbortController();
    this.#running = running;
    keyboard?.divertInterrupts(() => running.abort());
    try {
      return await work(running.signal);
    } finally {
      this.#running = undefined;
      keyboard?.divertInterrupts(undefined);
    }
  }

  async #runEntry(entry: string, signal: AbortSignal): Promise<void> {
    await this.#history.add(entry);
    this.#completer.forgetNames();
    try {
      await new ScriptRunner(this.#shell, signal).run([scriptOfEntry(entry)]);
    } catch (error) {
      if (error instanceof OutputClosed) throw error;
      if (signal.aborted) say('Cancelled');
      else reportError(error);
    }
  }
}

export async function runRepl(shell: Shell, password: string | undefined, stopping: AbortSignal): Promise<void> {
  const { history_file = join(springbokHome(), 'history', 'shell.jsonl'), quiet } = shell.options;
  const history = await History.open(history_file);
  if (!quiet) say(`Springbok ${springbokVersion()}. ${GREETING}`);
  const repl = new Repl(shell, password, history);
  shell.prompt = repl;
  shell.keepsResults = true;
  await repl.run(stopping);
}
