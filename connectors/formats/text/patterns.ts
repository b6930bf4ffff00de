// Patterns keep to the syntax that JavaScript and the kernel's RE2 share, and mean the same in both.

const NOTHING = '[^\\s\\S]';

export const anyOf = (patterns: readonly string[]): string =>
  patterns.length > 0 ? `(?:${patterns.join('|')})` : NOTHING;

export const whole = (pattern: string): RegExp => new RegExp(`^(?:${pattern})$`);

/** Matches exactly this text, also inside a character class. */
export function literal(text: string): string {
  return text.replace(/[^\w\u0080-\uffff]/g, (sign) => `\\x${sign.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export function anyCase(word: string): string {
  return word.replace(/[a-z]/gi, (letter) => `[${letter.toUpperCase()}${letter.toLowerCase()}]`);
}

const LEAP_YEAR = '(?:[1-9]\\d(?:0[48]|[2468][048]|[13579][26])|2000)';
const MONTH_AND_DAY = anyOf([
  '(?:0[1-9]|1[0-2])-(?:0[1-9]|1\\d|2[0-8])',
  '(?:0[13-9]|1[0-2])-(?:29|30)',
  '(?:0[13578]|1[02])-31',
]);

/** Only days that exist. */
export const ISO_DATE = `(?:(?:[1-9]\\d{3}|0001)-${MONTH_AND_DAY}|${LEAP_YEAR}-02-29)`;
export const ISO_TIME = '(?:[01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d';
