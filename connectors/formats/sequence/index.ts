import type { ReadContext } from '../../contracts/context.ts';
import { cannotRead } from '../../storage/failures.ts';
import { readBytes } from '../../storage/index.ts';
import type { ByteRange, FileInfo } from '../../storage/storage.ts';
import { cutEvenly, type Run } from '../cut-evenly.ts';
import { mergeDelimited } from '../delimited/index.ts';
import { type DelimitedLayout, openRows, type RowBlock } from '../delimited/scan.ts';
import { fileError } from '../file-errors.ts';
import type { Format } from '../format.ts';
import { type Header, readHeader } from './header.ts';
import { valueBlocks } from './records.ts';

const PIECE_BYTES = 16 << 20;
const MAX_HEADER_BYTES = 64 << 10;
const GUESSED_ROW_BYTES = { plain: 100, inBlocks: 25 };

interface SequenceProfile {
  readonly header: Header;
  readonly estimatedRows: number;
}

type SequencePiece = ByteRange & Pick<SequenceProfile, 'header'>;

async function inspect(file: FileInfo, context: ReadContext): Promise<SequenceProfile> {
  const start = await readBytes(file, { start: 0, end: Math.min(MAX_HEADER_BYTES, file.size) }, context);
  try {
    const header = readHeader(Buffer.from(start));
    return { header, estimatedRows: Math.ceil(file.size / GUESSED_ROW_BYTES[header.hasBlocks ? 'inBlocks' : 'plain']) };
  } catch (error) {
    throw fileError(file.location, 'SequenceFile', error);
  }
}

async function* blocksOf({ file, range }: Run<SequencePiece>, context: ReadContext): AsyncGenerator<RowBlock> {
  try {
    yield* valueBlocks(file, range, range.header, context);
  } catch (error) {
    throw fileError(file.location, 'SequenceFile', error);
  }
}

/** Hadoop's SequenceFile, as Hive keeps delimited text in it. A file is split at its markers, packed or not. */
export const format: Format<SequenceProfile, DelimitedLayout, SequencePiece> = {
  optionNames: [],
  inspectsWholeFile: false,
  inspect: (file, _options, context) => inspect(file, context),

  merge(files, options) {
    if (options.syntax) return mergeDelimited(files, options);
    const advice = 'Declare them with CREATE EXTERNAL TABLE ... STORED AS SEQUENCEFILE';
    throw cannotRead(
      'UNSUPPORTED',
      files[0]?.file.location ?? '',
      `it is a SequenceFile, which does not name its columns. ${advice}`,
    );
  },

  split: ({ file, profile: { header } }) =>
    cutEvenly(file, PIECE_BYTES).map((piece) => ({ ...piece, piece: { ...piece.range, header } })),

  open: (read, context) => openRows(read, context, (run) => blocksOf(run, context)),
};
