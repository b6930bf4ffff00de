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
  if (typeof format !== 'string') return 'number';
  const meaning = meanings.get(format) ?? interpret(format);
  meanings.set(format, meaning);
  return meaning;
}
