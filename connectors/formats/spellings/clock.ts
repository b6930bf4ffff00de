import type { Evidence, Interpretation } from './evidence.ts';

const MINUTES = ':[0-5]\\d';
const SECONDS = `${MINUTES}(?:\\.\\d{1,6})?`;

/** The first that matches is the spelling of a time of day or of a duration. */
export const CLOCK_SPELLINGS: ReadonlyMap<string, string> = new Map([
  ['time', `(?:[01]\\d|2[0-3])${MINUTES}${SECONDS}`],
  ['9:30', `(?:(?:[01]?\\d|2[0-3])${MINUTES}(?:${SECONDS})?|24:00)`],
  ['9:30 PM', `(?:0?[1-9]|1[0-2])(?:${MINUTES}(?:${MINUTES})?)?[ \u00a0\u202f]?[AaPp](?:[Mm]|\\.[Mm]\\.)`],
  ['9:30:00,5', `(?:[01]?\\d|2[0-3])${MINUTES}${MINUTES},\\d{1,6}`],
  // A lap's time, and a duration as pandas writes it.
  ['36:15.5', `[0-5]?\\d${MINUTES}\\.\\d{1,6}`],
  ['36 days', `\\d{1,6} days? \\d\\d${MINUTES}${SECONDS}`],
  ['36:15:00', `-?\\d{1,6}${MINUTES}${SECONDS}`],
  ['36:15', `\\d{2,3}${MINUTES}`],
]);

export const isClockKind = (kind: string): boolean => CLOCK_SPELLINGS.has(kind);

function respellClock(field: string, kinds: readonly string[]): string {
  let text = kinds.includes('9:30:00,5') ? `replace(${field}, ',', '.')` : field;
  if (kinds.includes('36:15.5')) text = `regexp_replace(${text}, '^(\\d+)(:\\d\\d\\.)', '0:\\1\\2')`;
  if (!kinds.includes('9:30 PM')) return text;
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
  // Beside a lap's time, `9:30` is not hours and minutes.
  if ((isDuration && kinds.includes('9:30 PM')) || (kinds.includes('36:15.5') && kinds.includes('9:30')))
    return undefined;
  const open = isDeclared ? undefined : evidence.kinds['36:15'];
  return {
    type: isDuration ? 'INTERVAL' : 'TIME',
    isPlain: kinds.every((kind) => kind === 'time'),
    respell: (text) => respellClock(text, kinds),
    doubt: open && { ...open, problem: 'may be hours and minutes, or something else', type: 'INTERVAL' },
  };
}
