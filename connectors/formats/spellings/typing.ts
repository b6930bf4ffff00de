import { type Column, isNested, SpringbokError } from '../../../base/index.ts';
import type { FormatOptions } from '../format.ts';
import { columnNamed, fieldsOption } from '../text/declared-type.ts';
import { flagOption, TYPES_OPTION, textListOption, textOptions } from '../text/options.ts';
import { commonType, convert, doubtfulValue, interpret, type SpellingOptions } from './column.ts';
import { type Evidence, examplesOf } from './evidence.ts';
import type { Habits } from './interpretation.ts';
import { decimalMarkOption, MARK_OPTION_NAMES } from './options.ts';

// Extracted values are typed by the table of spellings, with the options that CSV has for that.

export interface TypingOptions extends SpellingOptions {
  /** The texts that are NULL in any column. */
  readonly nulls: readonly string[];
  readonly types: readonly Column[];
  readonly allText: boolean;
}

export const TYPING_OPTION_NAMES: readonly string[] = [
  ...[...TYPES_OPTION, ...MARK_OPTION_NAMES, 'nullstr', 'all_varchar'],
  ...['dateformat', 'date_format', 'timestampformat', 'timestamp_format'],
];

export function typingOptions(options: FormatOptions): TypingOptions {
  const { dateFormat, timestampFormat } = textOptions(options);
  const types = fieldsOption(options, ...TYPES_OPTION) ?? [];
  const nested = types.find(({ type }) => isNested(type));
  if (nested) {
    const message = `The option types takes the type of a single value, not ${nested.type}`;
    throw new SpringbokError('UNSUPPORTED', message);
  }
  return {
    dateFormat,
    timestampFormat,
    types,
    decimalMark: decimalMarkOption(options),
    nulls: textListOption(options, 'nullstr') ?? [],
    allText: flagOption(options, 'all_varchar') ?? false,
  };
}

export function declaredType({ types, allText }: TypingOptions, name: string): string | undefined {
  return columnNamed(types, name)?.type ?? (allText ? 'VARCHAR' : undefined);
}

/** One column's values in one file. */
export interface Values {
  readonly evidence: Evidence;
  /** Of the file. */
  readonly habits: Habits;
}

/** The type that holds a column's values in all files. */
export function typeOfValues(name: string, files: readonly Values[], options: TypingOptions): string {
  return (
    declaredType(options, name) ??
    commonType(files.map(({ evidence, habits }) => interpret(evidence, habits, options, undefined)))
  );
}

/** SQL that turns the text of a file's values into the column's type. Throws if that would take a guess. */
export function conversionOf(
  text: string,
  { name, type }: { readonly name: string; readonly type: string },
  { evidence, habits, location }: Values & { readonly location: string },
  options: TypingOptions,
): string {
  const declared = declaredType(options, name);
  const interpretation = interpret(evidence, habits, options, declared);
  const { doubt } = interpretation;
  if (doubt && type !== 'VARCHAR') throw doubtfulValue(location, name, doubt);
  const examples = examplesOf(evidence);
  const { sql } = convert(
    text,
    { type, isDeclared: declared !== undefined },
    { evidence, interpretation, nulls: options.nulls },
    { location, column: name, examples },
  );
  return `CAST(${sql} AS ${type})`;
}
