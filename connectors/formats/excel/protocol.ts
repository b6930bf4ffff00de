import type { ErrorCode } from '../../../kernel/errors.ts';
import type { Kind } from './column-type.ts';
import type { Selection } from './options.ts';

export const BATCH_ROWS = 32_768;

/** The buffers of an Arrow Utf8 array. Values are spelled so that the kernel casts them to any type that holds them. */
export interface TextChunk {
  readonly valueOffsets: Int32Array;
  readonly data: Uint8Array;
  readonly nullBitmap: Uint8Array;
}

export interface SheetColumn {
  readonly name: string;
  readonly kinds: readonly Kind[];
  /** About the first cell whose value is unknown, such as `cell C2 holds the error #N/A`. Such cells are NULL. */
  readonly problem?: string | undefined;
  /** One for every `BATCH_ROWS` rows. */
  readonly chunks: readonly TextChunk[];
  /** If text cells spell numbers or dates: the chunks to cast, where the column's type is not VARCHAR. */
  readonly typedChunks?: readonly TextChunk[] | undefined;
  /** Why such text cells cannot be cast without a guess. */
  readonly ambiguity?: string | undefined;
}

export interface SheetTable {
  readonly sheet: string;
  readonly rows: number;
  readonly columns: readonly SheetColumn[];
}

export function chunksOf(table: SheetTable): TextChunk[] {
  return table.columns.flatMap(({ chunks, typedChunks = [] }) => [...chunks, ...typedChunks]);
}

export interface SheetInfo {
  readonly name: string;
  /** Counted from 1. */
  readonly position: number;
  readonly hidden: boolean;
  /** The cells that hold values, such as `B4:F20`, or null if there are none. */
  readonly range: string | null;
}

export interface Answers {
  readonly table: SheetTable;
  readonly sheets: SheetInfo[];
}

export type Question = { readonly kind: 'table'; readonly selection: Selection } | { readonly kind: 'sheets' };

export interface WorkerRequest {
  readonly path: string;
  /** The file's name in errors. */
  readonly location: string;
  readonly question: Question;
}

export type WorkerReply =
  | { readonly answer: Answers[keyof Answers] }
  | { readonly error: { readonly code: ErrorCode; readonly message: string } };
