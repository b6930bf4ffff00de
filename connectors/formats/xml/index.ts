import type { Format } from '../format.ts';
import { inspectXml, type XmlProfile } from './inspect.ts';
import { OPTION_NAMES, xmlOptions } from './options.ts';
import { openXml, splitXml, type XmlPiece } from './read.ts';
import { mergeXml, type XmlLayout } from './schema.ts';

export const format: Format<XmlProfile, XmlLayout, XmlPiece> = {
  optionNames: OPTION_NAMES,
  inspectsWholeFile: true,
  inspect: async (file, options, context) => inspectXml(file, xmlOptions(options), context),
  merge: mergeXml,
  split: (file, schema, request) => splitXml(file, schema.layout, request.columns),
  open: openXml,
};
