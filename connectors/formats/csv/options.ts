import { type Column, isNested, SpringbokError } from '../../../base/index.ts';
import { FINDER_OPTION_NAMES, type FinderOptions, finderOptions } from '../finder/grid.ts';
import type { FormatOptions } from '../format.ts';
import {
  declaredType,
  TYPES_OPTION,
  TYPING_OPTION_NAMES,
  type TypingOptions,
  typingOptions,
} from '../spellings/options.ts';
import { fieldsOption, typeOption } from '../text/declared-type.ts';
import {
  badOption,
  flagOption,
  optionValue,
  TEXT_OPTION_NAMES,
  type TextOptions,
  textListOption,
  textOption,
  textOptions,
} from '../text/options.ts';

export interface CsvOptions extends TextOptions, FinderOptions, TypingOptions {
  readonly delimiter: string | undefined;
  readonly quote: string | undefined;
  readonly escape: string | undefined;
  readonly comment: string | undefined;
  readonly trim: boolean | undefined;
  readonly quotedNulls: boolean | undefined;
  readonly nullPadding: boolean | undefined;
  /** For the first columns, in order. */
  readonly names: readonly string[];
  /** Set if `names` are all the columns. */
  readonly width: number | undefined;
  readonly typesByPosition: readonly Column[];
}

export const OPTION_NAMES: readonly string[] = [
  ...[...TEXT_OPTION_NAMES, ...FINDER_OPTION_NAMES, ...TYPING_OPTION_NAMES],
  ...['delim', 'sep', 'delimiter', 'quote', 'escape', 'comment', 'trim', 'null_padding'],
  ...['allow_quoted_nulls', 'names', 'column_names'],
];

function signOption(options: FormatOptions, name: string): string | undefined {
  const sign = textOption(options, name);
  if (sign === undefined || /^[!-~]?$/.test(sign)) return sign;
  throw badOption(name, "one ASCII character, or '' for none");
}

function delimiterOption(options: FormatOptions): string | undefined {
  // SQL strings have no escapes, so the usual spellings of a tab and of Ctrl-A are taken here.
  const delimiter = textOption(options, 'delim', 'sep', 'delimiter')
    ?.replace(/^\\t$/, '\t')
    .replace(/^\\(001|x01|u0001)$/, '\x01');
  if (delimiter === undefined || /^[^\r\n\0]{1,8}$/.test(delimiter)) return delimiter;
  throw badOption('delim', '1 to 8 characters other than a line break');
}

export function csvOptions(options: FormatOptions): CsvOptions {
  const columns = fieldsOption(options, 'columns');
  const names = textListOption(options, 'names', 'column_names');
  const types = optionValue(options, ...TYPES_OPTION);
  const listed = Array.isArray(types) ? types : undefined;
  // An object lists keys that are numbers first, wherever they were typed.
  const mayBeReordered = columns?.[1] && !Array.isArray(options.columns);
  if (mayBeReordered && /^(0|[1-9]\d*)$/.test(columns[0]?.name ?? '')) {
    throw badOption('columns', 'free of names that are numbers. Give the options names and types as lists');
  }
  if (columns && (names || types)) throw badOption('columns', 'given without names and types');
  const typesByPosition =
    columns ?? listed?.map((type, i) => ({ name: '', type: typeOption(type, `column${i}`) })) ?? [];
  const typesByName = listed ? [] : (fieldsOption(options, ...TYPES_OPTION) ?? []);
  if ([...typesByName, ...typesByPosition].some(({ type }) => isNested(type))) {
    throw new SpringbokError('UNSUPPORTED', 'A CSV column cannot be a list, struct or map. Read it as VARCHAR or JSON');
  }
  const [delimiter, quote] = [delimiterOption(options), signOption(options, 'quote')];
  const typing = typingOptions(options, typesByName);
  if (delimiter?.includes((quote ?? '"') || '\0')) throw badOption('delim', 'free of the quote character');
  if (typing.nulls.some((text) => /["\r\n\0]/.test(text))) throw badOption('nullstr', 'free of quotes and line breaks');
  return {
    ...textOptions(options),
    ...finderOptions(options),
    ...typing,
    delimiter,
    quote,
    escape: signOption(options, 'escape'),
    comment: signOption(options, 'comment') || undefined,
    trim: flagOption(options, 'trim'),
    quotedNulls: flagOption(options, 'allow_quoted_nulls'),
    nullPadding: flagOption(options, 'null_padding'),
    names: columns?.map(({ name }) => name) ?? names ?? [],
    width: columns?.length,
    typesByPosition,
  };
}

export function declaredTypeAt(options: CsvOptions, name: string, position: number): string | undefined {
  return options.typesByPosition[position]?.type ?? declaredType(options, name);
}
