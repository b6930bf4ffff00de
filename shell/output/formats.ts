import type { Column, Exporter, WriteChunk } from '../../coordinator/index.ts';
import { type BinaryFormat, binaryExporter } from '../../coordinator/index.ts';
import type { ShellOptions } from '../options.ts';
import { delimitedFormat } from './delimited.ts';
import type { FittedTable, TableScreen } from './fitted-table.ts';
import { FORMATS, type FormatName } from './format-names.ts';
import { printableLines } from './printable.ts';
import { type Chunk, inChunks, type OutputFormat, type Printer, textRowsOf } from './printer.ts';
import type { TablePrinter } from './table.ts';

/** In the formats that programs read, a plan is a result like any other. */
const SHOWS_PLANS_AS_LINES: readonly FormatName[] = ['table', 'vertical', 'delimited'];

const planFormat: OutputFormat = () => ({
  add: (batch) => inChunks(textRowsOf(batch), ([line]) => `${printableLines(String(line))}\n`),
});

export interface ExportTarget {
  readonly write: WriteChunk;
  readonly signal: AbortSignal;
  /** Set if a table has to fit it. */
  readonly screen?: (() => TableScreen) | undefined;
}

export async function tableFormat(
  screen: ExportTarget['screen'],
): Promise<(columns: readonly Column[]) => TablePrinter | FittedTable> {
  if (screen) {
    const { FittedTable } = await import('./fitted-table.ts');
    return (columns) => new FittedTable(columns, screen());
  }
  const { TablePrinter } = await import('./table.ts');
  return (columns) => new TablePrinter(columns);
}

async function textFormat(name: FormatName, options: ShellOptions, { screen }: ExportTarget): Promise<OutputFormat> {
  switch (name) {
    case 'delimited':
      return delimitedFormat(options.output_delimiter ?? '\t', !!options.print_header);
    case 'csv':
    case 'tsv':
      return delimitedFormat(options.output_delimiter ?? (name === 'csv' ? ',' : '\t'), true, '');
    case 'json':
      return (await import('./json.ts')).jsonFormat;
    case 'jsonl':
      return (await import('./json.ts')).jsonLinesFormat;
    case 'markdown':
      return (await import('./markdown.ts')).markdownFormat;
    case 'vertical':
      return (await import('./vertical.ts')).verticalFormat;
    default:
      return tableFormat(screen);
  }
}

export async function exporterFor(name: FormatName, options: ShellOptions, target: ExportTarget): Promise<Exporter> {
  if (FORMATS[name].isBinary) return binaryExporter(name as BinaryFormat, target.write, target.signal);
  const format = await textFormat(name, options, target);
  const writeAll = async (chunks: Iterable<Chunk> = []): Promise<void> => {
    for (const chunk of chunks) if (chunk.length > 0) await target.write(chunk);
  };
  let printer: Printer | undefined;
  return {
    begin(columns, isPlan): void {
      printer = (isPlan && SHOWS_PLANS_AS_LINES.includes(name) ? planFormat : format)(columns);
    },
    add: (batch) => writeAll(printer?.add(batch)),
    end: () => writeAll(printer?.end?.()),
  };
}
