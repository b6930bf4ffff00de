import type { TextRow } from '../../coordinator/results/csv.ts';
import { inChunks, type TextFormat } from '../../coordinator/results/printer.ts';
import { NULL_TEXT, printable } from '../terminal/printable.ts';
import { padded, widthOf } from '../terminal/width.ts';

const STARS = '*'.repeat(27);

/** One line a value. */
export const verticalFormat: TextFormat = (columns) => {
  const names = columns.map(({ name }) => printable(name));
  const width = Math.max(...names.map(widthOf));
  const labels = names.map((name) => padded(name, width, true));
  let rows = 0;
  const textOf = (row: TextRow): string => {
    const lines = row.map((value, index) => `${labels[index]}: ${printable(value ?? NULL_TEXT)}\n`);
    return `${STARS} ${++rows}. row ${STARS}\n${lines.join('')}`;
  };
  return { add: (batch) => inChunks(batch, textOf) };
};
