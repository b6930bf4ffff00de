import type { Key } from '../terminal/keyboard.ts';
import type { Size } from '../terminal/terminal.ts';
import type { Styles } from './layout.ts';

/** Something below the text that sees the keys first, for as long as it is open. */
export interface Overlay {
  /** After `passed` the overlay is closed too, and the key does what it always does. */
  take(key: Key): 'taken' | 'closed' | 'passed';
  /** No line is as wide as the terminal. */
  footer(size: Size): string[];
  /** Changes how the text above is shown. */
  mark?(styles: Styles): void;
}
