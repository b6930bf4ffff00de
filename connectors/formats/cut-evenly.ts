import { type Data, Int32, makeData } from 'apache-arrow';
import { cutInto } from '../storage/ranges.ts';
import type { ByteRange, FileInfo } from '../storage/storage.ts';
import type { FilePiece, FormatRead } from './format.ts';

/** For a format whose reader finds the first record of any range by itself. */
export function cutEvenly({ size }: FileInfo, pieceBytes: number): FilePiece<ByteRange>[] {
  return cutInto({ start: 0, end: size }, pieceBytes).map((range) => {
    const label = size <= pieceBytes ? '' : `bytes ${range.start}-${range.end}`;
    return { piece: range, label, range, bytes: range.end - range.start };
  });
}

export const FILE_NUMBER = { name: 'springbok_file_number', type: 'INTEGER' };

export const fileNumberColumn = (fileNumber: number, rows: number): Data =>
  makeData({ type: new Int32(), data: new Int32Array(rows).fill(fileNumber) });

export interface Run<Piece> {
  readonly file: FileInfo;
  readonly range: Piece;
  readonly fileNumber: number;
}

/** Joins neighbouring pieces of a file. */
export function runsOf<Piece extends ByteRange>({ pieces, fileNumbers }: FormatRead<unknown, Piece>): Run<Piece>[] {
  const runs: Run<Piece>[] = [];
  for (const [index, { file, piece }] of pieces.entries()) {
    const last = runs.at(-1);
    const continues = last?.file.location === file.location && last.range.end === piece.start;
    if (continues) runs.pop();
    const range = { ...piece, start: continues ? last.range.start : piece.start };
    runs.push({ file, range, fileNumber: fileNumbers?.[index] ?? 0 });
  }
  return runs;
}
