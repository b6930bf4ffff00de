import { printable } from '../terminal/printable.ts';
import { graphemesOf, widthOf } from '../terminal/width.ts';

export type Style = (text: string) => string;

/** A style for each index of the text that has one. */
export type Styles = Array<Style | undefined>;

export interface Cell {
  readonly text: string;
  readonly column: number;
  readonly width: number;
  /** The cell's index in the text. A cell of the prompt has none. */
  readonly index: number | undefined;
  readonly style: Style | undefined;
}

/** One row of the terminal. */
export interface Row {
  readonly cells: Cell[];
  /** The row's line goes on in the next row. */
  wraps: boolean;
}

export interface Place {
  readonly row: number;
  readonly column: number;
}

export interface Prompts {
  readonly first: string;
  readonly further: string;
  readonly style: Style;
}

/** Only so many lines on each side of a position are wanted. Each other line is one blank row. */
export interface Focus {
  readonly position: number;
  readonly lines: number;
}

const TAB = '    ';

export const endOf = ({ cells }: Row): number => (cells.at(-1)?.column ?? 0) + (cells.at(-1)?.width ?? 0);

/** Breaks lines where the terminal will. Each line ends in a blank cell, for the cursor to stand on. */
export function layOut(text: string, styles: Styles, prompts: Prompts, columns: number, focus?: Focus): Row[] {
  const rows: Row[] = [];
  function put(shown: string, index: number | undefined, style: Style | undefined): void {
    const width = widthOf(shown);
    const last = rows.at(-1) as Row;
    last.wraps = endOf(last) + width > columns;
    if (last.wraps) rows.push({ cells: [], wraps: false });
    const row = rows.at(-1) as Row;
    row.cells.push({ text: shown, column: endOf(row), width, index, style });
  }

  let index = 0;
  const focusLine = text.slice(0, focus?.position).split('\n').length - 1;
  for (const [number, line] of text.split('\n').entries()) {
    rows.push({ cells: [], wraps: false });
    if (focus && Math.abs(number - focusLine) > focus.lines) {
      index += line.length + 1;
      continue;
    }
    for (const part of graphemesOf(index === 0 ? prompts.first : prompts.further)) put(part, undefined, prompts.style);
    for (const grapheme of graphemesOf(line)) {
      const shown = grapheme === '\t' ? TAB : printable(grapheme);
      for (const part of shown === grapheme ? [shown] : shown) put(part, index, styles[index]);
      index += grapheme.length;
    }
    put(' ', index++, undefined);
  }
  return rows;
}

export function placeOf(rows: readonly Row[], position: number): Place {
  const isThere = ({ index = -1 }: Cell): boolean => index >= position;
  const row = rows.findIndex(({ cells }) => cells.some(isThere));
  return { row, column: rows[row]?.cells.find(isThere)?.column ?? 0 };
}

/** The index of the text that is nearest to a place, if that row has text. */
export function positionAt(rows: readonly Row[], { row, column }: Place): number | undefined {
  const cells = rows[row]?.cells.filter(({ index }) => index !== undefined) ?? [];
  return (cells.findLast((cell) => cell.column <= column) ?? cells[0])?.index;
}
