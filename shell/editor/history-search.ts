import type { Key } from '../terminal/keyboard.ts';
import { printable } from '../terminal/printable.ts';
import type { Colors, Size } from '../terminal/terminal.ts';
import { cut, graphemesOf } from '../terminal/width.ts';
import type { Styles } from './layout.ts';
import type { TextBuffer } from './text-buffer.ts';
import type { Overlay } from './view.ts';

/** Ctrl-R: shows the newest entry that holds what is typed, in any case. */
export class HistorySearch implements Overlay {
  readonly #buffer: TextBuffer;
  readonly #colors: Colors;
  readonly #draft: string;
  /** Newest first, each once. */
  readonly #entries: readonly string[];
  #wanted = '';
  #matches: ReadonlyArray<RegExpExecArray> = [];
  #shown = 0;

  constructor(buffer: TextBuffer, history: readonly string[], colors: Colors) {
    this.#buffer = buffer;
    this.#colors = colors;
    this.#draft = buffer.text;
    this.#entries = [...new Set(history.toReversed())];
  }

  take({ name, text }: Key): 'taken' | 'closed' | 'passed' {
    if (name === 'text' || name === 'paste') this.#search(this.#wanted + text);
    else if (name === 'backspace') this.#search(graphemesOf(this.#wanted).slice(0, -1).join(''));
    else if (name === 'ctrl-r') this.#show(this.#shown + 1);
    else if (name === 'ctrl-s') this.#show(this.#shown - 1);
    else {
      // Enter must not run an entry that only matched the start of what is typed.
      const givesUp = name === 'ctrl-g' || name === 'ctrl-c' || this.#matches.length === 0;
      if (givesUp) this.#buffer.replaceAll(this.#draft);
      return givesUp || name === 'escape' || name === 'tab' ? 'closed' : 'passed';
    }
    return 'taken';
  }

  footer({ columns }: Size): string[] {
    const count = this.#matches.length;
    const state = count > 0 ? `${this.#shown + 1} of ${count}` : this.#wanted ? 'no match' : 'type to search';
    return [cut(`history: ${printable(this.#wanted)}_  (${state})  Ctrl-R older, Enter runs, Esc edits`, columns - 1)];
  }

  mark(styles: Styles): void {
    const match = this.#matches[this.#shown];
    if (match) styles.fill(this.#colors.inverse, match.index, match.index + match[0].length);
  }

  #search(wanted: string): void {
    const pattern = new RegExp(wanted.replace(/[^\w\s]/g, '\\$&').replace(/\s+/g, '\\s+'), 'i');
    this.#wanted = wanted;
    this.#matches = wanted ? this.#entries.map((entry) => pattern.exec(entry)).filter((match) => match !== null) : [];
    this.#show(0);
  }

  #show(index: number): void {
    const match = this.#matches[index];
    if (!match) return;
    this.#shown = index;
    this.#buffer.replaceAll(match.input);
    this.#buffer.cursor = match.index + match[0].length;
  }
}
