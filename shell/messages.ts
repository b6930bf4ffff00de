import { getSystemErrorMap } from 'node:util';
import { messageOf } from '../base/errors.ts';
import { printableLines } from './terminal/printable.ts';
import { clearStatus } from './terminal/status-line.ts';
import { colorsFor } from './terminal/terminal.ts';

const colors = colorsFor(process.stderr);

function writeLine(line: string): void {
  clearStatus();
  process.stderr.write(`${line}\n`);
}

/** Everything but results goes to standard error. Messages quote data, so they are made harmless too. */
export function say(message: string): void {
  writeLine(printableLines(message));
}

/** For what a reader may pass over, such as a timing. */
export function remark(message: string): void {
  writeLine(colors.dim(printableLines(message)));
}

export function reportError(error: unknown): void {
  writeLine(`${colors.red('ERROR:')} ${printableLines(messageOf(error))}`);
}

/** A system call's failure in words, such as `no such file or directory`. */
export function causeOf(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}
