import { SpringbokError } from '../../../base/index.ts';
import type { Compression } from '../../storage/compression/decompress.ts';
import type { FormatOptions } from '../format.ts';

export interface TextOptions {
  readonly encoding: string | undefined;
  readonly compression: Compression | undefined;
  readonly pieceBytes: number;
  readonly ignoreErrors: boolean;
}

export const TEXT_OPTION_NAMES: readonly string[] = [
  ...['encoding', 'compression', 'piece_size', 'ignore_errors', 'columns'],
  // These ask DuckDB for what always happens here.
  ...['auto_detect', 'sample_size'],
];

const PIECE_BYTES = 32 << 20;
const COMPRESSIONS = ['auto', 'auto_detect', 'none', 'uncompressed', 'gzip', 'zstd', 'bzip2'];

export function badOption(name: string, wanted: string): SpringbokError {
  return new SpringbokError('INVALID_QUERY', `The option ${name} must be ${wanted}`);
}

/** An option's value under any of its names. */
export function optionValue(options: FormatOptions, ...names: readonly string[]): unknown {
  const given = names.filter((name) => options[name] !== undefined && options[name] !== null);
  if (given.length > 1)
    throw new SpringbokError('INVALID_QUERY', `Give only one of the options ${given.join(' and ')}`);
  return given[0] === undefined ? undefined : options[given[0]];
}

export function textOption(options: FormatOptions, name: string, ...aliases: string[]): string | undefined {
  const value = optionValue(options, name, ...aliases);
  if (value === undefined || typeof value === 'string') return value;
  throw badOption(name, 'text');
}

export function textListOption(options: FormatOptions, name: string, ...aliases: string[]): string[] | undefined {
  const value = optionValue(options, name, ...aliases);
  if (value === undefined) return undefined;
  const list: unknown[] = [value].flat();
  if (list.length > 0 && list.every((item) => typeof item === 'string')) return list;
  throw badOption(name, 'text or a list of texts');
}

export function choiceOption(options: FormatOptions, name: string, choices: readonly string[]): string | undefined {
  const value = optionValue(options, name);
  const choice = String(value).toLowerCase();
  if (value === undefined) return undefined;
  if (choices.includes(choice)) return choice;
  throw badOption(name, `one of ${choices.map((text) => `'${text}'`).join(', ')}`);
}

export function flagOption(options: FormatOptions, name: string): boolean | undefined {
  const value = optionValue(options, name);
  if (value === undefined) return undefined;
  if (!/^(true|false|0|1)$/i.test(String(value))) throw badOption(name, 'true or false');
  return /^(true|1)$/i.test(String(value));
}

export function countOption(options: FormatOptions, name: string, least = 0): number | undefined {
  const value = optionValue(options, name);
  if (value === undefined) return undefined;
  if (/^-?\d{1,15}$/.test(String(value)) && Number(value) >= least) return Number(value);
  throw badOption(name, `a whole number from ${least} up`);
}

function encodingOption(options: FormatOptions): string | undefined {
  const label = textOption(options, 'encoding');
  try {
    return label === undefined ? undefined : new TextDecoder(label.replace(/^latin-1$/i, 'latin1')).encoding;
  } catch {
    throw badOption('encoding', `the name of an encoding, such as 'windows-1252' or 'shift_jis', not '${label}'`);
  }
}

export function textOptions(options: FormatOptions): TextOptions {
  const compression = choiceOption(options, 'compression', COMPRESSIONS)?.replace('uncompressed', 'none');
  return {
    encoding: encodingOption(options),
    compression: compression?.startsWith('auto') ? undefined : (compression as Compression | undefined),
    pieceBytes: countOption(options, 'piece_size', 1) ?? PIECE_BYTES,
    ignoreErrors: flagOption(options, 'ignore_errors') ?? false,
  };
}
