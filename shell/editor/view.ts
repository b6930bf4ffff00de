import type { WriteStream } from 'node:tty';
import type { Key } from '../terminal/keyboard.ts';
import { type Colors, colorsFor, type Size } from '../terminal/terminal.ts';
import { cut } from '../terminal/width.ts';
import { layOut, type Prompts, placeOf, type Row, type Styles } from './layout.ts';
import { Screen } from './screen.ts';
import type { TextBuffer } from './text-buffer.ts';

/** Something below the text that sees the keys first, for as long as it is open. */
export interface Overlay {
  /** After `passed` the overlay is closed too, and the key does what it always does. */
  take(key: Key): 'taken' | 'closed' | 'passed';
  /** No line is as wide as the terminal. */
  footer(size: Size): string[];
  /** Changes how the text above is shown. */
  mark?(styles: Styles): void;
}

export interface Looks {
  prompts(colors: Colors): Prompts;
  /** Without a cursor, the text is being left. */
  highlight(text: string, cursor: number | undefined, colors: Colors): Styles;
}

/** Shows the text that is being edited, with its prompts and colours. */
export class View {
  readonly colors: Colors;
  readonly screen: Screen;
  readonly #looks: Looks;

  constructor(output: WriteStream, looks: Looks) {
    this.colors = colorsFor(output);
    this.screen = new Screen(output);
    this.#looks = looks;
  }

  /** Exact as far from the cursor as the screen reaches. */
  rowsOf({ text, cursor }: TextBuffer, styles: Styles = []): Row[] {
    const { columns, rows } = this.screen.size;
    return layOut(text, styles, this.#looks.prompts(this.colors), columns, { position: cursor, lines: rows });
  }

  draw(buffer: TextBuffer, overlay: Overlay | undefined, hint?: string): void {
    const { size } = this.screen;
    const styles = this.#looks.highlight(buffer.text, buffer.cursor, this.colors);
    overlay?.mark?.(styles);
    const rows = this.rowsOf(buffer, styles);
    const footer = overlay?.footer(size) ?? (hint ? [this.colors.dim(cut(hint, size.columns - 1))] : []);
    this.screen.draw(rows, placeOf(rows, buffer.cursor), footer.slice(0, size.rows - 1));
  }

  leave({ text }: TextBuffer, ending?: string): void {
    const styles = this.#looks.highlight(text, undefined, this.colors);
    this.screen.leave(layOut(text, styles, this.#looks.prompts(this.colors), this.screen.size.columns), ending);
  }
}
