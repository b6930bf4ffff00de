import { getSystemErrorMap } from 'node:util';
import { printableLines } from './output/printable.ts';

/** Everything but results goes to standard error. Messages quote data, so they are made harmless too. */
export function say(message: string): void {
  process.stderr.write(`${printableLines(message)}\n`);
}

export function reportError(error: unknown): void {
  say(`ERROR: ${error instanceof Error ? error.message : error}`);
}

/** A system call's failure in words, such as `no such file or directory`. */
export function causeOf(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}
