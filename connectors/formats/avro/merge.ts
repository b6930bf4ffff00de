import { sizedCache } from '../../../base/caches.ts';
import {
  type Field,
  type Group,
  groupByName,
  messageOf,
  printType,
  SpringbokError,
  sumBy,
} from '../../../base/index.ts';
import type { FormatOptions, InspectedFile, MergedSchema } from '../format.ts';
import type { WriterZone } from '../writer-zone.ts';
import { fileError } from './errors.ts';
import { evolveRecord } from './evolution.ts';
import { parseSchema, type RecordType } from './schema.ts';
import { columnsOf, holderOf } from './sql-types.ts';

export interface AvroProfile {
  /** The schema's text in the file's header. */
  readonly schema: string;
  readonly writerZone: WriterZone | undefined;
  readonly estimatedRows: number;
  readonly pieceBytes: number;
}

export interface AvroLayout {
  /** The schemas whose aliases and defaults apply to every file. */
  readonly readerSchemas: readonly string[];
}

type Occurrence = Field & { readonly location: string };

/** May match a schema that has no alias or default, which only costs time. */
const ALIAS_OR_DEFAULT = /"aliases"\s*:|"default"\s*:(?!\s*null)/;

/** Both caches are weighed by the length of their schemas' text. */
const parsedSchemas = sizedCache<RecordType>(8 << 20);
const knownColumns = sizedCache<readonly Field[]>(16 << 20);

export function parsedSchema(text: string): RecordType {
  const known = parsedSchemas.get(text);
  if (known) return known;
  const record = parseSchema(text, false);
  // This refuses a schema that is too large, before anything else walks it.
  columnsOf(record);
  parsedSchemas.set(text, record, { size: text.length });
  return record;
}

function occurrencesIn({ file, profile }: InspectedFile<AvroProfile>, readerSchemas: readonly string[]): Occurrence[] {
  const key = [profile.schema, ...readerSchemas].join('\0');
  try {
    const columns =
      knownColumns.get(key) ?? columnsOf(evolveRecord(parsedSchema(profile.schema), readerSchemas.map(parsedSchema)));
    knownColumns.set(key, columns, { size: key.length });
    return columns.map((field) => ({ ...field, location: file.location }));
  } catch (error) {
    throw fileError(file.location, error);
  }
}

function mergedType(occurrences: Group<Occurrence>): string {
  const distinct = [...new Map(occurrences.map((field) => [JSON.stringify(field.type), field])).values()];
  const type = holderOf(distinct.map((field) => field.type));
  if (type) return printType(type);
  const examples = distinct.slice(0, 4).map((field) => `${printType(field.type)} in '${field.location}'`);
  const problem = `No one type holds column "${occurrences[0].name}", which is ${examples.join(' and ')}`;
  throw new SpringbokError('BAD_DATA', `${problem}. Read these files apart`);
}

function checkTableSchema(text: string): string {
  try {
    parsedSchema(text);
    return text;
  } catch (error) {
    const reason = error instanceof SyntaxError ? 'it is not JSON' : messageOf(error);
    throw new SpringbokError('BAD_DATA', `Cannot read the table's Avro schema: ${reason}`);
  }
}

/** A declared table gives its own schema as the option `schema`. Without it, the files' schemas stand in for one. */
export function merge(files: readonly InspectedFile<AvroProfile>[], options: FormatOptions): MergedSchema<AvroLayout> {
  const bySchema = new Map(files.map((file) => [file.profile.schema, file]));
  const ofFiles = bySchema.size > 1 ? [...bySchema.keys()] : [];
  const schemas = typeof options.schema === 'string' ? [options.schema] : ofFiles;
  const readerSchemas = schemas.some((schema) => ALIAS_OR_DEFAULT.test(schema)) ? schemas.map(checkTableSchema) : [];
  const groups = groupByName([...bySchema.values()].flatMap((file) => occurrencesIn(file, readerSchemas)));
  return {
    columns: [...groups.values()].map((group) => ({ name: group[0].name, type: mergedType(group) })),
    estimatedRows: sumBy(files, ({ profile }) => profile.estimatedRows),
    writerZone: files.length === 1 ? files[0]?.profile.writerZone : undefined,
    layout: { readerSchemas },
  };
}
