import { type CellValue, fromDigits, fromNumber } from './cells.ts';

const CURRENCY = /\p{Sc}/u;
/** No leading zero, plus sign, exponent or plain space: those mark codes and telephone numbers. */
const DIGITS = {
  '.': /^(0|[1-9]\d*|[1-9]\d{0,2}(?:[,'’\u00a0\u202f]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?$/,
  ',': /^(0|[1-9]\d*|[1-9]\d{0,2}(?:[.'’\u00a0\u202f]\d{3})+)(?:,(\d+))?$/,
};

/** Reads text such as `1,200.50`, `$5` or `(7)`. Undefined if it is no number, or if a DOUBLE would round it. */
export function spelledNumber(text: string, decimalSeparator: '.' | ','): CellValue | undefined {
  const bare = text
    .replace(/[０-９．－]/g, (wide) => wide.normalize('NFKC'))
    .replace(/^([-−(]?)\p{Sc}\s?|\s?\p{Sc}(\)?)$/u, '$1$2');
  const [, ...negated] = /^[-−](.+)$|^(.+)-$|^\((.+)\)$/.exec(bare) ?? [];
  const unsigned = negated.find((part) => part !== undefined);
  const [, whole, fraction = ''] = DIGITS[decimalSeparator].exec(unsigned ?? bare) ?? [];
  if (whole === undefined) return undefined;
  const plain = `${unsigned ? '-' : ''}${whole.replace(/\D/g, '')}${`.${fraction}`.replace(/\.?0*$/, '')}`;
  const value = plain.includes('.') ? fromNumber(Number(plain)) : fromDigits(plain);
  // Programs print a double with up to 17 digits, as in 99.98999999999999.
  const isExact = value.text === plain || (fraction.length <= 100 && Number(plain).toFixed(fraction.length) === plain);
  return value.kind !== 'text' && isExact ? value : undefined;
}

/** Whether reading these texts as numbers would lose something: their currencies, or what tells 1.10 from 1.1. */
export function losesMeaningAsNumbers(texts: readonly string[]): boolean {
  const currencies = new Set(texts.flatMap((text) => CURRENCY.exec(text) ?? []));
  if (currencies.size > 1) return true;
  const fractions = texts.flatMap((text) => /^\d{1,2}\.(\d+)$/.exec(text)?.[1] ?? []);
  if (fractions.length < texts.length) return false;
  return new Set(fractions.map(({ length }) => length)).size > 1 && fractions.some((digits) => /.0$/.test(digits));
}
