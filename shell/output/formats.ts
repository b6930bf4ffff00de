import type { Column } from '../../coordinator/index.ts';
import type { TextRow } from '../../coordinator/results/csv.ts';
import type { Exporter, ExportTarget, WriteChunk } from '../../coordinator/results/exporter.ts';
import { inChunks, printingExporter, type TextFormat } from '../../coordinator/results/printer.ts';
import { FORMATS, type FormatName } from '../format-names.ts';
import { say } from '../messages.ts';
import type { ShellOptions } from '../options.ts';
import { NULL_TEXT, printableLines } from '../terminal/printable.ts';
import type { FittedTable, TableScreen } from './fitted-table.ts';
import { print, tableScreen } from './standard-output.ts';
import type { TablePrinter } from './table.ts';

/** Set if a table has to fit a terminal. */
type Screen = (() => TableScreen) | undefined;

const planFormat: TextFormat = () => ({
  add: (batch) => inChunks(batch, ([line]) => `${printableLines(String(line))}\n`),
});

async function tableFormat(screen: Screen): Promise<(columns: readonly Column[]) => TablePrinter | FittedTable> {
  if (screen) {
    const { FittedTable } = await import('./fitted-table.ts');
    return (columns) => new FittedTable(columns, screen());
  }
  const { TablePrinter } = await import('./table.ts');
  return (columns) => new TablePrinter(columns);
}

/** Prints a table of the shell's own making. The first column is text, and the others are amounts. */
export async function printOwnTable(
  names: readonly string[],
  rows: readonly TextRow[],
  signal: AbortSignal,
): Promise<void> {
  const screen = process.stdout.isTTY ? () => ({ ...tableScreen(false)(), advice: '', hidesTypes: true }) : undefined;
  const columns = names.map((name, index) => ({ name, type: index === 0 ? 'VARCHAR' : 'BIGINT' }));
  const table = (await tableFormat(screen))(columns);
  await print([...table.addRows(rows), ...table.end()], signal);
}

/** In the formats that programs read, a plan is a result like any other. In the others, its lines are shown bare. */
function withBarePlans(ofRows: Exporter, write: WriteChunk): Exporter {
  let current = ofRows;
  return {
    begin(columns, isPlan): void {
      current = isPlan ? printingExporter(write, planFormat) : ofRows;
      current.begin(columns, isPlan);
    },
    add: (batch) => current.add(batch),
    end: () => current.end(),
  };
}

export async function exporterFor(
  name: FormatName,
  { output_delimiter: delimiter, print_header = false }: ShellOptions,
  { write, signal, screen }: Pick<ExportTarget, 'write' | 'signal'> & { readonly screen: Screen },
): Promise<Exporter> {
  const tell = (notice: string): void => say(`${notice}. -B and COPY write every value as it is`);
  const { open } = FORMATS[name];
  if (open) return open({ write, signal, tell, delimiter });
  if (name === 'markdown') return printingExporter(write, (await import('./markdown.ts')).markdownFormat);
  if (name === 'delimited') {
    const { delimitedExporter } = await import('../../coordinator/results/delimited.ts');
    const style = { delimiter: delimiter ?? '\t', lineEnd: '\n', nullText: NULL_TEXT, isForPeople: false };
    return withBarePlans(delimitedExporter(write, style, print_header, tell), write);
  }
  const format = name === 'vertical' ? (await import('./vertical.ts')).verticalFormat : await tableFormat(screen);
  return withBarePlans(printingExporter(write, format), write);
}
