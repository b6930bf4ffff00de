// Printing a double to compare it with a number's text takes some 300 ns. Arithmetic tells the same in a tenth of that.

const [POINT, ZERO] = [46, 48];
/** Those that a double holds exactly. */
const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));
/** With a shorter fraction, a number counts as a double only in its shortest digits. */
const MIN_SCALE = 10;

export const isInNumber = (code: number): boolean => (code >= ZERO && code <= ZERO + 9) || code === POINT;

/** The upper 26 bits, whose products are exact. */
function upperHalf(value: number): number {
  const scaled = (2 ** 27 + 1) * value;
  return scaled - (scaled - value);
}

/** What rounding has taken from the product, by Dekker's method. */
function productError(a: number, b: number): number {
  const aHigh = upperHalf(a);
  const bHigh = upperHalf(b);
  return aHigh * bHigh - a * b + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
}

/** Whether digits with a point surely are those of a double, rounded to their length. It may deny some that are. */
export function isRoundedDouble(text: string, start: number, end: number): boolean {
  // The digits make the integer 1000 * high + low, which one double may not hold.
  let high = 0;
  let low = 0;
  let scale = 0;
  for (let at = start; at < end; at++) {
    const code = text.charCodeAt(at);
    if (code === POINT) scale = scale === 0 ? end - at - 1 : Infinity;
    else if (at < end - 3) high = 10 * high + (code - ZERO);
    else low = 10 * low + (code - ZERO);
  }
  if (scale < MIN_SCALE || scale >= POWERS_OF_TEN.length || high >= 1e14 || low % 10 === 0) return false;
  const power = POWERS_OF_TEN[scale] as number;
  const rounded = 1000 * high;
  const rest = productError(1000, high) + low;
  const guess = (rounded + rest) / power;
  const miss = rounded - guess * power - productError(guess, power) + rest;
  const nearest = guess + miss / power;
  return Math.abs(miss - (nearest - guess) * power) < 0.499;
}
