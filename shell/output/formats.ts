import { batchToArrays } from '../../coordinator/index.ts';
import type { ShellOptions } from '../options.ts';
import { delimitedFormat } from './delimited.ts';
import { printableLines } from './printable.ts';
import type { OutputFormat } from './printer.ts';

export const planFormat: OutputFormat = () => ({
  add: (batch) => [
    batchToArrays(batch)
      .map(([line]) => `${printableLines(String(line))}\n`)
      .join(''),
  ],
});

/** The formats for people load on demand, as their tables of character widths are slow to load. */
export async function formatFor(options: ShellOptions): Promise<OutputFormat> {
  if (options.delimited) return delimitedFormat(options.output_delimiter ?? '\t', !!options.print_header);
  if (options.vertical) return (await import('./vertical.ts')).verticalFormat;
  const { TablePrinter } = await import('./table.ts');
  return (columns) => new TablePrinter(columns);
}
