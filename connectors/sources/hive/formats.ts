import { avroFormatOf } from '../../formats/avro/descriptor.ts';
import { storedAs, storedByClass } from '../../formats/index.ts';
import type { StoredFormat } from '../../tables/declared/declared-table.ts';
import { storedFormatOf } from '../../tables/declared/hive-properties.ts';
import type { HiveProperties, HiveStorage } from './api.ts';
import { unsupported } from './refusal.ts';

/** As early Hive and Impala recorded it. */
const OLD_PARQUET_INPUT = /^(Deprecated)?ParquetInputFormat$/;

const className = (qualified: string): string => qualified.slice(qualified.lastIndexOf('.') + 1);

/** Hive's text takes a small number as a byte's value, and of anything else the first character. */
function byteOf(text: string, key: string): string {
  const isNumber = /^-?\d+$/.test(text) && Number(text) >= -128 && Number(text) <= 127;
  if (isNumber && key.endsWith('.delim')) return String.fromCharCode(Number(text) & 0xff);
  return text[0] ?? (key === 'escape.delim' ? '\\' : '');
}

/** How Hive reads a table's or a partition's files. The table's properties overrule those of the SerDe. */
export function hiveFormat(
  { inputFormat = 'none', serde }: HiveStorage,
  tableProperties: HiveProperties,
): StoredFormat {
  const input = className(inputFormat);
  if (input.startsWith('RCFile')) unsupported('it is stored as RCFile');
  const container = OLD_PARQUET_INPUT.test(input) ? 'parquet' : storedByClass('inputFormat').get(input);
  if (!container) unsupported(`it has the input format ${inputFormat}`);

  const given = Object.fromEntries([...(serde?.parameters ?? []), ...tableProperties]);
  const properties = { ...given, 'field.delim': given['field.delim'] || given['serialization.format'] || '\x01' };
  if (container === 'avro') return { ...storedFormatOf(container, properties), ...avroFormatOf(properties) };
  if (!storedAs(container).isText) return storedFormatOf(container, properties);
  const library = serde?.library ?? 'none';
  if (className(library) === 'MultiDelimitSerDe') {
    return storedFormatOf(container, properties, (text, key) => (key === 'field.delim' ? text : byteOf(text, key)));
  }
  const name = storedByClass('serde').get(className(library));
  if (name === 'text') return storedFormatOf(container, properties, byteOf);
  if (!name || !storedAs(name).isText || container !== 'text') unsupported(`it has the SerDe ${library}`);
  return storedFormatOf(name, properties, byteOf);
}

/** Options that choose files or give values another meaning, in any format. */
const CHANGES_ROWS =
  /^(pathglobfilter|modified(before|after)|basepath|avroschema(url)?|positionalfieldmatching|orc\.force\.positional\.evolution)$/;
/** Of text, the options that are followed or that change nothing that is read without an error. */
const TEXT_OPTION =
  /^(path|serialization\.format|compression|codec|mode|inferschema|samplingratio|recursivefilelookup|quoteall|escapequotes|ignorenullfields|maxcolumns|maxcharspercolumn|sep|delimiter|header|quote|escape|nullvalue)$/;

/** How Spark reads a data-source table, whose options it keeps as the SerDe's parameters. */
export function sparkFormat(provider: string, parameters: HiveProperties): StoredFormat {
  const name =
    /^(?:(?:org\.apache\.spark\.sql|com\.databricks\.spark)\.(?:[\w.]+\.)?)?(parquet|orc|avro|json|csv)(?:fileformat)?$/.exec(
      provider,
    )?.[1];
  if (name === undefined) return unsupported(`it has Spark's provider ${provider}`);
  const options = new Map([...parameters].map(([key, value]) => [key.toLowerCase(), value]));
  for (const [key, value] of options) {
    const isDefault = /^(encoding|charset)=utf-?8$|^multiline=false$/i.test(`${key}=${value}`);
    const isFollowed = name === 'json' || name === 'csv' ? TEXT_OPTION.test(key) || isDefault : !CHANGES_ROWS.test(key);
    // A JSON document is read the same on one line or on many.
    if (!isFollowed && !(name === 'json' && key === 'multiline'))
      unsupported(`it has the option ${key}=${JSON.stringify(value)}`);
  }
  if (name !== 'csv') return { name };
  const delimiter = options.get('sep') ?? options.get('delimiter') ?? ',';
  if (delimiter.includes('\\') && delimiter !== '\\t') unsupported(`its delimiter is spelled ${delimiter}`);
  return {
    name,
    fieldDelimiter: delimiter === '\\t' ? '\t' : delimiter,
    quote: options.get('quote') ?? '"',
    escape: options.get('escape') ?? '\\',
    headerLines: options.get('header')?.toLowerCase() === 'true' ? 1 : 0,
    nullText: options.get('nullvalue') ?? '',
  };
}
