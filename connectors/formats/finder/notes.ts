import { type Columns, type GridRow, isWide } from './grid.ts';
import type { Role } from './skipped.ts';
import {
  isPageNumber,
  isProseName,
  isSentence,
  isWordedAsNote,
  mayBeDetail,
  mayBeSentence,
  namesCount,
} from './words.ts';

export type Fate = 'data' | 'skip' | 'doubt';

/** A row that may not be data. Its fate depends on whether data follows it. */
export interface Suspicion {
  readonly role: Role;
  readonly inside: Fate;
  readonly atEnd: Fate;
  /** For a total that adds up: it is skipped if the rows of this form together rule out chance. */
  readonly form?: string | undefined;
  /** For a total: the table has subtotals that no option would skip. */
  readonly hidesSubtotals?: boolean;
}

const note = (inside: Fate, atEnd: Fate): Suspicion => ({ role: 'note', inside, atEnd });
const countWords = (text: string): number => text.split(' ').length;

/** Whether the values of a column of text may be worded as this note is, as remarks may start with `Note:`. */
function mayBeValue(row: GridRow, column: number, columns: Columns, name: string): boolean {
  const text = row.text(column);
  const [start = ''] = text.split(' ');
  if (columns.typed.includes(column)) return false;
  if (!columns.allAbove(row, (other) => !isWide(other) || !other.text(column).startsWith(start))) return true;
  const isLongest = columns.allAbove(row, (other) => countWords(other.text(column)) + 1 < countWords(text));
  return isProseName(name) ? /^(note|\*)/i.test(start) : /^note/i.test(start) && !isLongest;
}

/** A note is proven by its wording and its place together. `above` is the suspicion of a note in the row above. */
export function suspectNote(
  row: GridRow,
  { header, columns }: { readonly header: GridRow | undefined; readonly columns: Columns },
  isApart: boolean,
  above: Suspicion | undefined,
): Suspicion | undefined {
  const { filled, fieldCount = 0 } = row;
  if (filled.length > 2) return undefined;
  const [column = 0, second] = filled;
  const text = row.text(column);
  if (columns.classes.size < 2 && !(header && isWide(header)))
    return /^(```|\(\d+ rows?( affected)?\))$/.test(text) ? note('data', 'skip') : undefined;
  if (second !== undefined) {
    const isLabel = text.endsWith(':') || (mayBeDetail(text) && isWordedAsNote(text));
    if (isApart && isLabel && columns.allAbove(row, (other) => !other.text(column).endsWith(':')))
      return note('data', 'skip');
    return namesCount(text) && /^\d+$/.test(row.text(second)) ? note('data', 'doubt') : undefined;
  }
  if (row.classOf(column) !== 'text') return undefined;
  if (isPageNumber(text)) return note('skip', 'skip');

  const isShort = fieldCount > 0 && columns.allAbove(row, (other) => (other.fieldCount ?? 0) > fieldCount);
  const isMisplaced = columns.typed.includes(column) && text.includes(' ');
  const standsOut = isApart || isShort || isMisplaced;
  if (column <= columns.first && isWordedAsNote(text)) {
    const isSure = isShort || !mayBeValue(row, column, columns, header?.text(column) ?? '');
    const endsTable = standsOut || isSure || above?.atEnd === 'skip';
    return note(standsOut && isSure ? 'skip' : 'data', endsTable ? 'skip' : 'doubt');
  }
  const startsSmall = !standsOut && /^\p{Ll}/u.test(text) && !isSentence(text);
  // Further lines go with a note's first.
  if (above?.atEnd === 'skip' || (above?.atEnd === 'doubt' && !startsSmall)) return note('data', above.atEnd);
  const isPlain = (other: GridRow): boolean => (isApart && isWide(other)) || !mayBeSentence(other.text(column));
  const isUnlikeData = columns.allAbove(row, isPlain);
  if (column <= columns.first && isSentence(text) && standsOut && isUnlikeData) return note('data', 'skip');
  const isProse = isSentence(text) || (mayBeSentence(text) && isUnlikeData && !startsSmall);
  if (isProse || isMisplaced || (isApart && isShort && /\p{L}[ :]/u.test(text))) return note('data', 'doubt');
  // Any other lone text below a gap is held too, as it may be the title of a second table.
  return isApart ? note('data', 'data') : undefined;
}
