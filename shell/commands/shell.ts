import { Session, splitStatements } from '../../coordinator/index.ts';
import { reportError } from '../messages.ts';
import type { ShellOptions } from '../options.ts';
import { OutputClosed } from '../output/standard-output.ts';
import { readPem } from '../pem-files.ts';
import { isQuit, Repl } from '../repl.ts';
import { runStatement } from '../run-statement.ts';
import { readSecretLine } from '../secret-input.ts';
import { untilStopped } from '../stop-signals.ts';
import { readText } from '../text-file.ts';

function statementsOf(script: string): string[] {
  const { complete, rest } = splitStatements(script);
  return rest === undefined ? [...complete] : [...complete, rest];
}

/** Undefined if a person will type them. */
async function givenStatements({ query, query_file }: ShellOptions): Promise<string[] | undefined> {
  if (query) return query.flatMap(statementsOf);
  if (query_file === undefined && process.stdin.isTTY) return undefined;
  return statementsOf(await readText(query_file ?? '-', 'script'));
}

async function runScript(session: Session, statements: string[], options: ShellOptions, stopping: AbortSignal) {
  for (const sql of statements) {
    if (isQuit(sql)) return;
    try {
      await runStatement(session, sql, options, stopping);
    } catch (error) {
      if (!options.ignore_query_failure || stopping.aborted || error instanceof OutputClosed) throw error;
      reportError(error);
      process.exitCode = 1;
    }
  }
}

async function askedPassword({ impalad, user }: ShellOptions): Promise<string | undefined> {
  const isGiven = process.env.SPRINGBOK_PASSWORD || process.env.SPRINGBOK_TOKEN;
  return impalad && user && !isGiven && process.stdin.isTTY ? readSecretLine(`Password for ${user}: `) : undefined;
}

export async function runShell(options: ShellOptions): Promise<void> {
  const password = await askedPassword(options);
  const statements = await givenStatements(options);
  await untilStopped(async (stopping) => {
    const session = await Session.open({
      coordinator: options.impalad,
      secret: options.secret,
      user: options.user,
      password,
      tls: options.ssl,
      ca: options.impalad && (await readPem(options.ca_cert, 'CA certificate')),
      disableTls: options.disable_tls,
      daemons: options.daemons,
      threads: options.threads,
      memory: options.memory,
      cacheSize: options.cache_size,
      sources: options.source,
      dialect: options.dialect,
      settings: options.query_option,
    });
    try {
      if (statements) await runScript(session, statements, options, stopping);
      else await new Repl(session, options).run(stopping);
    } catch (error) {
      if (!(error instanceof OutputClosed)) throw error;
    } finally {
      await session.close();
    }
  });
}
