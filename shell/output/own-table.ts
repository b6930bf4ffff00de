import { tableFormat } from './formats.ts';
import type { TextRow } from './printer.ts';
import { print, tableScreen } from './standard-output.ts';

/** Prints a table of the shell's own making. The first `labelCount` columns are text, and the rest amounts. */
export async function printOwnTable(
  names: readonly string[],
  labelCount: number,
  rows: readonly TextRow[],
  signal: AbortSignal,
): Promise<void> {
  const screen = process.stdout.isTTY ? () => ({ ...tableScreen(false)(), advice: '', hidesTypes: true }) : undefined;
  const columns = names.map((name, index) => ({ name, type: index < labelCount ? 'VARCHAR' : 'BIGINT' }));
  const table = (await tableFormat(screen))(columns);
  await print([...table.addRows(rows), ...table.end()], signal);
}
