import { isNumeric, type TextRow } from '../../coordinator/results/csv.ts';
import { inChunks, type TextFormat } from '../../coordinator/results/printer.ts';
import { NULL_TEXT, printable } from '../terminal/printable.ts';

// An underscore between letters or digits starts no emphasis, and column names are full of those.
const MARKUP = /[\\`*[\]<>|~&$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;

/** A value stays text: it can end no cell, and start no markup. */
function cellOf(value: string | null): string {
  const lines = (value ?? NULL_TEXT).split(/\r?\n/);
  return lines.map((line) => printable(line).replace(MARKUP, '\\$&')).join('<br>');
}

const lineOf = (row: TextRow): string => `| ${row.map(cellOf).join(' | ')} |\n`;

/** A table as GitHub reads it. The blank line after it keeps it apart from the next. */
export const markdownFormat: TextFormat = (columns) => {
  const rule = columns.map((column) => (isNumeric(column) ? '--:' : '---'));
  let header = lineOf(columns.map(({ name }) => name)) + lineOf(rule);
  return {
    *add(batch): Iterable<string> {
      yield header;
      header = '';
      yield* inChunks(batch, lineOf);
    },
    end: () => ['\n'],
  };
};
