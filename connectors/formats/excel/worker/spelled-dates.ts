import type { CellValue } from './cells.ts';
import { fromIsoMoment } from './serial-dates.ts';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const CLOCK = /[T ](\d{1,2})(:\d\d(?::\d\d(?:\.\d+)?)?)(?: ?([ap])m)?$/i;

/** Years have four digits, so that versions such as 1.2.10 stay text. */
const SPELLINGS = [
  /^(?<year>\d{4})([-/])(?<month>\d{1,2})\2(?<day>\d{1,2})$/,
  /^(?<first>\d{1,2})([-/])(?<second>\d{1,2})\2(?<year>\d{4})$/,
  /^(?<day>\d{1,2})\.(?<month>\d{1,2})\.(?<year>(?:19|20)\d\d)$/,
  /^(?<day>\d{1,2})[ -](?<name>[a-z]{3,9})\.?[ -](?<year>\d{4})$/i,
  /^(?<name>[a-z]{3,9})\.? (?<day>\d{1,2}),? (?<year>\d{4})$/i,
];

const twoDigits = (value: string | number | undefined): string => String(value).padStart(2, '0');

function clockOf([, hours, rest, half]: RegExpExecArray): string {
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : hours;
  return ` ${twoDigits(hour)}${rest}`;
}

/** Reads text such as `31/01/2024` or `5 Jan 2024 9:30 PM`. */
export function spelledDate(text: string, order: 'dmy' | 'mdy'): CellValue | undefined {
  const clock = CLOCK.exec(text);
  const date = clock ? text.slice(0, clock.index) : text;
  const parts = SPELLINGS.find((spelling) => spelling.test(date))?.exec(date)?.groups;
  if (!parts) return undefined;
  const { year, name, first, second } = parts;
  const [day, month] = order === 'dmy' ? [first, second] : [second, first];
  const named = name && MONTHS.findIndex((full) => full.startsWith(name.toLowerCase())) + 1;
  const iso = `${year}-${twoDigits(parts.month ?? named ?? month)}-${twoDigits(parts.day ?? day)}`;
  return fromIsoMoment(clock ? iso + clockOf(clock) : iso);
}
