import type { Dialect } from '../../coordinator/index.ts';
import { splitPath } from '../builtins/files.ts';
import { parseBuiltin } from '../builtins/index.ts';
import type { Script } from '../script-runner.ts';
import { statementsOf } from './statements.ts';

/** One line that is one of the shell's own commands needs no semicolon, unless it holds SQL. */
function commandOf(entry: string): string | undefined {
  const line = entry.trim().replace(/\s*;$/, '');
  const { name, argument = '' } = (!line.includes('\n') && parseBuiltin(line)) || {};
  if (name === 'shell') return line;
  const holdsSql =
    (name?.endsWith('set') && argument !== '') ||
    (name === 'export' && splitPath(argument.replace(/^to\s+/i, ''))?.rest);
  return name === undefined || holdsSql || line.includes(';') ? undefined : line;
}

/** What was typed at the prompt. */
export function scriptOfEntry(entry: string): Script {
  const command = commandOf(entry);
  return command === undefined ? { text: entry } : { text: command, isOneCommand: true };
}

/** Whether Enter runs it. */
export function isCompleteEntry(entry: string, dialect: Dialect): boolean {
  const last = [...statementsOf(entry, () => dialect)].at(-1);
  if (commandOf(entry) !== undefined || last === undefined || last.ending !== undefined) return true;
  return commandOf(last.sql) !== undefined;
}
