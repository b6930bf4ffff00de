import {
  columnClasses,
  columnsOf,
  type GridRow,
  isAllText,
  isDoubleSpaced,
  isTyped,
  leadingRows,
  type Role,
  textsOf,
} from './grid.ts';
import type { TableStart } from './table-start.ts';
import {
  isDetailLabel,
  isPageNumber,
  isProseName,
  isRemark,
  isSentence,
  isUsualName,
  isWordedAsNote,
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
}

/** What a table's first rows show of all its data. */
export class TableShape {
  readonly header: GridRow | undefined;
  readonly typed: readonly number[];
  readonly textual: readonly number[];
  readonly firstColumn: number;
  readonly isDoubleSpaced: boolean;
  readonly #sample: readonly GridRow[];

  constructor({ header, body }: TableStart) {
    this.header = header;
    this.#sample = leadingRows(body);
    const classes = [...columnClasses(this.#sample.filter((row) => !this.repeatsHeader(row)))];
    this.typed = classes.flatMap(([column, found]) => (isTyped(found) ? column : []));
    this.textual = classes.flatMap(([column, found]) => (found === 'text' ? column : []));
    this.firstColumn = classes[0]?.[0] ?? 0;
    this.isDoubleSpaced = isDoubleSpaced(body);
  }

  /** Whether this holds for each of the first rows that lie above `row`. */
  isUsual(row: GridRow, test: (other: GridRow) => boolean): boolean {
    return this.#sample.every((other) => other.line >= row.line || test(other));
  }

  repeatsHeader(row: GridRow): boolean {
    const { header } = this;
    const first = header?.filled[0] ?? 0;
    if (!header || row.text(first) !== header.text(first)) return false;
    return isAllText(header) && textsOf(row).join('\0') === textsOf(header).join('\0');
  }
}

export function suspectRepeat(row: GridRow, shape: TableShape): Suspicion | undefined {
  // In one column of text, the name may be a value too.
  const isRepeat = shape.repeatsHeader(row) && (row.filled.length > 1 || shape.typed.length > 0);
  return isRepeat ? { role: 'repeated header', inside: 'skip', atEnd: 'skip' } : undefined;
}

/** `above` is the suspicion of the row above, if that is a note too. */
export function suspectNote(
  row: GridRow,
  shape: TableShape,
  isApart: boolean,
  above: Suspicion | undefined,
): Suspicion | undefined {
  const { filled, fieldCount = 0 } = row;
  if (filled.length > 2) return undefined;
  const [column = 0] = filled;
  const text = row.text(column);
  const note = (inside: Fate, atEnd: Fate): Suspicion => ({ role: 'note', inside, atEnd });
  if (shape.typed.length + shape.textual.length < 2 && (shape.header?.filled.length ?? 0) < 2)
    return /^(```|\(\d+ rows?( affected)?\))$/.test(text) ? note('data', 'skip') : undefined;
  if (filled.length === 2) {
    if (!(isApart && text.endsWith(':')) && namesCount(text) && /^\d+$/.test(row.text(filled[1] as number)))
      return note('data', 'doubt');
    const isDetail = text.endsWith(':') || (isDetailLabel(text) && isWordedAsNote(text));
    return isApart && isDetail && shape.isUsual(row, (other) => !isRemark(other.text(column)))
      ? note('data', 'skip')
      : undefined;
  }
  if (row.classOf(column) !== 'text') return undefined;
  const isShort = fieldCount > 0 && shape.isUsual(row, (other) => (other.fieldCount ?? 0) > fieldCount);
  const isMisplaced = shape.typed.includes(column) && text.includes(' ');
  const standsOut = isApart || isShort || isMisplaced || isPageNumber(text);
  if (column <= shape.firstColumn && isWordedAsNote(text)) {
    const [start = ''] = text.split(' ');
    const isLikeData =
      (/^(note|\*)/i.test(start) && isProseName(shape.header?.text(column) ?? '')) ||
      !shape.isUsual(row, (other) => !other.text(column).startsWith(start));
    return standsOut ? note('skip', 'skip') : note('data', isLikeData && above?.atEnd !== 'skip' ? 'doubt' : 'skip');
  }
  // Further lines go with a note's first.
  if (above && above.atEnd !== 'data') return note('data', above.atEnd);
  const isUnlikeData = shape.isUsual(row, (other) => other.filled.length > 1 || !mayBeSentence(other.text(column)));
  const isOnlySentence = shape.isUsual(row, (other) => !mayBeSentence(other.text(column)));
  if (column <= shape.firstColumn && isSentence(text) && standsOut && isUnlikeData) return note('data', 'skip');
  const mayBeNote =
    isMisplaced ||
    (mayBeSentence(text) && (isSentence(text) || (isApart ? isUnlikeData : isOnlySentence))) ||
    (isApart && isShort && /\p{L}[ :]/u.test(text));
  // Any other lone text below a gap is held too, as it may be the title of a second table.
  return mayBeNote || isApart ? note('data', mayBeNote ? 'doubt' : 'data') : undefined;
}

/** Whether a row within a table shows by itself that it is the header of another. */
export function startsTable(row: GridRow, shape: TableShape, isApart: boolean): boolean {
  const { header, typed } = shape;
  if (row.filled.length < 2 || (!isApart && (typed[0] === undefined || /\d|^$/.test(row.text(typed[0]))))) return false;
  const sharesName = columnsOf(row).some((at) => row.text(at).toLowerCase() === header?.text(at).toLowerCase());
  if (!isAllText(row)) return isApart && sharesName;
  const hasNames = sharesName || textsOf(row).filter(isUsualName).length >= row.filled.length / 2;
  const coversTyped = typed.some((column) => row.text(column) !== '');
  const isNarrower = typed.length > 0 && shape.isUsual(row, ({ filled }) => filled.length > row.filled.length);
  return isApart ? hasNames || coversTyped || isNarrower : hasNames && coversTyped;
}

/** Whether the row below a row of text has numbers or dates where the table has had none, which makes that a header. */
export function changesTypes(row: GridRow, shape: TableShape): boolean {
  return shape.textual.some(
    (at) => isTyped(row.classOf(at)) && shape.isUsual(row, (other) => !isTyped(other.classOf(at))),
  );
}
