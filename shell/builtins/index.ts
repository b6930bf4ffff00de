import type { BUILTIN_NAMES } from '../script.ts';
import type { Builtin, BuiltinContext } from '../shell.ts';
import { exportResult, source } from './files.ts';
import { help, version } from './help.ts';
import { profile, summary } from './profiles.ts';
import { connect, edit, history, rerun, runProgram } from './prompt-only.ts';
import { set, unset } from './settings.ts';

const quit: Builtin = async (argument, { shell }) => {
  if (argument) throw new Error('The form is: quit');
  shell.hasQuit = true;
};

const BUILTINS: Readonly<Record<(typeof BUILTIN_NAMES)[number], Builtin>> = {
  ...{ connect, edit, exit: quit, export: exportResult, help, history, profile, quit },
  ...{ rerun, reset: unset, set, shell: runProgram, source, summary, unset, version },
};

export function runBuiltin(name: string, argument: string, sql: string, context: BuiltinContext): Promise<void> {
  const builtin = BUILTINS[name as keyof typeof BUILTINS];
  if (!builtin) throw new Error(`There is no command ${name}. Type help for the commands, or SHOW TABLES;`);
  // A setting may be the engine's, which then gets the statement as it was written.
  return builtin(builtin === set || builtin === unset ? sql : argument, context);
}
