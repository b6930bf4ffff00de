import type { Column, TextRow } from './api.ts';

const NUMERIC_TYPE = /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\))$/;
/** A spreadsheet would run this, unless it is a plain number. Some take the full-width signs too. */
const FORMULA = /^(?![+-]\d+(\.\d+)?$)\s*[=+\-@＝＋－＠]|^[\t\r]/;

export function isNumeric({ type }: Column): boolean {
  return NUMERIC_TYPE.test(type);
}

/** Empty text is quoted, as NULL is written as nothing. */
function textField(text: string): string {
  const harmless = FORMULA.test(text) ? `'${text}` : text;
  return /^$|[",;\t\r\n]/.test(harmless) ? `"${harmless.replaceAll('"', '""')}"` : harmless;
}

export function csvHeader(columns: readonly Column[]): string {
  return `${columns.map(({ name }) => textField(name)).join(',')}\r\n`;
}

/** CSV that is safe to open in a spreadsheet: text that would be a formula gets an apostrophe before it. */
export function csvLines(columns: readonly Column[], rows: readonly TextRow[]): string {
  const numeric = columns.map(isNumeric);
  const field = (value: string | null, index: number): string =>
    value === null ? '' : numeric[index] ? value : textField(value);
  return rows.map((row) => `${row.map(field).join(',')}\r\n`).join('');
}
