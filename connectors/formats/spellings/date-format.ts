import { quoteText, SpringbokError } from '../../../base/index.ts';
import { literal, whole } from '../text/patterns.ts';

/** A `strptime` format from an option. */
export interface DateFormat {
  readonly text: string;
  /** Matches what looks like the format. Whether the day exists is checked when it is read. */
  readonly pattern: string;
  readonly matcher: RegExp;
  readonly type: 'DATE' | 'TIMESTAMP' | 'TIMESTAMP WITH TIME ZONE';
}

const WORD = '[A-Za-z]{3,9}';
const SIXTY = '[0-5]?\\d';
export const SPECIFIERS = {
  Y: '\\d{4}',
  y: '\\d\\d?',
  m: '(?:0?[1-9]|1[0-2])',
  d: '(?:0?[1-9]|[12]\\d|3[01])',
  j: '\\d{1,3}',
  a: WORD,
  A: WORD,
  b: WORD,
  B: WORD,
  H: '(?:[01]?\\d|2[0-3])',
  I: '(?:0?[1-9]|1[0-2])',
  M: SIXTY,
  S: SIXTY,
  g: '\\d{1,3}',
  f: '\\d{1,6}',
  p: '[AaPp][Mm]',
  z: '(?:Z|[+-]\\d\\d(?::?\\d\\d)?)',
  Z: '[A-Za-z][A-Za-z_/]+',
  '%': '%',
};

export function parseDateFormat(text: string, option: string): DateFormat {
  const refuse = (problem: string): never => {
    throw new SpringbokError('INVALID_QUERY', `The option ${option} ${problem}. An example is '%d/%m/%Y %H:%M:%S'`);
  };
  if (!/%-?[Yy]/.test(text)) refuse('has no year');
  const pattern = text.replace(/%-?(.?)|[^%]+/gs, (part, specifier?: string) =>
    specifier === undefined ? literal(part) : (SPECIFIERS[specifier as 'Y'] ?? refuse(`cannot hold ${part}`)),
  );
  const type = /%[zZ]/.test(text) ? 'TIMESTAMP WITH TIME ZONE' : /%-?[HIMS]/.test(text) ? 'TIMESTAMP' : 'DATE';
  return { text, pattern, matcher: whole(pattern), type };
}

/** Respells text as the kernel spells it, by the first format or other SQL that parses it. Other text stays as it is. */
export function respellDate(text: string, formats: readonly { text: string }[], others: string[] = []): string {
  const parsed = [...formats.map((format) => `try_strptime(${text}, ${quoteText(format.text)})`), ...others];
  return parsed.length === 0 ? text : `coalesce(${parsed.map((sql) => `CAST(${sql} AS VARCHAR)`).join(', ')}, ${text})`;
}
