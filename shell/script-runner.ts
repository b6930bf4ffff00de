import { messageOf, type ScriptStatement, statementsOf } from '../coordinator/index.ts';
import { reportError } from './messages.ts';
import type { ShellOptions } from './options.ts';
import { Destination } from './output/destination.ts';
import { OutputClosed } from './output/standard-output.ts';
import { runStatement } from './run-statement.ts';
import { mayReadLastResult, parseBuiltin, type Script, withCommandsApart } from './script.ts';
import type { BuiltinContext, Shell } from './shell.ts';

type Written = Omit<ScriptStatement, 'isLast'>;

const MAX_NESTING = 20;

/** Passes through the scripts around its statement as it is, and ends them even with `-c`. */
class ScriptError extends Error {}

/** Runs a command line's scripts, or one entry at the prompt. Their results share one output file. */
export class ScriptRunner {
  /** Set if `-c` went on after a failure. */
  hasFailed = false;
  readonly #shell: Shell;
  readonly #signal: AbortSignal;
  #destination: Destination | undefined;

  constructor(shell: Shell, signal: AbortSignal) {
    this.#shell = shell;
    this.#signal = signal;
  }

  async run(scripts: readonly Script[]): Promise<void> {
    const shell = this.#shell;
    shell.keepsResults ||= scripts.some(({ text }) => mayReadLastResult(text, shell.session.settings.dialect));
    try {
      for (const script of scripts) await this.#runScript(script, 0);
      await this.#endOutput();
    } finally {
      await this.#destination?.close();
    }
  }

  async #runScript(script: Script, nesting: number): Promise<void> {
    if (nesting > MAX_NESTING) throw new ScriptError(`Scripts may run each other only ${MAX_NESTING} deep`);
    const shell = this.#shell;
    const { text, file, isOneCommand } = script;
    const statements: Iterable<Written> = isOneCommand
      ? [{ sql: text, start: 0, ending: ';' }]
      : withCommandsApart(statementsOf(text, () => shell.session.settings.dialect, true));
    for (const statement of statements) {
      if (shell.hasQuit) return;
      this.#signal.throwIfAborted();
      try {
        await this.#runOne(statement, script, nesting);
      } catch (error) {
        if (this.#signal.aborted || error instanceof OutputClosed || error instanceof ScriptError) throw error;
        const line = text.slice(0, statement.start).split('\n').length;
        const placed = file
          ? new ScriptError(`${messageOf(error)}\nThe statement starts at line ${line} of ${file}`)
          : error;
        if (!shell.options.ignore_query_failure) throw placed;
        reportError(placed);
        this.hasFailed = true;
      }
    }
  }

  async #runOne({ sql: written, ending }: Written, script: Script, nesting: number): Promise<void> {
    const shell = this.#shell;
    const sql = shell.variables.substitute(written, shell.session.settings.dialect);
    const context: BuiltinContext = {
      shell,
      signal: this.#signal,
      isTyped: shell.prompt !== undefined && script.file === undefined,
      runScript: (inner) => this.#runScript(inner, nesting + 1),
      runSql: (text, output) => this.#runSql(text, output),
      endOutput: (next) => this.#endOutput(next),
    };
    // A variable's value cannot make a command of a statement.
    const builtin = parseBuiltin(written) && parseBuiltin(sql);
    if (builtin) return (await import('./builtins/index.ts')).runBuiltin(builtin.name, builtin.argument, sql, context);
    return this.#runSql(sql, ending === '\\G' ? { format: 'vertical' } : undefined);
  }

  async #runSql(sql: string, output: Pick<ShellOptions, 'format' | 'output_file'> | undefined): Promise<void> {
    const shell = this.#shell;
    const signal = this.#signal;
    const open = (options: ShellOptions): Promise<Destination> =>
      Destination.open({ options, signal, openPager: shell.prompt?.openPager });
    if (!output) {
      this.#destination ??= await open(shell.options);
      return runStatement(shell, sql, this.#destination, signal);
    }
    const own = await open({ quiet: shell.options.quiet, ...output });
    try {
      await runStatement(shell, sql, own, signal);
      await own.commit();
    } finally {
      await own.close();
    }
  }

  async #endOutput(next?: ShellOptions): Promise<void> {
    const destination = this.#destination;
    const file = this.#shell.options.output_file;
    // The file would be opened anew, and lose what it holds.
    if (destination?.hasResults && file !== undefined && file === next?.output_file) {
      throw new Error(`${file} already holds a result, so its form cannot change. Set another output_file first`);
    }
    this.#destination = undefined;
    if (next && !destination?.hasResults) return destination?.close();
    await destination?.commit().finally(() => destination.close());
  }
}
