import type { Column, Exporter, WriteChunk } from '../../coordinator/index.ts';
import { type BinaryFormat, binaryExporter, delimitedExporter } from '../../coordinator/index.ts';
import { FORMATS, type FormatName } from '../format-names.ts';
import { say } from '../messages.ts';
import type { ShellOptions } from '../options.ts';
import { printableLines } from '../terminal/printable.ts';
import type { FittedTable, TableScreen } from './fitted-table.ts';
import { type Chunk, inChunks, NULL_TEXT, type OutputFormat, type Printer, textRowsOf } from './printer.ts';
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

async function textFormat(name: FormatName, { screen }: ExportTarget): Promise<OutputFormat> {
  switch (name) {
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

function printingExporter(format: OutputFormat, write: WriteChunk): Exporter {
  const writeAll = async (chunks: Iterable<Chunk> = []): Promise<void> => {
    for (const chunk of chunks) if (chunk.length > 0) await write(chunk);
  };
  let printer: Printer | undefined;
  return {
    begin(columns): void {
      printer = format(columns);
    },
    add: (batch) => writeAll(printer?.add(batch)),
    end: () => writeAll(printer?.end?.()),
  };
}

async function textExporter(name: FormatName, options: ShellOptions, target: ExportTarget): Promise<Exporter> {
  if (!['delimited', 'csv', 'tsv'].includes(name))
    return printingExporter(await textFormat(name, target), target.write);
  const isForPeople = name !== 'delimited';
  const delimiter = options.output_delimiter ?? (name === 'csv' ? ',' : '\t');
  const style = { delimiter, lineEnd: '\n', nullText: isForPeople ? '' : NULL_TEXT, isForPeople };
  const tell = (notice: string): void => say(`${notice}. -B and COPY write every value as it is`);
  return delimitedExporter(target.write, style, isForPeople || !!options.print_header, tell);
}

export async function exporterFor(name: FormatName, options: ShellOptions, target: ExportTarget): Promise<Exporter> {
  if (FORMATS[name].isBinary) return binaryExporter(name as BinaryFormat, target.write, target.signal);
  const ofRows = await textExporter(name, options, target);
  const ofPlans = SHOWS_PLANS_AS_LINES.includes(name) ? printingExporter(planFormat, target.write) : ofRows;
  let current = ofRows;
  return {
    begin(columns, isPlan): void {
      current = isPlan ? ofPlans : ofRows;
      current.begin(columns, isPlan);
    },
    add: (batch) => current.add(batch),
    end: () => current.end(),
  };
}
