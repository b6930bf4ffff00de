import {
  addsUp,
  type Claim,
  isSentence,
  isSureTotalLabel,
  isTotalLabel,
  isWordedAsNote,
  provesTotal,
} from '../text/extra-rows.ts';
import { classOf } from './evidence.ts';
import type { CsvOptions } from './options.ts';
import { type CsvRecord, countFilled } from './records.ts';
import { sampleRows } from './sample.ts';
import type { TableStart } from './table-start.ts';

/** A label such as `Total`, and otherwise nothing but numbers. */
export function looksLikeTotal({ fields }: CsvRecord, options: CsvOptions): boolean {
  const label = fields.findIndex((field) => field !== '');
  if (!isTotalLabel(fields[label] ?? '')) return false;
  const classes = fields.slice(label + 1).map((field) => classOf(field, options));
  return classes.includes('number') && classes.every((found) => found === 'number' || found === 'missing');
}

/** A closing code fence or a count of rows. */
const isClosing = ({ fields }: CsvRecord): boolean =>
  fields.length === 1 && /^(```|\(\d+ rows?( affected)?\))$/.test(fields[0] ?? '');

export const isSureNote = (record: CsvRecord): boolean => isClosing(record) || isWordedAsNote(record.fields[0] ?? '');

/** A closing line, or a remark that stands alone below a gap. */
export function looksLikeNote(record: CsvRecord, width: number, followsGap: boolean): boolean {
  if (isClosing(record)) return true;
  if (!followsGap || width === 1 || countFilled(record) > 1) return false;
  const [text = ''] = record.fields;
  return isWordedAsNote(text) || (record.fields.length === 1 ? /\p{L}[ :]/u.test(text) : isSentence(text));
}

/** False for a file that is longer than its head, whose sums are unknown. */
export function isSureTotal(total: CsvRecord, { head, preamble, dialect }: TableStart, rows: number): boolean {
  if (!head.complete) return false;
  const above = sampleRows(head, preamble.length, dialect, rows);
  const claimIn = (column: number, stray: RegExp): Claim => {
    const amountOf = ({ fields }: CsvRecord): number =>
      Number(fields[column]?.replace(stray, '').replace(',', '.')) || 0;
    return { amount: amountOf(total), terms: above.map(amountOf) };
  };
  const claims = total.fields.flatMap((field, column) => {
    if (!/\d/.test(field)) return [];
    const [withPoint, withComma] = [claimIn(column, /[^\d.-]/g), claimIn(column, /[^\d,-]/g)];
    return withPoint.amount !== 0 && addsUp(withPoint) ? withPoint : withComma.amount === 0 ? withPoint : withComma;
  });
  return provesTotal(claims, total.fields.some(isSureTotalLabel));
}
