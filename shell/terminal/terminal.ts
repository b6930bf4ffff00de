import type { WriteStream } from 'node:tty';
import picocolors from 'picocolors';

export type Colors = ReturnType<typeof picocolors.createColors>;

/** Node's own test knows `NO_COLOR` and `TERM=dumb`. A pipe or a file never gets colours. */
export function colorsFor(stream: WriteStream): Colors {
  return picocolors.createColors(stream.isTTY === true && stream.hasColors());
}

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
