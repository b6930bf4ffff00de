import type { TextFile } from './text-file.ts';
import type { TextWindow } from './windows.ts';

/** A run of whole records. Its offsets mean something only in a seekable file. */
export interface Segment {
  readonly start: number;
  /** The number of its first line. */
  readonly line: number;
  end: number;
  rows: number;
  /** Whether the kernel's reader gives the right rows from these bytes as they are. */
  tidy: boolean;
}

/** Learns a file's schema from its records. */
export interface Scanner {
  /** Takes the window's whole records, and sets its `used`. */
  scan(window: TextWindow, segment: Segment): void | Promise<void>;
}

export interface FileScan {
  readonly file: TextFile;
  readonly scanner: Scanner;
  /** The text before the first record. */
  readonly preamble: string;
  readonly pieceBytes: number;
  /** False if a piece could not be read without what comes before it. */
  readonly splittable: boolean;
}

/** Only a huge record makes a window so long, and matching one could overflow the stack. */
export const MAX_MATCHED_LENGTH = 1 << 20;

const ROWS_BEFORE_COMPILING = 100;
const MAX_ROWS_BETWEEN_COMPILING = 4096;
/** So many unknown rows on end mostly show a lasting change, as when ids gain a digit. */
const FIRST_STREAK = 16;

/** An outdated pattern of known rows is only slower, so it is compiled anew less and less often. */
export class CompileSchedule {
  #unknownRows = 0;
  #dueAt = ROWS_BEFORE_COMPILING;
  #streak = -ROWS_BEFORE_COMPILING;
  #dueStreak = FIRST_STREAK;

  /** Called for each row that the pattern has not matched. */
  isDue(): boolean {
    if (++this.#streak >= this.#dueStreak) {
      this.#dueStreak *= 4;
      return true;
    }
    if (++this.#unknownRows < this.#dueAt) return false;
    this.#dueAt += Math.min(9 * this.#dueAt, MAX_ROWS_BETWEEN_COMPILING);
    return true;
  }

  noteMatch(): void {
    this.#streak = 0;
  }
}
