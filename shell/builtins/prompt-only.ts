import { hideSecrets } from '../../coordinator/index.ts';
import { coordinatorAddress } from '../flag-values.ts';
import { remark } from '../messages.ts';
import { print } from '../output/standard-output.ts';
import { parseBuiltin, scriptOfEntry } from '../script.ts';
import type { Builtin, BuiltinContext, Prompt } from '../shell.ts';
import { printableLines } from '../terminal/printable.ts';

const SHOWN_ENTRIES = 20;

/** A script from someone else must not start programs, nor send the user's login elsewhere. */
function promptOf({ shell, isTyped }: BuiltinContext, command: string): Prompt {
  if (!shell.prompt || !isTyped) throw new Error(`${command} works only at the prompt, and not in a script`);
  return shell.prompt;
}

export const history: Builtin = async (argument, context) => {
  const entries = promptOf(context, 'history').history.map((entry, index) => ({
    number: index + 1,
    text: hideSecrets(entry),
  }));
  const count = /^\d*$/.test(argument) ? Number(argument || SHOWN_ENTRIES) : undefined;
  const shown =
    count === undefined
      ? entries.slice(0, -1).filter(({ text }) => text.toLowerCase().includes(argument.toLowerCase()))
      : entries.slice(Math.max(0, entries.length - count));
  const lines = shown.map(
    ({ number, text }) => `${String(number).padStart(5)}  ${text.replaceAll('\n', `\n${' '.repeat(7)}`)}\n`,
  );
  await print([printableLines(lines.join(''))], context.signal);
};

export const rerun: Builtin = async (argument, context) => {
  const entries = promptOf(context, 'rerun').history;
  if (!/^-?[1-9]\d*$/.test(argument)) throw new Error('The form is: rerun N, with a number that history shows');
  // The last entry is this command, which -1 passes over.
  const text = entries.slice(0, -1).at(Number(argument) - (argument.startsWith('-') ? 0 : 1));
  if (text === undefined) throw new Error(`The history has no entry ${argument}`);
  if (parseBuiltin(text)?.name === 'rerun') throw new Error(`Entry ${argument} is itself a rerun`);
  remark(hideSecrets(text));
  await context.runScript(scriptOfEntry(text));
};

export const runProgram: Builtin = async (argument, context) => {
  const prompt = promptOf(context, 'shell');
  if (!argument) throw new Error('The form is: shell COMMAND, or !COMMAND');
  await prompt.runProgram(argument);
};

export const edit: Builtin = async (argument, context) => {
  const prompt = promptOf(context, 'edit');
  if (argument) throw new Error('The form is: edit');
  await prompt.edit();
};

export const connect: Builtin = async (argument, context) => {
  const prompt = promptOf(context, 'connect');
  if (!/^[^\s@]+$/.test(argument)) throw new Error('The form is: connect HOST[:PORT]');
  await prompt.connect(coordinatorAddress(argument), context.signal);
};
