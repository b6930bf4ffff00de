import { getOrCreate } from '../../../../base/index.ts';

/** What a number format makes of a number. */
export type Meaning = 'number' | 'date' | 'time' | 'duration';

const meanings = new Map<string, Meaning>();

function interpret(format: string): Meaning {
  const unquoted = format.replace(/"[^"]*"|[\\_*]./g, '');
  if (/\[(h+|m+|s+)\]/i.test(unquoted)) return 'duration';
  const codes = unquoted.replace(/\[[^\]]*\]|general|am\/pm|a\/p|e[+-]/gi, '').split(';')[0] ?? '';
  // A digit placeholder, other than for fractions of a second, makes any letters a unit.
  if (/[0#?]/.test(codes.replace(/s[.,]0+/gi, 's'))) return 'number';
  if (/[yd]|mmm/i.test(codes)) return 'date';
  if (/[hs]/i.test(codes)) return 'time';
  return /[me]/i.test(codes) ? 'date' : 'number';
}

export function meaningOf(format: string | number | undefined): Meaning {
  return typeof format === 'string' ? getOrCreate(meanings, format, () => interpret(format)) : 'number';
}

/** A code such as the postal code 02134, if a format like `00000` or `000-00-0000` gives it leading zeros. */
export function zeroPadded(value: number, format: string | number | undefined): string | undefined {
  if (typeof format !== 'string' || !format.startsWith('000') || !/^0+(\\?-0+)*$/.test(format)) return undefined;
  const width = format.replace(/[^0]/g, '').length;
  if (!Number.isSafeInteger(value) || value < 0 || String(value).length > width) return undefined;
  const digits = [...String(value).padStart(width, '0')];
  const code = format.replaceAll('\\', '').replace(/0/g, () => digits.shift() as string);
  return code === String(value) ? undefined : code;
}

/** As in `"$"0.00` and `[$€-407]0`. `[$-409]` names only a locale. */
export const currencyOf = (format: string): string | undefined =>
  /(?<=\[\$)[^-\]]+|(?<!\[)\p{Sc}/u.exec(format.replace(/[_*]./g, ''))?.[0];
