import { invalid, SpringbokError } from '../../../base/index.ts';
import { type Properties, storedByClass, storedFormats } from '../../../connectors/index.ts';
import type { CacheClause } from './statement.ts';
import type { TokenReader } from './token-reader.ts';

const DELIMITER_CLAUSES: Readonly<Record<string, string>> = {
  'FIELDS TERMINATED BY': 'field.delim',
  'ESCAPED BY': 'escape.delim',
  'COLLECTION ITEMS TERMINATED BY': 'collection.delim',
  'MAP KEYS TERMINATED BY': 'mapkey.delim',
  'LINES TERMINATED BY': 'line.delim',
  'NULL DEFINED AS': 'serialization.null.format',
};

const ESCAPES: Readonly<Record<string, string>> = { t: '\t', n: '\n', r: '\r', b: '\b', '\\': '\\' };

/** Hive's escapes, which people write in these clauses whatever the dialect. */
function textWithEscapes(reader: TokenReader, isPattern = false): string {
  const text = reader.text();
  if (reader.dialect === 'impala') return text;
  // A pattern written for Hive has `\\d`. One with a lone backslash, as in `\d`, is meant as it stands.
  if (isPattern && text.replace(/\\([\\"t]|0[0-7]{2})/g, '').includes('\\')) return text;
  return text.replace(/\\(?:([0-3][0-7]{2})|u([\da-fA-F]{4})|([tnrb\\]))/g, (_, octal, hex, letter) =>
    letter
      ? (ESCAPES[letter] ?? '')
      : String.fromCharCode(octal ? Number.parseInt(octal, 8) : Number.parseInt(hex, 16)),
  );
}

export const READING_PROPERTY =
  /\.delim$|^(separator|quote|escape)Char$|^serialization\.(null\.)?format$|^input\.regex$/;

export function readProperties(reader: TokenReader): Properties {
  const entries = reader.list(() => {
    const key = reader.text("a property's name in quotes");
    reader.expect('=');
    const isText = reader.next?.kind === 'string' || reader.next?.kind === 'name';
    const hasEscapes = isText && READING_PROPERTY.test(key);
    return [key, hasEscapes ? textWithEscapes(reader, key === 'input.regex') : String(reader.constant())];
  });
  return Object.fromEntries(entries);
}

function byClass(known: ReadonlyMap<string, string>, reader: TokenReader): string {
  const className = reader.text("a class's name in quotes");
  const format = known.get(className.split('.').at(-1) ?? '');
  if (format) return format;
  throw new SpringbokError('UNSUPPORTED', `${className} is not supported. These are: ${[...known.keys()].join(', ')}`);
}

/** What follows ROW FORMAT. */
export function readRowFormat(reader: TokenReader): { format: string; properties: Properties } {
  if (reader.expect('DELIMITED', 'SERDE') === 'SERDE')
    return { format: byClass(storedByClass('serde'), reader), properties: {} };
  const properties: Properties = {};
  const clauses = Object.keys(DELIMITER_CLAUSES);
  for (let clause = reader.accept(...clauses); clause; clause = reader.accept(...clauses)) {
    properties[DELIMITER_CLAUSES[clause] ?? ''] = textWithEscapes(reader);
  }
  return { format: 'text', properties };
}

/** What follows STORED AS. */
export function readFileFormat(reader: TokenReader): string {
  if (reader.accept('INPUTFORMAT')) {
    const format = byClass(storedByClass('inputFormat'), reader);
    reader.expect('OUTPUTFORMAT');
    reader.text();
    return format;
  }
  const stored = storedFormats().find(({ keywords }) => keywords && reader.accept(...keywords));
  if (stored) return stored.name;
  const words = storedFormats().flatMap(({ keywords }) => keywords?.[0] ?? []);
  return reader.unsupported(`A table is stored as ${words.slice(0, -1).join(', ')} or ${words.at(-1)}`);
}

/** What follows CACHED. */
export function readCacheClause(reader: TokenReader): CacheClause {
  const pool = reader.accept('IN') ? reader.text("a pool's name in quotes") : 'default';
  if (!reader.accept('WITH REPLICATION')) return { pool, replication: 1 };
  reader.expect('=');
  const replication = Number(reader.constant());
  if (!(Number.isInteger(replication) && replication > 0)) invalid('REPLICATION must be a whole number above 0');
  return { pool, replication };
}
