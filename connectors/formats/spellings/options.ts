import { type Column, isNested, SpringbokError } from '../../../base/index.ts';
import type { FormatOptions } from '../format.ts';
import { columnNamed, fieldsOption } from '../text/declared-type.ts';
import { badOption, choiceOption, flagOption, textListOption, textOption } from '../text/options.ts';
import { type DateFormat, parseDateFormat } from './date-format.ts';
import type { DecimalMark, Formats } from './evidence.ts';

/** The options that say how values are spelled. */
export interface SpellingOptions extends Formats {
  readonly decimalMark: DecimalMark | undefined;
  /** The texts that are NULL in any column. Absent in a format that has no option `nullstr`. */
  readonly nulls?: readonly string[] | undefined;
}

/** The options of a format whose columns hold single values. */
export interface TypingOptions extends SpellingOptions {
  readonly nulls: readonly string[];
  readonly types: readonly Column[];
  readonly allText: boolean;
}

export const TYPES_OPTION = ['types', 'dtypes', 'column_types'] as const;
export const SPELLING_OPTION_NAMES: readonly string[] = [
  ...[...TYPES_OPTION, 'decimal_separator', 'thousands'],
  ...['dateformat', 'date_format', 'timestampformat', 'timestamp_format'],
];
export const TYPING_OPTION_NAMES: readonly string[] = [...SPELLING_OPTION_NAMES, 'nullstr', 'all_varchar'];

export function spellingOptions(options: FormatOptions): SpellingOptions {
  const format = (name: string, alias: string): DateFormat | undefined => {
    const text = textOption(options, name, alias);
    return text === undefined ? undefined : parseDateFormat(text, name);
  };
  const mark = choiceOption(options, 'decimal_separator', ['.', ',']) as DecimalMark | undefined;
  const thousands = choiceOption(options, 'thousands', [',', '.', ' ', "'", '']);
  if (mark !== undefined && mark === thousands) throw badOption('thousands', 'different from decimal_separator');
  return {
    dateFormat: format('dateformat', 'date_format'),
    timestampFormat: format('timestampformat', 'timestamp_format'),
    decimalMark: mark ?? (thousands === ',' ? '.' : thousands === '.' ? ',' : undefined),
  };
}

export function typingOptions(
  options: FormatOptions,
  types = fieldsOption(options, ...TYPES_OPTION) ?? [],
): TypingOptions {
  const nested = types.find(({ type }) => isNested(type));
  if (nested)
    throw new SpringbokError('UNSUPPORTED', `The option types takes the type of a single value, not ${nested.type}`);
  const [nulls = [], allText = false] = [textListOption(options, 'nullstr'), flagOption(options, 'all_varchar')];
  return { ...spellingOptions(options), types, nulls, allText };
}

export function declaredType({ types, allText }: TypingOptions, name: string): string | undefined {
  return columnNamed(types, name)?.type ?? (allText ? 'VARCHAR' : undefined);
}
