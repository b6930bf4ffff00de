import { type Doubt, type FinderOptions, type GridRow, isAllText, type SkippedRow } from './grid.ts';
import {
  changesTypes,
  type Fate,
  type Suspicion,
  startsTable,
  suspectNote,
  suspectRepeat,
  TableShape,
} from './suspects.ts';
import type { TableStart } from './table-start.ts';
import { Totals } from './totals.ts';

/** A row, and how many come before it. */
interface Placed<Row = GridRow> {
  readonly row: Row;
  readonly position: number;
}

interface Judged extends Pick<Suspicion, 'role' | 'form'> {
  readonly row: GridRow;
  readonly fate: Fate;
  /** Set if no data follows it. */
  readonly position?: number;
}

export interface BodyOutcome {
  readonly skipped: readonly SkippedRow[];
  readonly doubt?: Doubt;
  /** It must run again with sums, and the rest says nothing. */
  readonly needsSums: boolean;
  /** `onData` was given a row that is not data after all, or was not given one that is. */
  readonly isRevised: boolean;
}

const MAX_HELD_ROWS = 20;

/** Tells a table's data from what stands among and below it. It is shown the rows in their order, and holds back few. */
export class TableBody<Row extends GridRow> {
  readonly #shape: TableShape;
  readonly #totals: Totals;
  readonly #options: FinderOptions;
  readonly #onData: (row: Row) => void;
  readonly #footer: Row[] = [];
  readonly #held: Array<Placed<Row> & Suspicion & { readonly isApart: boolean }> = [];
  readonly #judged: Judged[] = [];
  #count = 0;
  /** The last row, if it is text below a gap. */
  #mayBeHeader: Placed | undefined;
  #secondTable: Placed | undefined;

  constructor(start: TableStart, options: FinderOptions, withSums: boolean, onData: (row: Row) => void) {
    this.#shape = new TableShape(start);
    this.#totals = new Totals(this.#shape, withSums);
    this.#options = options;
    this.#onData = onData;
  }

  get needsSums(): boolean {
    return this.#totals.needsSums;
  }

  add(given: Row): void {
    const { footer, skipTotals } = this.#options;
    if (footer) this.#footer.push(given);
    const row = footer ? (this.#footer.length > footer ? this.#footer.shift() : undefined) : given;
    if (!row) return;
    const [position, shape] = [this.#count++, this.#shape];
    if (this.#mayBeHeader && changesTypes(row, shape)) this.#secondTable ??= this.#mayBeHeader;
    if (this.#secondTable) return;
    const above = this.#held.at(-1)?.role === 'note' ? this.#held.at(-1) : undefined;
    const isApart = (row.followsGap && !shape.isDoubleSpaced && position > 0) || above?.isApart === true;
    const searches = footer !== 0;
    const suspicion =
      suspectRepeat(row, shape) ??
      (searches && skipTotals !== false ? this.#totals.suspect(row) : undefined) ??
      (searches ? suspectNote(row, shape, isApart, above) : undefined);
    // What is held ends the first table, or is the second's title.
    const start = !suspicion && searches && position > 0 ? (this.#held[0]?.position ?? position) : undefined;
    this.#mayBeHeader = start !== undefined && isApart && isAllText(row) ? { row, position: start } : undefined;
    if (start !== undefined && startsTable(row, shape, isApart)) this.#secondTable = { row, position: start };
    else if (
      suspicion &&
      (suspicion.role === 'note' || suspicion.form || suspicion.inside !== 'data' || suspicion.atEnd !== 'data')
    ) {
      this.#held.push({ ...suspicion, row, position, isApart });
      this.#release(MAX_HELD_ROWS);
    } else {
      this.#release(0);
      this.#take(row);
    }
  }

  /** For rows that are like those before them, and are not shown. */
  pass(count: number): void {
    this.#count += count;
    this.#mayBeHeader = undefined;
    if (!this.#secondTable) this.#release(0);
  }

  finish(): BodyOutcome {
    const { footer, skipTotals } = this.#options;
    const footerFrom = (position: number): string => `footer => ${this.#count - position + (footer ?? 0)}`;
    const refuse = (doubt: Doubt): BodyOutcome => ({ skipped: [], doubt, needsSums: this.needsSums, isRevised: false });
    if (this.#secondTable) {
      const { row, position } = this.#secondTable;
      const advice = `Pass ${footerFrom(position)} for the first table, skip => ${row.line - 1} for the second, or footer => 0 if it is data`;
      return refuse({ row, what: 'the header of a second table', advice });
    }
    // The option footer says where the table ends, so no row is then judged as its last.
    const ending = this.#held.map(
      ({ position, ...held }): Judged =>
        footer ? { ...held, fate: held.inside } : { ...held, fate: held.atEnd, position },
    );
    const late = footer === 0 || skipTotals === false ? [] : this.#totals.amongData();
    const skipped = new Map(this.#footer.map(({ line }): [number, SkippedRow] => [line, { line, role: 'footer' }]));
    let isRevised = late.length > 0;
    for (const { row, role, form, position, ...judged } of [
      ...this.#judged,
      ...ending,
      ...late.map((one): Judged => ({ ...one, role: 'total' })),
    ]) {
      const fate =
        this.#totals.isProven(form) || (judged.fate === 'doubt' && role === 'total' && skipTotals)
          ? 'skip'
          : judged.fate;
      if (fate === 'skip') skipped.set(row.line, { line: row.line, role });
      isRevised ||= fate === 'data';
      if (fate !== 'doubt') continue;
      const drop = position === undefined ? 'skip_totals => true' : footerFrom(position);
      const keep = footer || (role === 'total' && position === undefined) ? 'skip_totals => false' : 'footer => 0';
      return refuse({ row, what: `a ${role}`, advice: `Pass ${drop} to drop it, or ${keep} to read it as data` });
    }
    return { skipped: [...skipped.values()].sort((a, b) => a.line - b.line), needsSums: this.needsSums, isRevised };
  }

  #take(row: Row): void {
    this.#totals.addData(row);
    this.#onData(row);
  }

  #release(keep: number): void {
    while (this.#held.length > keep) {
      const { row, role, form, inside } = this.#held.shift() as Placed<Row> & Suspicion;
      if (inside === 'data' && form === undefined) this.#take(row);
      else this.#judged.push({ row, role, form, fate: inside });
    }
  }
}
