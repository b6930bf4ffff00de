import { MAX_PRECISION } from '../../../base/index.ts';

/** A number's digits around the point. `whole` has no leading zeros, and `fraction` keeps the trailing ones. */
export interface Digits {
  readonly sign: string;
  readonly whole: string;
  readonly fraction: string;
}

/** Reads plain or scientific notation. NaN and the infinities have no digits. */
export function digitsOf(text: string): Digits | undefined {
  const match = /^(-?)(\d+)(?:\.(\d*))?(?:e([+-]?\d{1,4}))?$/i.exec(text);
  if (!match) return undefined;
  const [, sign = '', before = '', after = '', exponent = '0'] = match;
  const point = before.length + Number(exponent);
  const digits = '0'.repeat(Math.max(-point, 0)) + (before + after).padEnd(point, '0');
  const cut = Math.max(point, 0);
  return { sign, whole: digits.slice(0, cut).replace(/^0+/, ''), fraction: digits.slice(cut) };
}

export const withoutTrailingZeros = (digits: string): string => digits.replace(/0+$/, '');

/** The number as the kernel reads it into `DECIMAL(38,scale)`, or undefined if that would change it. */
export function decimalText(text: string, scale: number): string | undefined {
  const digits = digitsOf(text);
  if (!digits || digits.whole.length + scale > MAX_PRECISION) return undefined;
  const fraction = withoutTrailingZeros(digits.fraction);
  if (fraction.length > scale) return undefined;
  return `${digits.sign}${digits.whole || '0'}${fraction && '.'}${fraction}`;
}
