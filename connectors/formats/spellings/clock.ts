import { ISO_TIME } from '../text/patterns.ts';
import type { Evidence } from './evidence.ts';
import type { Interpretation } from './interpretation.ts';

const MINUTES = ':[0-5]\\d';
const SECONDS = `${MINUTES}(?:\\.\\d{1,6})?`;

/** The first that matches is the spelling of a time of day or of a duration. */
export const CLOCK_SPELLINGS: ReadonlyMap<string, string> = new Map([
  ['time', `${ISO_TIME}(?:\\.\\d{1,6})?`],
  ['9:30', `(?:(?:[01]?\\d|2[0-3])${MINUTES}(?:${SECONDS})?|24:00)`],
  ['9:30 PM', `(?:0?[1-9]|1[0-2])(?:${MINUTES}(?:${MINUTES})?)?[ \u00a0\u202f]?[AaPp](?:[Mm]|\\.[Mm]\\.)`],
  ['36:15:00', `-?\\d{1,6}${MINUTES}${SECONDS}`],
  ['36:15', `\\d{2,3}${MINUTES}`],
]);

export const isClockKind = (kind: string): boolean => CLOCK_SPELLINGS.has(kind);

function respellHalfDays(text: string): string {
  const squeezed = `upper(regexp_replace(${text}, '[. \u00a0\u202f]', '', 'g'))`;
  return `coalesce(CAST(CAST(try_strptime(${squeezed}, ['%I%p', '%I:%M%p', '%I:%M:%S%p']) AS TIME) AS VARCHAR), ${text})`;
}

/** Undefined if the column is text after all. */
export function interpretClocks(
  kinds: readonly string[],
  evidence: Evidence,
  isDeclared: boolean,
): Interpretation | undefined {
  const isDuration = kinds.some((kind) => kind.startsWith('36'));
  const hasHalfDays = kinds.includes('9:30 PM');
  if (isDuration && hasHalfDays) return undefined;
  const open = isDeclared ? undefined : evidence.kinds['36:15'];
  return {
    type: isDuration ? 'INTERVAL' : 'TIME',
    isPlain: kinds.every((kind) => kind === 'time'),
    respell: (text) => (hasHalfDays ? respellHalfDays(text) : text),
    doubt: open && { ...open, problem: 'may be hours and minutes, or something else', type: 'INTERVAL' },
  };
}
