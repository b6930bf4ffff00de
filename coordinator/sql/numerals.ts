export interface Digits {
  readonly sign: '' | '-';
  /** With no zero at its start. */
  readonly whole: string;
  readonly fraction: string;
}

/** The digits of a number as it is written, with its exponent applied. */
export function digitsOf(numeral: string): Digits | undefined {
  const [, sign, whole = '', fraction = '', exponent = '0'] =
    /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i.exec(numeral) ?? [];
  if (whole + fraction === '') return undefined;
  const point = whole.length + Number(exponent);
  const digits = '0'.repeat(Math.max(-point, 0)) + (whole + fraction).padEnd(point, '0');
  const cut = Math.max(point, 0);
  return { sign: sign === '-' ? '-' : '', whole: digits.slice(0, cut).replace(/^0+/, ''), fraction: digits.slice(cut) };
}

/** The number that the kernel reads in a string, with no exponent and no idle zeros. */
export function numeralOf(text: string): string | undefined {
  const digits = digitsOf(text.trim().replaceAll('_', ''));
  return digits && `${digits.sign}${digits.whole || 0}${`.${digits.fraction}`.replace(/\.?0*$/, '')}`;
}

/** How many digits after the point count in a string such as `19.990`. It is 0 for any other string. */
export function placesOf(text: string): number {
  return numeralOf(text)?.split('.')[1]?.length ?? 0;
}
