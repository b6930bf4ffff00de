import type { ErrorCode } from '../../../base/errors.ts';
import type { SkippedRow } from '../finder/skipped.ts';
import type { Evidence } from '../spellings/evidence.ts';
import type { Kind } from './column-type.ts';
import type { ExcelOptions } from './options.ts';

export const BATCH_ROWS = 32_768;

/** The buffers of an Arrow Utf8 array. Values are spelled so that the kernel casts them to any type that holds them. */
export interface TextChunk {
  readonly valueOffsets: Int32Array;
  readonly data: Uint8Array;
  readonly nullBitmap: Uint8Array;
  /** Which of the cells are text. */
  readonly textBitmap: Uint8Array;
}

/** All that decides a column's type. */
export interface ColumnProfile {
  readonly name: string;
  /** Its letters in the sheet. */
  readonly letters: string;
  /** The kinds of the cells that are not text. */
  readonly kinds: readonly Kind[];
  /** The evidence of the text cells, if there are any. */
  readonly evidence?: Evidence | undefined;
}

export interface SheetColumn extends ColumnProfile {
  /** About the first cell whose value is unknown, such as `cell C2 holds the error #N/A`. Such cells are NULL. */
  readonly problem?: string | undefined;
  /** Why the column cannot be read without a guess, and what settles that. */
  readonly doubt?: string | undefined;
  /** One for every `BATCH_ROWS` rows. */
  readonly chunks: readonly TextChunk[];
}

export interface SheetTable<Column extends ColumnProfile = SheetColumn> {
  readonly sheet: string;
  readonly rows: number;
  readonly columns: readonly Column[];
  readonly skipped: readonly SkippedRow[];
}

export function chunksOf(tables: readonly SheetTable[]): TextChunk[] {
  return tables.flatMap(({ columns }) => columns).flatMap(({ chunks }) => chunks);
}

export interface SheetInfo {
  readonly name: string;
  /** Counted from 1. */
  readonly position: number;
  readonly hidden: boolean;
  /** The cells that hold values, such as `B4:F20`, or null if there are none. */
  readonly range: string | null;
}

export interface WorkerRequest {
  readonly path: string;
  /** The file's name in errors. */
  readonly location: string;
  /** For tables. Without them, the request is for the list of sheets. */
  readonly options: ExcelOptions | undefined;
}

export interface WorkerReply {
  readonly tables?: SheetTable[];
  readonly sheets?: SheetInfo[];
  readonly error?: { readonly code: ErrorCode; readonly message: string };
}
