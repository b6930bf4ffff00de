import {
  Columns,
  columnsOf,
  type FinderOptions,
  firstText,
  type GridRow,
  isAllText,
  isTyped,
  isWide,
  type Refuse,
  textsOf,
} from './grid.ts';
import { type Fate, type Suspicion, suspectNote } from './notes.ts';
import type { SkippedRow } from './skipped.ts';
import type { TableStart } from './table-start.ts';
import { Totals } from './totals.ts';
import { isUsualName } from './words.ts';

/** A row, and how many come before it. */
interface Placed<Row = GridRow> {
  readonly row: Row;
  readonly position: number;
}

type BodyOptions = FinderOptions & { readonly withSums: boolean };
type Held<Row> = Placed<Row> & Suspicion & { readonly isApart: boolean };

export interface BodyOutcome {
  readonly skipped: readonly SkippedRow[];
  /** `onData` was given a row that is not data after all, or was not given one that is. */
  readonly isRevised: boolean;
}

const MAX_HELD_ROWS = 20;
const HIDDEN_SUBTOTALS =
  'The table may hold subtotals that look like data. Pass skip_totals => false to read every row, and leave out all totals with WHERE';
const REPEATED_HEADER: Suspicion = { role: 'repeated header', inside: 'skip', atEnd: 'skip' };

/** Tells a table's data from what stands among and below it. It is shown the rows in their order, and holds back few. */
export class TableBody<Row extends GridRow> {
  readonly header: GridRow | undefined;
  readonly columns: Columns;
  readonly totals: Totals;
  readonly #options: BodyOptions;
  readonly #onData: (row: Row) => void;
  readonly #footer: Row[] = [];
  /** The suspects since the last row of data, and the earlier ones that are not data or not yet judged. */
  readonly #held: Held<Row>[] = [];
  readonly #inside: Held<Row>[] = [];
  #count = 0;
  /** The last row, if it is text below a gap. */
  #mayBeHeader: Placed | undefined;
  #secondTable: Placed | undefined;

  constructor(start: TableStart, options: BodyOptions, onData: (row: Row) => void) {
    const { header, body } = start;
    this.header = header;
    this.columns = new Columns(body.filter((row) => !this.#repeatsHeader(row)));
    this.totals = new Totals(this.columns, start, options.withSums);
    this.#options = options;
    this.#onData = onData;
  }

  add(given: Row): void {
    const { footer, skipTotals } = this.#options;
    this.#footer.push(given);
    const row = this.#footer.length > (footer ?? 0) ? this.#footer.shift() : undefined;
    if (!row) return;
    const position = this.#count++;
    if (this.#mayBeHeader && this.#changesClasses(row)) this.#secondTable ??= this.#mayBeHeader;
    if (this.#secondTable) return;
    const above = this.#held.at(-1)?.role === 'note' ? this.#held.at(-1) : undefined;
    const isApart = (row.followsGap && !this.columns.isDoubleSpaced && position > 0) || above?.isApart === true;
    // In one column of text, the name may be a value too.
    const isRepeat = this.#repeatsHeader(row) && (isWide(row) || this.columns.typed.length > 0);
    let suspicion = isRepeat ? REPEATED_HEADER : undefined;
    if (footer !== 0)
      suspicion ??=
        (skipTotals === false ? undefined : this.totals.suspect(row)) ?? suspectNote(row, this, isApart, above);
    const start = !suspicion && footer !== 0 && position > 0 && { row, position };
    this.#mayBeHeader = start && isApart && isAllText(row) ? start : undefined;
    if (start && this.#startsTable(row, isApart)) this.#secondTable = start;
    else if (suspicion) this.#held.push({ ...suspicion, row, position, isApart });
    this.#release(suspicion ? MAX_HELD_ROWS : 0);
    if (!suspicion && !this.#secondTable) this.#take(row);
  }

  /** For rows that are like the rows before them, and are not shown. */
  pass(count: number): void {
    this.#count += count;
    this.#mayBeHeader = undefined;
    this.#release(0);
  }

  /** Undefined if the rows must be shown again, with sums. Only such a pass sees each row, which advice relies on. */
  finish(refuse: Refuse): BodyOutcome | undefined {
    const { footer, skipTotals, withSums } = this.#options;
    const footerFrom = (position: number): string => `footer => ${this.#count - position + (footer ?? 0)}`;
    if (this.#secondTable) {
      if (!withSums) return undefined;
      const { row, position } = this.#secondTable;
      // The suspects above the header end the first table, or are the second's title.
      const ends = [this.#held[0], this.#held.find(({ isApart }) => isApart)].map((held) => held?.position ?? position);
      const advice = `Pass ${[...new Set(ends)].map(footerFrom).join(' or ')} for the first table, skip => ${row.line - 1} for the second, or footer => 0 if it is data`;
      throw refuse(row, 'the header of a second table', advice);
    }
    // The option footer says where the table ends, so no row is then judged as its last.
    if (footer) this.#inside.push(...this.#held.splice(0));
    const suspects = [
      ...this.#inside.map((held) => ({ ...held, fate: this.#settle(held, held.inside) })),
      ...this.#held.map((held) => ({ ...held, fate: this.#settle(held, held.atEnd) })),
    ];
    const left = suspects.filter(({ fate }) => fate !== 'data');
    const closing = left.findLast(({ role, atEnd }) => role === 'total' && atEnd === 'doubt')?.row ?? this.#footer[0];
    const searches = footer !== 0 && skipTotals !== false;
    const end = closing ?? left.findLast(({ role }) => role === 'total')?.row;
    const leftOut = new Set(left.map(({ row }) => row));
    const late = (searches ? this.totals.amongData(this.#count, leftOut, end, closing !== undefined) : [])
      .filter(({ row, hidesSubtotals }) => hidesSubtotals || row !== this.#footer[0])
      .map((found) => ({ ...found, fate: this.#settle(found, found.atEnd) }));
    const judged = [...new Map([...suspects, ...late].map((one) => [one.row.line, one])).values()];
    judged.sort((a, b) => a.row.line - b.row.line);
    const doubts = judged.filter(({ fate }) => fate === 'doubt');
    if (this.totals.needsSums || (doubts[0] && !withSums)) return undefined;
    const hiding = doubts.find(({ hidesSubtotals }) => hidesSubtotals);
    if (hiding) throw refuse(hiding.row, 'a total', HIDDEN_SUBTOTALS);
    if (doubts[0]) {
      const { row, role } = doubts[0];
      const ending = this.#held.find((held) => held.row === row);
      const proven = this.#held.find((held) => held.row.line > row.line && held.atEnd === 'skip');
      // A doubt below a gap may be a note although this row is data.
      const apart = this.#held.find((held) => held.isApart && !ending?.isApart && held.atEnd !== 'data');
      const ends = new Set([apart ?? proven, proven].map((held) => held?.position ?? this.#count));
      const [drop, keep] = ending
        ? [footerFrom(ending.position), [...ends].map(footerFrom).join(' or ')]
        : ['skip_totals => true', 'skip_totals => false'];
      throw refuse(row, `a ${role}`, `Pass ${drop} to drop it, or ${keep} to read it as data`);
    }
    const skipped = judged.filter(({ fate }) => fate === 'skip').map(({ row, role }) => ({ line: row.line, role }));
    for (const { line } of this.#footer) skipped.push({ line, role: 'footer' });
    const isRevised = late.length > 0 || judged.some(({ fate }) => fate === 'data');
    return { skipped, isRevised };
  }

  #settle({ role, form, hidesSubtotals }: Suspicion, fate: Fate): Fate {
    const settled = this.totals.settle(form, fate);
    return settled === 'doubt' && role === 'total' && !hidesSubtotals && this.#options.skipTotals ? 'skip' : settled;
  }

  #take(row: Row): void {
    this.totals.addData(row);
    this.#onData(row);
  }

  #release(keep: number): void {
    while (this.#held.length > keep && !this.#secondTable) {
      const held = this.#held.shift() as Held<Row>;
      if (held.inside === 'data' && held.form === undefined) this.#take(held.row);
      else this.#inside.push(held);
    }
  }

  #repeatsHeader(row: GridRow): boolean {
    const { header } = this;
    if (!header || firstText(row) !== firstText(header)) return false;
    return isAllText(header) && textsOf(row).join('\0') === textsOf(header).join('\0');
  }

  /** Whether a row within the table shows by itself that it is the header of another. */
  #startsTable(row: GridRow, isApart: boolean): boolean {
    const { header, columns } = this;
    const { typed } = columns;
    if (!isWide(row) || (!isApart && /\d|^$/.test(row.text(typed[0] ?? -1)))) return false;
    const sharesName = columnsOf(row).some((at) => row.text(at).toLowerCase() === header?.text(at).toLowerCase());
    if (!isAllText(row)) return isApart && sharesName;
    if (sharesName || textsOf(row).filter(isUsualName).length >= row.filled.length / 2) return true;
    // A sparse row of data may repeat a value from above, as names do not.
    const isUnlike = (other: GridRow): boolean => columnsOf(row).every((at) => other.text(at) !== row.text(at));
    const isNarrower = columns.allAbove(row, (other) => other.filled.length > row.filled.length && isUnlike(other));
    return isApart && typed.some((column) => isNarrower || row.text(column) !== '');
  }

  /** Whether a row has numbers or dates where the table has had only text, which makes the row above it a header. */
  #changesClasses(row: GridRow): boolean {
    const { columns } = this;
    const wasText = (at: number): boolean =>
      columns.classes.get(at) === 'text' && columns.allAbove(row, (other) => !isTyped(other.classOf(at)));
    return columnsOf(row).some((at) => isTyped(row.classOf(at)) && wasText(at));
  }
}
