const SHORT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 4 });

export const shortNumber = (value: number): string => SHORT.format(value);

export function duration(milliseconds: number): string {
  if (milliseconds < 999.5) return `${Number(milliseconds.toFixed(milliseconds < 10 ? 1 : 0))} ms`;
  if (milliseconds < 59_500) return `${Number((milliseconds / 1000).toPrecision(3))} s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export const percent = (part: number, whole: number): string =>
  `${whole > 0 ? Math.min(100, (100 * part) / whole) : 0}%`;

export const shortened = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, Math.max(1, length - 1))}…` : text;

/** Of a long path, the end tells most. */
export const shortPath = (path: string): string => path.replace(/^.{12,}?(?=\/[^/]+\/?$)/, '…');

export const TINTS = 8;

/** The class that sets `--tint` to one of the palette's colours. */
export const tint = (index: number): string => `tint-${index % TINTS}`;

/** About `wanted` round values that cover a range. */
export function ticksOf(low: number, high: number, wanted: number): number[] {
  const rough = (high - low || Math.abs(high) || 1) / wanted;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => unit * factor >= rough) ?? 10);
  const first = Math.floor(low / step);
  const length = Math.max(1, Math.ceil(high / step) - first) + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(15)));
}
