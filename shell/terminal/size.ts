import type { WriteStream } from 'node:tty';

export interface Size {
  readonly columns: number;
  readonly rows: number;
}

/** A serial line, or a terminal that a program made, may report no size. */
export function sizeOf({ columns, rows }: WriteStream): Size {
  return { columns: columns || 80, rows: rows || 24 };
}

export function movesCursor(stream: WriteStream): boolean {
  return stream.isTTY === true && process.env.TERM !== 'dumb';
}
