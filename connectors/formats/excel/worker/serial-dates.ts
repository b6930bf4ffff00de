import type { CellValue } from '../column-type.ts';
import type { Meaning } from './number-formats.ts';

const DAY = 86_400_000;
const DAYS_TO_1970 = 25_569;
const DAYS_TO_1904 = 1462;
const DAYS_TO_10000 = 2_958_466;
/** Excel counts a 29 February 1900 that never was. */
const FALSE_LEAP_DAY = 60;

const pad = (value: number, width = 2): string => String(value).padStart(width, '0');

function clockText(milliseconds: number): string {
  if (milliseconds < 0) return `-${clockText(-milliseconds)}`;
  const seconds = Math.floor(milliseconds / 1000);
  const fraction = `.${pad(milliseconds % 1000, 3)}`.replace(/\.?0*$/, '');
  return `${pad(Math.floor(seconds / 3600))}:${pad(Math.floor(seconds / 60) % 60)}:${pad(seconds % 60)}${fraction}`;
}

/** Reads a count of days, to the millisecond as Excel does. Undefined if it is no day of the calendar. */
export function fromSerial(serial: number, meaning: Meaning, date1904: boolean): CellValue | undefined {
  if (Math.abs(serial) >= DAYS_TO_10000) return undefined;
  const milliseconds = Math.round(serial * DAY);
  const days = Math.floor(milliseconds / DAY);
  // Under a time format, a count within the first year is a sum of hours, and a later one a moment with its day hidden.
  if (meaning === 'duration' || (meaning === 'time' && days !== 0 && days <= 366)) {
    return { kind: 'duration', text: clockText(milliseconds) };
  }
  if (days === 0 && (meaning === 'time' || !date1904)) return { kind: 'time', text: clockText(milliseconds) };
  if (!date1904 && days === FALSE_LEAP_DAY) return undefined;
  const shift = date1904 ? DAYS_TO_1904 : Number(days > 0 && days < FALSE_LEAP_DAY);
  const date = new Date((days + shift - DAYS_TO_1970) * DAY).toISOString().slice(0, 10);
  if (!/^\d{4}-/.test(date)) return undefined;
  const time = milliseconds - days * DAY;
  return time === 0 ? { kind: 'date', text: date } : { kind: 'timestamp', text: `${date} ${clockText(time)}` };
}

/** Reads `2024-03-01`, with or without a time of day. Undefined if there is no such day or time. */
function fromIsoMoment(text: string): CellValue | undefined {
  const [, date, clock = '00:00:00', fraction = ''] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(\.\d{1,6})?)?$/.exec(text) ?? [];
  const seconds = clock.length === 5 ? `${clock}:00` : clock;
  if (!new Date(`${date}T${seconds}Z`).toJSON()?.startsWith(`${date}T${seconds}`)) return undefined;
  const time = seconds + fraction.replace(/\.?0*$/, '');
  return time === '00:00:00' ? { kind: 'date', text: `${date}` } : { kind: 'timestamp', text: `${date} ${time}` };
}

/** Reads the ISO 8601 value of a date or time cell: `2024-03-01T12:30:00`, `12:30:00` or `PT12H30M`. */
export function fromIso(text: string): CellValue | undefined {
  const span =
    /^(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?$/.exec(text) ??
    /^()()T?(\d\d):(\d\d):([\d.]+)Z?$/.exec(text);
  if (!span) return fromIsoMoment(text.replace(/Z$/, '').replace(/(\.\d{6})\d+$/, '$1'));
  const [days = 0, hours = 0, minutes = 0, seconds = 0] = span.slice(2).map((part) => Number(part ?? 0));
  const serial = (span[1] ? -1 : 1) * (days + hours / 24 + minutes / 1440 + seconds / 86_400);
  return fromSerial(serial, serial >= 0 && serial < 1 ? 'time' : 'duration', false);
}
