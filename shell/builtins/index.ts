import type { ShellOptions } from '../options.ts';
import type { Script } from '../script-runner.ts';
import type { Shell } from '../shell.ts';

export interface BuiltinContext {
  readonly shell: Shell;
  readonly signal: AbortSignal;
  /** The command was typed at the prompt, and is in no script. */
  readonly isTyped: boolean;
  runScript(script: Script): Promise<void>;
  /** With `output`, the result goes there instead of where the others go. */
  runSql(sql: string, output?: Pick<ShellOptions, 'format' | 'output_file'>): Promise<void>;
  /** Completes the output so far, before `next` takes over. */
  endOutput(next: ShellOptions): Promise<void>;
}

export type Builtin = (argument: string, context: BuiltinContext) => Promise<void>;

const quit: Builtin = async (argument, { shell }) => {
  if (argument) throw new Error('The form is: quit');
  shell.hasQuit = true;
};

/** Each loads when it runs. */
const BUILTINS: ReadonlyMap<string, () => Promise<Builtin>> = new Map([
  ['connect', async () => (await import('./prompt-only.ts')).connect],
  ['edit', async () => (await import('./prompt-only.ts')).edit],
  ['exit', async () => quit],
  ['export', async () => (await import('./files.ts')).exportResult],
  ['help', async () => (await import('./help.ts')).help],
  ['history', async () => (await import('./prompt-only.ts')).history],
  ['profile', async () => (await import('./profiles.ts')).profile],
  ['quit', async () => quit],
  ['rerun', async () => (await import('./prompt-only.ts')).rerun],
  ['reset', async () => (await import('./settings.ts')).unset],
  ['set', async () => (await import('./settings.ts')).set],
  ['shell', async () => (await import('./prompt-only.ts')).runProgram],
  ['source', async () => (await import('./files.ts')).source],
  ['summary', async () => (await import('./profiles.ts')).summary],
  ['unset', async () => (await import('./settings.ts')).unset],
  ['version', async () => (await import('./help.ts')).version],
]);

export const BUILTIN_NAMES = [...BUILTINS.keys()];

const ALIASES: ReadonlyMap<string, string> = new Map([
  ['src', 'source'],
  ['!', 'shell'],
  ['@', 'rerun'],
  // What people type first who come from other shells.
  ...['.help', '\\?', '\\h', '?'].map((alias) => [alias, 'help'] as const),
  ...['.quit', '.exit', '\\q'].map((alias) => [alias, 'quit'] as const),
]);

/** The command that a statement starts with, if it is the shell's own. */
export function parseBuiltin(text: string): { readonly name: string; readonly argument: string } | undefined {
  const [, word = '', argument = ''] = /^([!@]|[.\\]?[a-z?]+(?=\s|$))(.*)$/is.exec(text) ?? [];
  const name = ALIASES.get(word.toLowerCase()) ?? word.toLowerCase();
  return BUILTINS.has(name) || /^[.\\]/.test(name) ? { name, argument: argument.trim() } : undefined;
}

export function findBuiltin(sql: string): ((context: BuiltinContext) => Promise<void>) | undefined {
  const { name, argument = '' } = parseBuiltin(sql) ?? {};
  if (name === undefined) return undefined;
  return async (context) => {
    const load = BUILTINS.get(name);
    if (!load) throw new Error(`There is no command ${name}. Type help for the commands, or SHOW TABLES;`);
    // These may be the engine's, which then gets them as they were written.
    return (await load())(/^(re|un)?set$/.test(name) ? sql : argument, context);
  };
}
