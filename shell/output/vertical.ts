import { cellsOf, padded, widthOf } from './cells.ts';
import { printable } from './printable.ts';
import type { OutputFormat } from './printer.ts';

const STARS = '*'.repeat(27);
const CHUNK_LENGTH = 64 * 1024;

/** One line a value. */
export const verticalFormat: OutputFormat = (columns) => {
  const names = columns.map(({ name }) => printable(name));
  const width = Math.max(...names.map(widthOf));
  const labels = names.map((name) => padded(name, width, true));
  let rows = 0;
  return {
    *add(batch): Iterable<string> {
      let text = '';
      for (const row of cellsOf(batch)) {
        text += `${STARS} ${++rows}. row ${STARS}\n${row.map((cell, index) => `${labels[index]}: ${cell}\n`).join('')}`;
        if (text.length < CHUNK_LENGTH) continue;
        yield text;
        text = '';
      }
      yield text;
    },
  };
};
