import { classOf } from './evidence.ts';
import type { CsvOptions } from './options.ts';
import { type CsvRecord, countFilled } from './records.ts';
import { sampleRows } from './sample.ts';
import type { TableStart } from './table-start.ts';

const TOTAL = /^ *((grand |sub)?totals?|sum|summe|gesamt(summe)?|totale|totaal|合計|合计|итого) *:? *$/i;

/** A label such as `Total`, and otherwise nothing but numbers. */
export function looksLikeTotal({ fields }: CsvRecord, options: CsvOptions): boolean {
  const label = fields.findIndex((field) => field !== '');
  if (!TOTAL.test(fields[label] ?? '')) return false;
  const classes = fields.slice(label + 1).map((field) => classOf(field, options));
  return classes.includes('number') && classes.every((found) => found === 'number' || found === 'missing');
}

/** A closing code fence, a count of rows, or a remark that stands alone below a gap. */
export function looksLikeNote(record: CsvRecord, width: number, followsGap: boolean): boolean {
  const [text = ''] = record.fields;
  if (record.fields.length === 1 && /^(```|\(\d+ rows?( affected)?\))$/.test(text)) return true;
  if (!followsGap || width === 1 || countFilled(record) > 1) return false;
  // A row that has all its fields may be data, unless it reads like a remark.
  return record.fields.length === 1 ? /\p{L}[ :]/u.test(text) : /\p{L}: |^[*#©]|(\S+ ){4}/u.test(text);
}

/** Whether a number in the record is the sum of its column. Unknown for a file that is longer than its head. */
export function addsUp(total: CsvRecord, { head, preamble, dialect }: TableStart, rows: number): boolean | undefined {
  if (!head.complete) return undefined;
  const above = sampleRows(head, preamble.length, dialect, rows);
  const amount = (text: string, stray: RegExp): number => Number(text.replace(stray, '').replace(',', '.')) || 0;
  return total.fields.some((field, column) =>
    [/[^\d.-]/g, /[^\d,-]/g].some((stray) => {
      const sum = above.reduce((sum, { fields }) => sum + amount(fields[column] ?? '', stray), 0);
      return sum !== 0 && Math.abs(sum - amount(field, stray)) <= 0.005 + 1e-12 * Math.abs(sum);
    }),
  );
}
