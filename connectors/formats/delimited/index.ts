import { type Column, parseType, printType } from '../../../base/index.ts';
import { cutEvenly } from '../cut-evenly.ts';
import type { Format, FormatOptions, InspectedFile, MergedSchema } from '../format.ts';
import { inspectDelimited } from './inspect.ts';
import type { LineProfile } from './lines.ts';
import { asText } from './nested.ts';
import { type DelimitedLayout, type DelimitedPiece, openDelimited } from './scan.ts';
import { checkSyntax } from './syntax.ts';

const PIECE_BYTES = 16 << 20;

export function mergeDelimited(
  files: readonly InspectedFile<Pick<LineProfile, 'estimatedRows'>>[],
  options: FormatOptions,
): MergedSchema<DelimitedLayout> {
  const { syntax, columns } = options as unknown as DelimitedLayout;
  checkSyntax(syntax);
  const typeOf = ({ type }: Column): string =>
    syntax.name === 'text' ? printType(asText(parseType(type))) : 'VARCHAR';
  return {
    columns: columns.map((column) => ({ name: column.name, type: typeOf(column) })),
    estimatedRows: files.reduce((sum, { profile }) => sum + profile.estimatedRows, 0),
    layout: { syntax, columns },
  };
}

/**
 * The text of declared tables. A row is a line, so a file is split without being read. `merge` takes the layout as its
 * options, and gives every value as text, within the lists, maps and structs that are declared.
 */
export const format: Format<LineProfile, DelimitedLayout, DelimitedPiece> = {
  optionNames: ['syntax', 'columns'],
  inspectsWholeFile: false,
  inspect: (file, _options, context) => inspectDelimited(file, context),

  merge: mergeDelimited,

  split({ file, profile: { codec } }) {
    const pieceBytes = codec === 'none' ? PIECE_BYTES : file.size;
    return cutEvenly(file, pieceBytes).map((piece) => ({ ...piece, piece: { ...piece.range, codec } }));
  },

  refusingUndeclared: (schema) => ({ ...schema, layout: { ...schema.layout, refusesUndeclared: true } }),

  open: openDelimited,
};
