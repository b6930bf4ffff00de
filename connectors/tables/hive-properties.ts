import { SpringbokError } from '../../kernel/index.ts';
import type { StoredFormat } from './declared-table.ts';

/** Hive keeps a text table's delimiters and a table's own notes alike as properties. */
export type Properties = Record<string, string>;

export type FormatName = StoredFormat['name'];

function invalid(message: string): never {
  throw new SpringbokError('INVALID_QUERY', message);
}

/** By the last part of the Java class's name. */
export const SERDES: ReadonlyMap<string, FormatName> = new Map([
  ['LazySimpleSerDe', 'text'],
  ['OpenCSVSerde', 'csv'],
  ['JsonSerDe', 'json'],
  ['ParquetHiveSerDe', 'parquet'],
  ['AvroSerDe', 'avro'],
]);
export const INPUT_FORMATS: ReadonlyMap<string, FormatName> = new Map([
  ['TextInputFormat', 'text'],
  ['MapredParquetInputFormat', 'parquet'],
  ['AvroContainerInputFormat', 'avro'],
]);

/** A table with one of these would be misread, were it passed over. */
const UNSUPPORTED_PROPERTIES: ReadonlyArray<readonly [key: string, harmless: RegExp]> = [
  ['transactional', /^false$/i],
  ['storage_handler', /^$/],
  ['table_type', /^(?!iceberg|delta|hudi)/i],
  ['line.delim', /^\n$/],
  ['skip.footer.line.count', /^0$/],
  ['serialization.encoding', /^utf-?8$/i],
  ['serialization.last.column.takes.rest', /^false$/i],
  ['timestamp.formats', /^$/],
  ['parquet.column.index.access', /^false$/i],
];

export function storedFormatOf(name: FormatName, properties: Properties): StoredFormat {
  for (const [key, harmless] of UNSUPPORTED_PROPERTIES) {
    const value = properties[key];
    if (value !== undefined && !harmless.test(value)) {
      throw new SpringbokError('UNSUPPORTED', `A table with '${key}'=${JSON.stringify(value)} is not supported`);
    }
  }
  if (name !== 'text' && name !== 'csv') return { name };
  const character = (key: string): string | undefined => {
    const value = properties[key];
    if (value === undefined || /^[^\n\r\P{ASCII}]$/u.test(value)) return value;
    return invalid(`${key} must be one ASCII character other than a line end, not ${JSON.stringify(value)}`);
  };
  const skipped = properties['skip.header.line.count'] ?? '0';
  if (!/^\d{1,6}$/.test(skipped)) invalid(`skip.header.line.count must be a number of lines, not '${skipped}'`);
  const headerLines = Number(skipped);
  if (name === 'csv') {
    const [fieldDelimiter = ',', quote = '"', escapeCharacter = '"'] = ['separatorChar', 'quoteChar', 'escapeChar'].map(
      character,
    );
    return { name, fieldDelimiter, quote, escape: escapeCharacter, headerLines };
  }
  const format = {
    name,
    fieldDelimiter: character('field.delim') ?? '\x01',
    collectionDelimiter: character('collection.delim') ?? character('colelction.delim') ?? '\x02',
    mapKeyDelimiter: character('mapkey.delim') ?? '\x03',
    escape: character('escape.delim'),
    nullText: properties['serialization.null.format'] ?? '\\N',
    headerLines,
  };
  if (format.escape === format.fieldDelimiter) invalid('The escape character cannot be the field delimiter too');
  return format;
}
