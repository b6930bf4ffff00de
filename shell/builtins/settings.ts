import { hideSecrets, messageOf } from '../../coordinator/index.ts';
import { delimiter, formatName, nonEmpty } from '../flag-values.ts';
import { say } from '../messages.ts';
import { chosenFormat, type ShellOptions } from '../options.ts';
import type { Builtin, BuiltinContext, Shell } from '../shell.ts';
import { withHomeFolder } from '../text-file.ts';

interface ShellSetting {
  parse(text: string): ShellOptions;
  show(options: ShellOptions): unknown;
  /** What UNSET puts back. */
  readonly fields: ReadonlyArray<keyof ShellOptions>;
}

function isOn(text: string): boolean {
  if (!/^(true|on|1|false|off|0)$/i.test(text)) throw new Error('It must be true or false.');
  return /^(true|on|1)$/i.test(text);
}

function plain<Field extends keyof ShellOptions>(
  field: Field,
  parse: (text: string) => ShellOptions[Field],
  initial: unknown,
): ShellSetting {
  return { parse: (text) => ({ [field]: parse(text) }), show: (options) => options[field] ?? initial, fields: [field] };
}

/** Each of `format`, `write_delimited` and `vertical` sets the other two aside. */
function choosingFormat({ parse, show }: ShellSetting): ShellSetting {
  const others = { format: undefined, delimited: false, vertical: false };
  return { parse: (text) => ({ ...others, ...parse(text) }), show, fields: ['format', 'delimited', 'vertical'] };
}

/** The names are impala-shell's, where it has them. */
export const SHELL_SETTINGS: ReadonlyMap<string, ShellSetting> = new Map([
  ['format', choosingFormat({ ...plain('format', formatName, ''), show: chosenFormat })],
  ['write_delimited', choosingFormat(plain('delimited', isOn, false))],
  ['vertical', choosingFormat(plain('vertical', isOn, false))],
  ['delimiter', plain('output_delimiter', delimiter, '')],
  ['print_header', plain('print_header', isOn, false)],
  ['output_file', plain('output_file', (text) => (/^(none)?$/i.test(text) ? undefined : withHomeFolder(text)), '')],
  ['pager', plain('pager', nonEmpty, 'on')],
  [
    'live_progress',
    {
      parse: (text) => ({ disable_live_progress: !isOn(text) }),
      show: (options) => !options.disable_live_progress,
      fields: ['disable_live_progress'],
    },
  ],
]);

async function change(name: string, text: string | undefined, context: BuiltinContext): Promise<void> {
  const { shell, isTyped, endOutput } = context;
  const setting = SHELL_SETTINGS.get(name) as ShellSetting;
  if (name === 'pager' && shell.prompt && !isTyped)
    throw new Error('A pager is a program, so only the prompt may set one');
  let changes: ShellOptions;
  try {
    changes =
      text === undefined
        ? Object.fromEntries(setting.fields.map((field) => [field, shell.startOptions[field]]))
        : setting.parse(text.replace(/^(['"])(.*)\1$/s, '$2'));
  } catch (error) {
    throw new Error(`${name} cannot be ${hideSecrets(text ?? '')}. ${messageOf(error)}`);
  }
  const options = { ...shell.options, ...changes };
  chosenFormat(options);
  if (name !== 'live_progress') await endOutput(options);
  shell.options = options;
}

function listOwn({ options, variables, prompt }: Shell): void {
  const own = prompt ? [...SHELL_SETTINGS].map(([name, { show }]) => `  ${name}=${show(options)}`) : [];
  if (own.length > 0) say(['Settings of the shell:', ...own].join('\n'));
  const defined = variables.entries.map(([name, value]) => `  ${hideSecrets(`VAR:${name}=${value}`)}`);
  if (defined.length > 0) say(['Variables:', ...defined].join('\n'));
}

/** Takes the whole statement. A setting that is not the shell's is the engine's. */
export const set: Builtin = async (sql, context) => {
  const [, isVariable, name = '', value] = /^\w+\s+(var\s*:\s*)?([^\s=]+)(?:\s*=|\s+to\s)\s*(.*)$/is.exec(sql) ?? [];
  if (isVariable) return context.shell.variables.set(name, value);
  if (/^\w+\s+var\s*:/i.test(sql)) throw new Error('The form is: SET VAR:name=value');
  if (SHELL_SETTINGS.has(name.toLowerCase())) return change(name.toLowerCase(), value, context);
  await context.runSql(sql);
  if (/^\w+(\s+all)?$/i.test(sql)) listOwn(context.shell);
};

export const unset: Builtin = async (sql, context) => {
  const [, isVariable, name = ''] = /^\w+\s+(var\s*:\s*)?(\S+)$/i.exec(sql) ?? [];
  if (isVariable) return context.shell.variables.set(name, undefined);
  if (SHELL_SETTINGS.has(name.toLowerCase())) return change(name.toLowerCase(), undefined, context);
  await context.runSql(sql);
};
