import {
  type Column,
  foldName,
  groupByName,
  NULL_TYPE,
  parseType,
  printType,
  SpringbokError,
} from '../../../base/index.ts';
import { commonType } from '../../casts/widening.ts';
import { cannotRead } from '../../storage/failures.ts';
import { displayLocation } from '../../storage/index.ts';
import type { ByteRange } from '../../storage/storage.ts';
import type { ColumnarLayout } from '../columnar/merge.ts';
import { fileError } from '../file-errors.ts';
import type { FilePiece, Format, InspectedFile, MergedSchema } from '../format.ts';
import { countOption } from '../text/options.ts';
import { type ArrowProfile, inspectArrow } from './inspect.ts';
import type { Place } from './messages.ts';
import { type ArrowPiece, openArrow } from './scan.ts';

const PIECE_BYTES = 32 << 20;

/** Types widen as those of Parquet files do. */
function merge(files: readonly InspectedFile<ArrowProfile>[]): MergedSchema<ColumnarLayout> {
  const occurrences = files.flatMap(({ file, profile }) => profile.columns.map((column) => ({ ...column, file })));
  const conflicts: Array<{ column: string; message: string }> = [];
  const columns = [...groupByName(occurrences)].map(([key, all]): Column => {
    const [{ name, type }] = all;
    const variants = [...new Map(all.map((found) => [found.type, found])).values()];
    if (variants.length === 1 && !type.includes(NULL_TYPE)) return { name, type };
    const common = commonType(
      variants.map((found) => parseType(found.type)),
      [key],
      () => false,
    );
    const places = variants.slice(0, 4).map((found) => `${found.type} in '${displayLocation(found.file.location)}'`);
    const message = `Column "${name}" is ${places.join(' and ')}, and no type holds both unchanged. Read the files apart`;
    if (!common) conflicts.push({ column: name, message });
    return { name, type: printType(common ?? parseType(type)) };
  });
  const estimatedRows = files.reduce((sum, { profile }) => sum + profile.estimatedRows, 0);
  return { columns, estimatedRows, layout: { conflicts } };
}

/** Runs of batches, each after the dictionaries that hold at its start. */
function cutIntoPieces({ schema, places, pieceBytes, estimatedRows }: ArrowProfile): FilePiece<ArrowPiece>[] {
  const pieces: Array<{ messages: ByteRange[]; start: number; end: number }> = [];
  let dictionaries: Place[] = [];
  for (const place of places) {
    const [start, end, id, isDelta] = place;
    let last = pieces.at(-1);
    if (last && last.end - last.start >= pieceBytes) last = undefined;
    if (id === undefined && !last) {
      last = { messages: dictionaries.map(([start, end]) => ({ start, end })), start, end };
      pieces.push(last);
    }
    last?.messages.push({ start, end });
    if (last && id === undefined) last.end = end;
    if (id !== undefined && !isDelta) dictionaries = dictionaries.filter((earlier) => earlier[2] !== id);
    if (id !== undefined) dictionaries.push(place);
  }
  return pieces.map(({ messages, start, end }) => ({
    piece: { schema, messages, estimatedRows: estimatedRows / pieces.length },
    label: pieces.length > 1 ? `bytes ${start}-${end}` : '',
    range: { start, end },
    bytes: messages.reduce((sum, message) => sum + message.end - message.start, 0),
  }));
}

/** Arrow's IPC files, which Feather files are, and its streams. */
export const format: Format<ArrowProfile, ColumnarLayout, ArrowPiece> = {
  optionNames: ['piece_size'],
  inspectsWholeFile: false,
  merge,
  open: openArrow,

  async inspect(file, options, context) {
    try {
      return await inspectArrow(file, countOption(options, 'piece_size', 1) ?? PIECE_BYTES, context);
    } catch (error) {
      throw fileError(file.location, 'Arrow file', error);
    }
  },

  split({ file, profile }, { layout }, request) {
    const wanted = new Set(request.columns.map(({ name }) => foldName(name)));
    const unread = profile.columns.find(({ name, unreadType }) => unreadType && wanted.has(foldName(name)));
    if (unread) {
      const problem = `its column "${unread.name}" is ${unread.unreadType}, which is not supported. The others can be read`;
      throw cannotRead('UNSUPPORTED', file.location, problem);
    }
    const conflict = layout.conflicts.find(({ column }) => wanted.has(foldName(column)));
    if (conflict) throw new SpringbokError('BAD_DATA', conflict.message);
    return cutIntoPieces(profile);
  },
};
