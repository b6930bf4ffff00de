import type { Format } from '../format.ts';
import { openPieces, type TextPiece } from '../text/pieces.ts';
import { inspectJson, type JsonProfile } from './inspect.ts';
import { jsonOptions, OPTION_NAMES } from './options.ts';
import { type JsonScan, jsonReader, splitJson } from './read.ts';
import { heldColumns, type JsonLayout, mergeJson } from './schema.ts';

export const format: Format<JsonProfile, JsonLayout, TextPiece<JsonScan>> = {
  optionNames: OPTION_NAMES,
  inspectsWholeFile: true,
  inspect: async (file, options, context) => inspectJson(file, jsonOptions(options), context),
  merge: mergeJson,
  heldColumns,
  split: (file, schema, request) => splitJson(file, schema.layout, request.columns),
  open: (read, context) => openPieces(read, jsonReader(read.layout), context),
};
