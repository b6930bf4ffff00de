import { SpringbokError } from '../../../kernel/index.ts';
import type { ByteRange } from '../../storage/storage.ts';
import { cutEvenly } from '../cut-evenly.ts';
import type { Format, InspectedFile } from '../format.ts';
import { groupByName } from '../parquet/common-type.ts';
import { type Field, printType } from '../parquet/type-tree.ts';
import { countOption } from '../text/options.ts';
import { readHeader } from './container.ts';
import { fileError } from './errors.ts';
import { openAvro } from './scan.ts';
import { columnsOf, holderOf } from './sql-types.ts';

const PIECE_BYTES = 16 << 20;

interface AvroProfile {
  readonly columns: readonly Field[];
  readonly estimatedRows: number;
  readonly pieceBytes: number;
}

type Occurrence = Field & { readonly location: string };

function mergedType(occurrences: readonly [Occurrence, ...Occurrence[]]): string {
  const distinct = [...new Map(occurrences.map((field) => [JSON.stringify(field.type), field])).values()];
  const type = holderOf(distinct.map((field) => field.type));
  if (type) return printType(type);
  const examples = distinct.slice(0, 4).map((field) => `${printType(field.type)} in '${field.location}'`);
  throw new SpringbokError(
    'BAD_DATA',
    `No one type holds column "${occurrences[0].name}", which is ${examples.join(' and ')}. Read these files apart`,
  );
}

function occurrencesIn({ file, profile }: InspectedFile<AvroProfile>): Occurrence[] {
  return profile.columns.map((field) => ({ ...field, location: file.location }));
}

export const format: Format<AvroProfile, null, ByteRange> = {
  optionNames: ['piece_size'],
  inspectsWholeFile: false,

  async inspect(file, options, context) {
    const pieceBytes = countOption(options, 'piece_size', 1) ?? PIECE_BYTES;
    try {
      const { record, rowsPerByte, syncOffset } = await readHeader(file, context);
      const estimatedRows = Math.ceil(Math.min(rowsPerByte, 1000) * (file.size - syncOffset));
      return { columns: columnsOf(record), estimatedRows, pieceBytes };
    } catch (error) {
      throw fileError(file.location, error);
    }
  },

  merge(files) {
    const groups = [...groupByName(files.flatMap(occurrencesIn)).values()];
    return {
      columns: groups.map((group) => ({ name: group[0].name, type: mergedType(group) })),
      estimatedRows: files.reduce((sum, { profile }) => sum + profile.estimatedRows, 0),
      layout: null,
    };
  },

  split: ({ file, profile }) => cutEvenly(file, profile.pieceBytes),
  open: openAvro,
};
