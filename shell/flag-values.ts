import { InvalidArgumentError } from 'commander';
import { FORMAT_NAMES, type FormatName, findFormat } from './format-names.ts';
import type { Pairs } from './options.ts';

export const DEFAULT_PORT = 21050;

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

export function pairs(form: string): (text: string, earlier: Pairs | undefined) => Pairs {
  return (text, earlier) => {
    const [, name, value = ''] = /^([^=:]+)=(.*)$/s.exec(text) ?? [];
    if (!name) throw new InvalidArgumentError(`It must have the form ${form}.`);
    return { ...earlier, [name.trim()]: value.trim() };
  };
}

export function delimiter(text: string): string {
  const character = text
    .replace(/^\\t$/, '\t')
    .replace(/^\\([0-7]{1,3})$/, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)))
    .replace(/^\\(?:x|u(?=.{4}))([\da-f]{2,4})$/i, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  if (/^[^"\r\n]$/u.test(character)) return character;
  throw new InvalidArgumentError('It must be one character other than a quote or a line break, such as , or \\t.');
}

/** An empty value is usually a shell variable that was never set, and must not pass for the default. */
export function nonEmpty(text: string): string {
  if (text === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

export function coordinatorAddress(text: string): string {
  if (text.includes('@')) throw new InvalidArgumentError('It must have the form HOST:PORT.');
  return /^[\w.-]+$/.test(text) ? `${text}:${DEFAULT_PORT}` : nonEmpty(text);
}

/** An extension, such as `md`, names its format too. */
export const formatName = (text: string): FormatName => oneOf(...FORMAT_NAMES)(findFormat(text) ?? text);

export const repeated = (text: string, earlier: readonly string[] = []): string[] => [...earlier, nonEmpty(text)];

export function oneOf<Choice extends string>(...choices: readonly Choice[]): (text: string) => Choice {
  return (text) => {
    if (choices.includes(text as Choice)) return text as Choice;
    throw new InvalidArgumentError(`It must be one of ${choices.join(', ')}.`);
  };
}
