import type { WriteStream } from 'node:tty';
import picocolors from 'picocolors';

export type Colors = ReturnType<typeof picocolors.createColors>;

/** Node's own test knows `NO_COLOR` and `TERM=dumb`. A pipe or a file never gets colours. */
export function colorsFor(stream: WriteStream): Colors {
  return picocolors.createColors(stream.isTTY === true && stream.hasColors());
}
