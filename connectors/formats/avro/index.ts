import type { ByteRange } from '../../storage/storage.ts';
import { cutEvenly } from '../cut-evenly.ts';
import type { Format } from '../format.ts';
import { countOption } from '../text/options.ts';
import { readHeader } from './container.ts';
import { fileError } from './errors.ts';
import { type AvroLayout, type AvroProfile, merge, parsedSchema } from './merge.ts';
import { openAvro } from './scan.ts';

const PIECE_BYTES = 16 << 20;

export const format: Format<AvroProfile, AvroLayout, ByteRange> = {
  optionNames: ['piece_size'],
  inspectsWholeFile: false,

  async inspect(file, options, context) {
    const pieceBytes = countOption(options, 'piece_size', 1) ?? PIECE_BYTES;
    try {
      const { schema, writerZone, rowsPerByte, syncOffset } = await readHeader(file, context);
      parsedSchema(schema);
      const estimatedRows = Math.ceil(Math.min(rowsPerByte, 1000) * (file.size - syncOffset));
      return { schema, writerZone, estimatedRows, pieceBytes };
    } catch (error) {
      throw fileError(file.location, error);
    }
  },

  merge,
  split: ({ file, profile }) => cutEvenly(file, profile.pieceBytes),
  open: openAvro,
};
