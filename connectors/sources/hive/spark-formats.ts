import type { StoredFormat } from '../../tables/declared/declared-table.ts';
import type { HiveProperties } from './api.ts';
import { unsupported } from './refusal.ts';

/** Options that choose files or give values another meaning, in any format. */
const CHANGES_ROWS = /^(pathglobfilter|modified(before|after)|basepath|avroschema(url)?|positionalfieldmatching)$/;
/** Of text, the options that are followed or that change nothing that is read without an error. */
const TEXT_OPTION =
  /^(path|serialization\.format|compression|codec|mode|inferschema|samplingratio|recursivefilelookup|quoteall|escapequotes|ignorenullfields|maxcolumns|maxcharspercolumn|sep|delimiter|header|quote|escape|nullvalue)$/;

/** How Spark reads a data-source table, whose options it keeps as the SerDe's parameters. */
export function sparkFormat(provider: string, parameters: HiveProperties): StoredFormat {
  const name =
    /^(?:(?:org\.apache\.spark\.sql|com\.databricks\.spark)\.(?:[\w.]+\.)?)?(parquet|avro|json|csv)(?:fileformat)?$/.exec(
      provider,
    )?.[1];
  if (name === undefined)
    return unsupported(provider === 'orc' ? 'it is stored as ORC' : `it has Spark's provider ${provider}`);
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
