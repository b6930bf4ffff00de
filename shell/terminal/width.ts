import { createRequire } from 'node:module';
import type StringWidth from 'string-width';

const PLAIN = /^[ -~]*$/;
// The character tables of these two take a third of a short run to load, and plain text needs neither.
let stringWidth: typeof StringWidth | undefined;
let segmenter: Intl.Segmenter | undefined;
/** The segmenter's time grows with the square of a text's length. */
const WINDOW = 512;

export const ELLIPSIS = '…';

/** In a terminal's columns. */
export function widthOf(text: string): number {
  if (PLAIN.test(text)) return text.length;
  stringWidth ??= createRequire(import.meta.url)('string-width').default as typeof StringWidth;
  return stringWidth(text);
}

/** The characters as a reader counts them: a letter with its accents is one, and so is a flag. */
export function graphemesOf(text: string): string[] {
  if (PLAIN.test(text)) return text.split('');
  segmenter ??= new Intl.Segmenter();
  const graphemes: string[] = [];
  for (let start = 0; start < text.length; ) {
    const found = Array.from(segmenter.segment(text.slice(start, start + WINDOW)), ({ segment }) => segment);
    // The window may end in half a character, which belongs to the one before it.
    for (const grapheme of start + WINDOW < text.length && found.length > 2 ? found.slice(0, -2) : found) {
      graphemes.push(grapheme);
      start += grapheme.length;
    }
  }
  return graphemes;
}

export function padded(text: string, width: number, alignsRight = false): string {
  const padding = ' '.repeat(Math.max(0, width - widthOf(text)));
  return alignsRight ? padding + text : text + padding;
}

/** As much of the text's start as fits. */
export function startOf(text: string, width: number): string {
  let [start, used] = ['', 0];
  // No writing needs more code units than this for a column.
  for (const grapheme of graphemesOf(text.slice(0, 16 * (width + 1)))) {
    used += widthOf(grapheme);
    if (used > width) break;
    start += grapheme;
  }
  return start;
}

/** The text, or its start and an ellipsis. */
export function cut(text: string, width: number): string {
  return widthOf(text) <= width ? text : startOf(text, width - 1) + ELLIPSIS;
}

/** Breaks after a space where that wastes less than half a line. `width` is at least 2. */
export function* wrapped(text: string, width: number): Generator<string> {
  let rest = text;
  do {
    const most = startOf(rest, width) || rest.charAt(0);
    const afterSpace = most.lastIndexOf(' ') + 1;
    const line = most.length < rest.length && afterSpace > most.length / 2 ? most.slice(0, afterSpace) : most;
    yield line;
    rest = rest.slice(line.length);
  } while (rest);
}
