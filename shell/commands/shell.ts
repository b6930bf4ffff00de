import { askedPassword, openSession } from '../open-session.ts';
import type { ShellOptions } from '../options.ts';
import type { Script } from '../script.ts';
import { ScriptRunner } from '../script-runner.ts';
import { Shell } from '../shell.ts';
import { untilStopped } from '../stop-signals.ts';
import { readText } from '../text-file.ts';

/** Undefined if a person will type the statements. */
async function givenScripts({ query, query_file: named }: ShellOptions): Promise<Script[] | undefined> {
  if (query) return query.map((text) => ({ text }));
  if (named === undefined && process.stdin.isTTY) return undefined;
  const path = named ?? '-';
  return [{ text: await readText(path, 'script'), file: path === '-' ? 'standard input' : path }];
}

async function runScripts(shell: Shell, scripts: readonly Script[], stopping: AbortSignal): Promise<void> {
  const runner = new ScriptRunner(shell, stopping);
  await runner.run(scripts).finally(() => {
    if (runner.hasFailed) process.exitCode = 1;
  });
}

export async function runShell(options: ShellOptions): Promise<void> {
  const password = await askedPassword(options);
  const scripts = await givenScripts(options);
  await untilStopped(async (stopping) => {
    const session = await openSession(options, password, stopping);
    let shell: Shell | undefined;
    try {
      shell = new Shell(session, options);
      if (scripts) await runScripts(shell, scripts, stopping);
      else await (await import('../repl/repl.ts')).runRepl(shell, password, stopping);
    } finally {
      await (shell?.session ?? session).close();
    }
  });
}
