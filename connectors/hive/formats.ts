import type { StoredFormat } from '../tables/index.ts';
import type { HiveProperties, HiveStorage } from './api.ts';
import { unsupported } from './refusal.ts';

const PARQUET_INPUT = /\.(MapredParquet|DeprecatedParquet|serde\.Parquet)InputFormat$/;
const NAMED_INPUTS = Object.entries({ ORC: /\.Orc/, RCFile: /\.RCFile/, SequenceFile: /\.SequenceFile/ });
const JSON_SERDES = [
  'org.apache.hive.hcatalog.data.JsonSerDe',
  'org.apache.hadoop.hive.serde2.JsonSerDe',
  'org.openx.data.jsonserde.JsonSerDe',
];

/** Properties that change what is read in ways that are not followed here, each with the values that change nothing. */
const HARMLESS_VALUES: ReadonlyArray<readonly [key: RegExp, value: RegExp]> = [
  [/^skip\.footer\.line\.count$/, /^0$/],
  [/^serialization\.encoding$/, /^(utf-?8|(us-)?ascii)$/i],
  [/^(line\.delim|textinputformat\.record\.delimiter)$/, /^(\n|10)$/],
  [/^(serialization\.last\.column\.takes\.rest|parquet\.column\.index\.access|dots\.in\.keys)$/, /^false$/i],
  [/^hive\.serialization\.decode\.binary\.as\.base64$/, /^true$/i],
  [/^(timestamp\.formats|mapping\..*)$/, /^$/],
];

/** Hive takes a small number as a byte's value, and of other text the first character. */
function signOf(text: string | undefined, fallback: string): string {
  if (!text) return fallback;
  const isByte = /^-?\d+$/.test(text) && Number(text) >= -128 && Number(text) <= 127;
  return String.fromCharCode(isByte ? Number(text) & 0xff : text.charCodeAt(0));
}

/** How Hive reads a table's or a partition's files. The table's properties overrule those of the SerDe. */
export function hiveFormat({ inputFormat = '', serde }: HiveStorage, tableProperties: HiveProperties): StoredFormat {
  const properties = new Map([...(serde?.parameters ?? []), ...tableProperties]);
  const library = serde?.library ?? '';
  const named = NAMED_INPUTS.find(([, pattern]) => pattern.test(inputFormat));
  if (named) unsupported(`it is stored as ${named[0]}`);
  for (const [key, value] of properties) {
    const isFollowed = HARMLESS_VALUES.every(([name, harmless]) => !name.test(key) || harmless.test(value));
    if (!isFollowed) unsupported(`it has the property ${key}=${JSON.stringify(value)}`);
  }
  if (PARQUET_INPUT.test(inputFormat)) return { name: 'parquet' };
  if (inputFormat.endsWith('.AvroContainerInputFormat')) return { name: 'avro' };
  if (inputFormat !== 'org.apache.hadoop.mapred.TextInputFormat')
    unsupported(`it has the input format ${inputFormat || 'none'}`);

  const headerLines = Number(properties.get('skip.header.line.count') ?? 0);
  if (!Number.isInteger(headerLines) || headerLines < 0) unsupported('its skip.header.line.count is no count');
  if (JSON_SERDES.includes(library))
    return headerLines > 0 ? unsupported('it is JSON with a header') : { name: 'json' };
  if (library === 'org.apache.hadoop.hive.serde2.OpenCSVSerde') {
    const sign = (key: string, fallback: string): string => properties.get(key)?.[0] ?? fallback;
    // The SerDe's default escape is a quotation mark, for which it reads with a backslash.
    const escapeSign = sign('escapeChar', '"').replace('"', '\\');
    return {
      name: 'csv',
      fieldDelimiter: sign('separatorChar', ','),
      quote: sign('quoteChar', '"'),
      escape: escapeSign,
      headerLines,
    };
  }
  const isLong = /^org\.apache\.hadoop\.hive\.(contrib\.)?serde2\.MultiDelimitSerDe$/.test(library);
  if (!isLong && library !== 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe')
    unsupported(`it has the SerDe ${library || 'none'}`);
  const delimiter = properties.get('field.delim') ?? properties.get('serialization.format');
  return {
    name: 'text',
    fieldDelimiter: isLong && delimiter ? delimiter : signOf(delimiter, '\x01'),
    // Until version 3, Hive misspelled this key.
    collectionDelimiter: signOf(properties.get('collection.delim') ?? properties.get('colelction.delim'), '\x02'),
    mapKeyDelimiter: signOf(properties.get('mapkey.delim'), '\x03'),
    escape: properties.has('escape.delim') ? signOf(properties.get('escape.delim'), '\\') : undefined,
    nullText: properties.get('serialization.null.format') ?? '\\N',
    headerLines,
  };
}
