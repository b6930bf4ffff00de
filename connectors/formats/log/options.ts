import { SpringbokError } from '../../../base/index.ts';
import type { FormatOptions } from '../format.ts';
import { TYPING_OPTION_NAMES, type TypingOptions, typingOptions } from '../spellings/options.ts';
import { foldText } from '../text/names.ts';
import { badOption, choiceOption, countOption, type TextOptions, textOption, textOptions } from '../text/options.ts';
import { APACHE_FORMATS, type ApacheFormat } from './apache.ts';
import { type LinePattern, parsePattern } from './pattern.ts';

export const LINES_OPTION_NAMES: readonly string[] = ['encoding', 'compression', 'piece_size'];
export const LOG_OPTION_NAMES: readonly string[] = [
  ...[...LINES_OPTION_NAMES, ...TYPING_OPTION_NAMES],
  ...['format', 'pattern', 'skip', 'ignore_errors'],
];

/** A user's pattern, whose named groups are the columns. */
export interface NamedGroups {
  readonly pattern: LinePattern;
  readonly names: readonly string[];
  readonly typing: TypingOptions;
}

export interface LogOptions extends TextOptions {
  readonly lineFormat: ApacheFormat | NamedGroups;
  readonly headerLines: number;
}

function namedGroups(source: string, options: FormatOptions): NamedGroups {
  const pattern = parsePattern(source, 'The option pattern');
  const names = pattern.names.filter((name) => name !== undefined);
  if (names.length === 0 || new Set(names.map(foldText)).size < names.length) {
    throw badOption(
      'pattern',
      String.raw`a regular expression whose groups have distinct names, as in '(?<id>\d+) .*'`,
    );
  }
  const typing = typingOptions(options);
  // An empty group is NULL, as an empty field of CSV is.
  return { pattern, names, typing: { ...typing, nulls: ['', ...typing.nulls] } };
}

export function logOptions(options: FormatOptions): LogOptions {
  const format = choiceOption(options, 'format', APACHE_FORMATS) as ApacheFormat | undefined;
  const source = textOption(options, 'pattern');
  if (format && source !== undefined) throw badOption('pattern', 'given without format');
  const typing = TYPING_OPTION_NAMES.find((name) => name in options);
  if (typing && source === undefined) {
    throw new SpringbokError(
      'INVALID_QUERY',
      `The option ${typing} needs the option pattern: a format has fixed types`,
    );
  }
  return {
    ...textOptions(options),
    lineFormat: source === undefined ? (format ?? 'combined') : namedGroups(source, options),
    headerLines: countOption(options, 'skip') ?? 0,
  };
}
