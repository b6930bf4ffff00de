import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { groupAdjacent, mapBounded, sumBy } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { FileInfo } from '../../storage/storage.ts';
import type { FilePiece, FormatRead } from '../format.ts';
import { kernelPath } from '../scan-sql.ts';
import type { Extent } from './scan-file.ts';
import type { Segment } from './scanner.ts';
import { fetchText, isSeekable, readBytes, type TextFile } from './text-file.ts';
import { readWindows, type TextWindow } from './windows.ts';

export interface TextPiece<Scan> extends Omit<Extent, 'segments'> {
  readonly segment: Segment;
  /** The rows of the whole file, if the kernel can read it where it lies. */
  readonly rowsInPlace: number | undefined;
  readonly scan: Scan;
}

/** The file itself, a copy of some of its records, or those records written anew in one standard form. */
export type InputForm = 'original' | 'excerpt' | 'rewritten';

export interface PieceReader<Scan> {
  /** Gives what turns each window into standard text, and sets its `used`. */
  rewriter(scan: Scan, file: TextFile, rows: number): (window: TextWindow) => string | Promise<string>;
  /** The reader's name and options, and an expression for each requested column. */
  select(piece: TextPiece<Scan>, form: InputForm): { reader: string; options: string; columns: readonly string[] };
}

export const totalRows = ({ segments }: Pick<Extent, 'segments'>): number => sumBy(segments, ({ rows }) => rows);

export function cutIntoPieces<Scan>(
  { segments, ...extent }: Extent,
  scan: Scan,
  kernelReads: { readonly start: boolean; readonly records: boolean },
): FilePiece<TextPiece<Scan>>[] {
  const isLegible = kernelReads.records && extent.packing.encoding === 'utf-8';
  const inPlace = isLegible && kernelReads.start && segments.every(({ tidy }) => tidy);
  const rowsInPlace = inPlace ? totalRows({ segments }) : undefined;
  return segments
    .filter(({ rows }) => rows > 0)
    .map((segment) => ({
      piece: { ...extent, segment: { ...segment, tidy: segment.tidy && isLegible }, rowsInPlace, scan },
      label: segments.length > 1 ? `bytes ${segment.start}-${segment.end}` : '',
      range: { start: segment.start, end: segment.end },
      bytes: segment.end - segment.start,
    }));
}

interface Run<Scan> {
  readonly file: FileInfo;
  readonly fileNumber: number | undefined;
  piece: TextPiece<Scan>;
}

function joinNeighbours<Scan>({ pieces, fileNumbers }: FormatRead<unknown, TextPiece<Scan>>): Run<Scan>[] {
  const runs: Run<Scan>[] = [];
  for (const [index, { file, piece }] of pieces.entries()) {
    const last = runs.at(-1);
    const { start, end, rows, tidy } = piece.segment;
    if (last?.file.location === file.location && last.piece.segment.end === start && last.piece.segment.tidy === tidy) {
      last.piece = { ...piece, segment: { ...last.piece.segment, end, rows: last.piece.segment.rows + rows } };
    } else runs.push({ file, piece, fileNumber: fileNumbers?.[index] });
  }
  return runs;
}

async function prepareInput<Scan>(
  { file: info, piece }: Run<Scan>,
  reader: PieceReader<Scan>,
  context: ReadContext,
): Promise<{ path: string; form: InputForm }> {
  const { segment, packing, skip } = piece;
  if (segment.rows === piece.rowsInPlace) {
    return { path: (await fetchText(info, packing, undefined, context)).path, form: 'original' };
  }
  const range = { start: segment.start, end: segment.end };
  const file = { ...(await fetchText(info, packing, [range], context)), packing };
  const form = segment.tidy && isSeekable(packing) ? 'excerpt' : 'rewritten';
  async function* rewritten(): AsyncGenerator<string> {
    const rewrite = reader.rewriter(piece.scan, file, segment.rows);
    for await (const window of readWindows(file, { offset: range.start, skip, line: segment.line }, range.end)) {
      yield rewrite(window);
    }
  }
  const path = context.scratchPath();
  await pipeline(form === 'excerpt' ? readBytes(file, range) : rewritten(), createWriteStream(path));
  return { path, form };
}

const PARALLEL_INPUTS = 4;

/** A SELECT of the pieces' rows. Neighbouring files that are read alike share one call of the kernel's reader. */
export async function openPieces<Scan>(
  read: FormatRead<unknown, TextPiece<Scan>>,
  reader: PieceReader<Scan>,
  context: ReadContext,
): Promise<string> {
  const runs = joinNeighbours(read);
  const inputs = await mapBounded(runs, PARALLEL_INPUTS, (run) => prepareInput(run, reader, context));
  const calls = inputs.map(({ path, form }, index) => {
    const { piece, fileNumber } = runs[index] as Run<Scan>;
    const { compression } = piece.packing;
    const packed = form === 'original' && compression !== 'none' ? compression : 'uncompressed';
    context.metrics.rowsScanned += piece.segment.rows;
    return { ...reader.select(piece, form), packed, path, fileNumber };
  });
  const selects = groupAdjacent(calls, ({ options, packed, columns }) => `${options} ${packed} ${columns}`).map(
    (alike) => {
      const [{ reader: name, options, packed, columns }] = alike;
      const [paths, numbers] = [alike.map(({ path }) => kernelPath(path)), alike.map(({ fileNumber }) => fileNumber)];
      const number = numbers.length === 1 ? numbers[0] : `[${numbers.join(', ')}][file_index::BIGINT + 1]`;
      const list = read.fileNumbers ? [...columns, `CAST(${number} AS INTEGER)`] : columns;
      const settings = `${options}, compression = '${packed}', auto_detect = false, hive_partitioning = false`;
      return `SELECT ${list.join(', ') || 'NULL'} FROM ${name}([${paths.join(', ')}], ${settings})`;
    },
  );
  return selects.join(' UNION ALL ');
}
