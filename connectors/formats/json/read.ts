import {
  type Column,
  type DataType,
  type Field,
  isDateOrTimestamp,
  isOf,
  mapScalars,
  printType,
  quoteName,
  quoteText,
  rewriteScalarsSql,
  type ScalarType,
  scalarsIn,
} from '../../../base/index.ts';
import { cannotRead } from '../../storage/failures.ts';
import type { FilePiece, InspectedFile } from '../format.ts';
import { type CastSite, checkedCast, doubtfulValue } from '../spellings/conversion.ts';
import { respellDate } from '../spellings/date-format.ts';
import { foldText } from '../text/names.ts';
import { cutIntoPieces, type PieceReader, type TextPiece } from '../text/pieces.ts';
import type { JsonProfile } from './inspect.ts';
import { JsonRecords } from './records.ts';
import { fieldFor, writing } from './rewrite.ts';
import type { JsonLayout } from './schema.ts';
import type { Shape } from './shape.ts';
import { SPELLED_COLUMN, SPELLED_VALUE, type SpelledType } from './spelled.ts';

export interface JsonScan extends Pick<JsonProfile, 'framing' | 'oneALine'> {
  /** For each requested column, its type as the kernel's reader is to give it, and SQL over that. */
  readonly columns: readonly { readonly name: string; readonly readAs: string; readonly sql: string }[];
}

/** Whether the kernel reads this type rightly from a file of this shape, with its keys spelled as they are. */
function spellsAlike(shape: Shape, type: DataType, site: CastSite): boolean {
  // As text, a fraction keeps its spelling, which the kernel's parser would change.
  if (type.kind === 'scalar') return type.name !== 'VARCHAR' || !(shape.number?.scale || shape.number?.floating);
  const otherContainer = type.kind === 'list' ? shape.members || shape.values : shape.items;
  if (!shape.opaque && (shape.boolean || shape.number || shape.text || otherContainer)) {
    const problem = `column '${site.column}' has values that do not fit the type ${printType(type)}`;
    throw cannotRead('BAD_DATA', site.location, problem);
  }
  if (type.kind !== 'struct') {
    const inner = [shape.items, shape.values, ...(shape.members ?? []).map((member) => member.shape)];
    const within = type.kind === 'list' ? type.element : type.value;
    return inner.map((item) => !item || spellsAlike(item, within, site)).every(Boolean);
  }
  const members = (shape.members ?? []).map(({ key, shape: inner }) => {
    const field = fieldFor(type.fields, key);
    const column = site.column || (field?.name ?? '');
    return !field || (spellsAlike(inner, field.type, { ...site, column }) && field.name === key);
  });
  return !shape.values && !shape.opaque && members.every(Boolean);
}

function columnScan({ name, type }: Field, layout: JsonLayout, location: string): JsonScan['columns'][number] {
  const isDeclared = layout.declared.includes(foldText(name));
  const isChecked = (leaf: ScalarType): boolean => isDeclared && !isOf(leaf, 'json', 'varchar');
  // The kernel would scale a fraction to a DECIMAL as a DOUBLE, which is exact only up to 15 digits.
  const isText = scalarsIn(type).map((leaf) => 'spelled' in leaf || isChecked(leaf) || isOf(leaf, 'decimal'));
  const readAs = printType(mapScalars(type, (leaf) => (isText.shift() ? 'VARCHAR' : leaf)));
  const converted = rewriteScalarsSql(quoteName(name), type, (value, leaf: SpelledType) => {
    const { spelled } = leaf;
    if (spelled?.doubt) throw doubtfulValue(spelled.location, name, spelled.doubt);
    if (spelled)
      return spelled.sql
        .replaceAll(SPELLED_VALUE, () => value)
        .replace(SPELLED_COLUMN, () => quoteText(name).slice(1, -1));
    const text = respellDate(value, isDateOrTimestamp(leaf) ? layout.dateFormats : []);
    return isChecked(leaf) ? checkedCast(value, text, leaf.name, { location, column: name }) : undefined;
  });
  return { name, readAs, sql: `CAST(${converted} AS ${printType(type)})` };
}

function recordType({ fields, keysAreColumns }: JsonLayout, columns: JsonScan['columns']): DataType | undefined {
  const names = new Set(columns.map(({ name }) => name));
  return keysAreColumns ? { kind: 'struct', fields: fields.filter(({ name }) => names.has(name)) } : fields[0]?.type;
}

export function splitJson(
  { file, profile }: InspectedFile<JsonProfile>,
  layout: JsonLayout,
  wanted: readonly Column[],
): FilePiece<TextPiece<JsonScan>>[] {
  const { extent, framing, oneALine, shape } = profile;
  const byName = new Map(layout.fields.map((field) => [field.name, field]));
  const columns = wanted.map(({ name }) => columnScan(byName.get(name) as Field, layout, file.location));
  const type = recordType(layout, columns);
  const site = { location: file.location, column: layout.keysAreColumns ? '' : 'json' };
  const records = (!type || spellsAlike(shape, type, site)) && layout.keysAreColumns;
  return cutIntoPieces(extent, { framing, oneALine, columns }, { start: extent.packing.markBytes === 0, records });
}

const OBJECT_BYTES = 16 << 20;

export function jsonReader(layout: JsonLayout): PieceReader<JsonScan> {
  return {
    rewriter({ framing, columns }, file) {
      const records = new JsonRecords(file, framing);
      const key = JSON.stringify(layout.fields[0]?.name);
      const folder = writing(recordType(layout, columns));
      return async (window) => {
        let output = '';
        await records.read(window, folder, (text) => {
          output += layout.keysAreColumns ? `${text === 'null' ? '{}' : text}\n` : `{${key}:${text}}\n`;
        });
        return output;
      };
    },

    select({ scan: { framing, oneALine, columns }, longestBytes }, form) {
      const format =
        form === 'rewritten' || oneALine ? 'newline_delimited' : framing.inArrays ? 'array' : 'unstructured';
      const types = columns.map(({ name, readAs }) => `${quoteName(name)}: ${quoteText(readAs)}`);
      const options = [
        `columns = {${types.join(', ') || "unread: 'JSON'"}}`,
        `format = '${format}', records = 'true'`,
        `maximum_object_size = ${Math.max(OBJECT_BYTES, longestBytes)}`,
      ];
      return { reader: 'read_json', options: options.join(', '), columns: columns.map(({ sql }) => sql) };
    },
  };
}
