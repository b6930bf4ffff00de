import { invalid, SpringbokError } from '../../../base/index.ts';
import { type DeclaredColumn, isLineFormat, type StoredFormat } from './declared-table.ts';

/** Hive keeps a text table's delimiters and a table's own notes alike as properties. */
export type Properties = Record<string, string>;

/** To pass over one of these properties would misread its table. Each comes with the values that change nothing. */
const UNSUPPORTED_PROPERTIES: ReadonlyArray<readonly [key: RegExp, harmless: RegExp]> = [
  [
    /^(transactional|serialization\.last\.column\.takes\.rest|parquet\.column\.index\.access|orc\.force\.positional\.evolution|dots\.in\.keys)$/,
    /^false$/i,
  ],
  [/^(storage_handler|timestamp\.formats|mapping\..*)$/, /^$/],
  [/^table_type$/, /^(?!iceberg|delta|hudi)/i],
  [/^(line\.delim|textinputformat\.record\.delimiter)$/, /^(\n|10)$/],
  [/^skip\.footer\.line\.count$/, /^0$/],
  [/^serialization\.encoding$/, /^(utf-?8|(us-)?ascii)$/i],
  [/^hive\.serialization\.decode\.binary\.as\.base64$/, /^true$/i],
];

function oneCharacter(value: string, key: string): string {
  if (/^[^\n\r\P{ASCII}]$/u.test(value)) return value;
  return invalid(`${key} must be one ASCII character other than a line end, not ${JSON.stringify(value)}`);
}

/** `readSign` gives the delimiter, quote or escape that a property's value spells. */
export function storedFormatOf(name: string, properties: Properties, readSign = oneCharacter): StoredFormat {
  for (const [key, value] of Object.entries(properties)) {
    if (UNSUPPORTED_PROPERTIES.some(([pattern, harmless]) => pattern.test(key) && !harmless.test(value))) {
      throw new SpringbokError('UNSUPPORTED', `A table with '${key}'=${JSON.stringify(value)} is not supported`);
    }
  }
  const skipped = properties['skip.header.line.count'] ?? '0';
  if (name === 'json' && skipped !== '0') invalid('A JSON table cannot have skip.header.line.count');
  if (!isLineFormat(name)) return { name };
  const character = (key: string): string | undefined => {
    const value = properties[key];
    return value === undefined ? undefined : readSign(value, key);
  };
  if (!/^\d{1,6}$/.test(skipped)) invalid(`skip.header.line.count must be a number of lines, not '${skipped}'`);
  const headerLines = Number(skipped);
  if (name === 'regex') {
    const pattern = properties['input.regex'] ?? invalid("RegexSerDe needs the property 'input.regex'");
    const ignoresCase = properties['input.regex.case.insensitive']?.toLowerCase() === 'true';
    return { name, pattern, ignoresCase, headerLines };
  }
  if (name === 'csv') {
    const signs = ['separatorChar', 'quoteChar', 'escapeChar'].map(character);
    const [fieldDelimiter = ',', quote = '"', escapeSign = '"'] = signs;
    // For the SerDe, a quotation mark stands for its reader's default, which is a backslash.
    return { name, fieldDelimiter, quote, escape: escapeSign === '"' ? '\\' : escapeSign, headerLines };
  }
  const format = {
    name,
    fieldDelimiter: character('field.delim') ?? '\x01',
    // Until version 3, Hive misspelled this key.
    collectionDelimiter: character('collection.delim') ?? character('colelction.delim') ?? '\x02',
    mapKeyDelimiter: character('mapkey.delim') ?? '\x03',
    escape: character('escape.delim'),
    nullText: properties['serialization.null.format'] ?? '\\N',
    headerLines,
  };
  if (format.escape === format.fieldDelimiter) invalid('The escape character cannot be the field delimiter too');
  return format;
}

/** The properties from which `storedFormatOf` makes this format. */
export function propertiesOf(format: StoredFormat): Properties {
  if (!('headerLines' in format)) return {};
  const header: Properties = format.headerLines > 0 ? { 'skip.header.line.count': String(format.headerLines) } : {};
  if (format.name === 'regex') {
    const flag: Properties = format.ignoresCase ? { 'input.regex.case.insensitive': 'true' } : {};
    return { ...header, 'input.regex': format.pattern, ...flag };
  }
  if (format.name === 'csv')
    return { ...header, separatorChar: format.fieldDelimiter, quoteChar: format.quote, escapeChar: format.escape };
  return {
    ...header,
    ...(format.escape === undefined ? {} : { 'escape.delim': format.escape }),
    'field.delim': format.fieldDelimiter,
    'collection.delim': format.collectionDelimiter,
    'mapkey.delim': format.mapKeyDelimiter,
    'serialization.null.format': format.nullText,
  };
}

export const AVRO_SCHEMA = 'avro.schema.literal';

/** Marks the columns to which an Avro table's schema gives a default other than NULL. */
export function withAvroDefaults(columns: readonly DeclaredColumn[], schema = '{"fields": []}'): DeclaredColumn[] {
  let names: string[];
  try {
    const { fields } = JSON.parse(schema) as { fields: Array<{ name: string; default?: unknown }> };
    names = fields.filter((field) => (field.default ?? null) !== null).map(({ name }) => name.toLowerCase());
  } catch {
    // Hive takes `none` for no schema, and could not read a table with a damaged one.
    names = [];
  }
  return columns.map((column) =>
    names.includes(column.name.toLowerCase()) ? { ...column, hasDefault: true } : column,
  );
}
