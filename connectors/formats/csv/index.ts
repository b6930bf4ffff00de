import type { Format } from '../format.ts';
import { openPieces, type TextPiece } from '../text/pieces.ts';
import { type CsvProfile, inspectCsv } from './inspect.ts';
import { csvOptions, OPTION_NAMES } from './options.ts';
import { type CsvScan, csvReader, splitCsv } from './read.ts';
import { type CsvLayout, mergeCsv } from './schema.ts';

export const format: Format<CsvProfile, CsvLayout, TextPiece<CsvScan>> = {
  optionNames: OPTION_NAMES,
  inspectsWholeFile: true,
  inspect: async (file, options, context) => inspectCsv(file, csvOptions(options), context),
  merge: mergeCsv,
  split: (file, schema, request) => splitCsv(file, schema.layout, request.columns),
  open: (read, context) => openPieces(read, csvReader, context),
};
