import { type Column, type DataType, parseType, SpringbokError } from '../../../base/index.ts';
import { hadoopUser } from '../../storage/access/access.ts';
import { isLocal } from '../../storage/locations.ts';
import type { StorageContext } from '../../storage/storage.ts';
import { propertiesOf } from '../../tables/declared/hive-properties.ts';
import type { NewTable } from '../source.ts';
import type { HiveField, HiveTable, TableName } from './api.ts';
import { hiveScalarName } from './types.ts';

// The records of new tables, as Hive's own CREATE TABLE makes them.

const HIVE = 'org.apache.hadoop.hive';
const LINES = ['org.apache.hadoop.mapred.TextInputFormat', `${HIVE}.ql.io.HiveIgnoreKeyTextOutputFormat`] as const;

const CLASSES: Readonly<Record<string, readonly [input: string, output: string, serde: string]>> = {
  parquet: [
    `${HIVE}.ql.io.parquet.MapredParquetInputFormat`,
    `${HIVE}.ql.io.parquet.MapredParquetOutputFormat`,
    `${HIVE}.ql.io.parquet.serde.ParquetHiveSerDe`,
  ],
  avro: [
    `${HIVE}.ql.io.avro.AvroContainerInputFormat`,
    `${HIVE}.ql.io.avro.AvroContainerOutputFormat`,
    `${HIVE}.serde2.avro.AvroSerDe`,
  ],
  orc: [`${HIVE}.ql.io.orc.OrcInputFormat`, `${HIVE}.ql.io.orc.OrcOutputFormat`, `${HIVE}.ql.io.orc.OrcSerde`],
  sequence: [
    'org.apache.hadoop.mapred.SequenceFileInputFormat',
    `${HIVE}.ql.io.HiveSequenceFileOutputFormat`,
    `${HIVE}.serde2.lazy.LazySimpleSerDe`,
  ],
  text: [...LINES, `${HIVE}.serde2.lazy.LazySimpleSerDe`],
  json: [...LINES, `${HIVE}.serde2.JsonSerDe`],
  csv: [...LINES, `${HIVE}.serde2.OpenCSVSerde`],
  regex: [...LINES, `${HIVE}.serde2.RegexSerDe`],
};

function refuse(problem: string): never {
  throw new SpringbokError('UNSUPPORTED', problem);
}

/** Hive keeps names in lower case. */
export function hiveName(name: string, what: string): string {
  if (/^\w{1,128}$/.test(name)) return name.toLowerCase();
  return refuse(`In a metastore, the name of a ${what} is ASCII letters, digits and underscores, unlike '${name}'`);
}

/** A location as Hadoop's file systems take it. A bare path would be on the default one. */
export const forHadoop = (location: string): string =>
  isLocal(location) ? `file:${location}` : location.replace(/^s3:/, 's3a:');

function fieldOf({ name, type, comment }: Column & { readonly comment?: string | undefined }): HiveField {
  const print = (part: DataType): string => {
    if (part.kind === 'list') return `array<${print(part.element)}>`;
    if (part.kind === 'map') return `map<${print(part.key)},${print(part.value)}>`;
    if (part.kind === 'struct')
      return `struct<${part.fields.map((field) => `${hiveName(field.name, 'field')}:${print(field.type)}`)}>`;
    const advice = 'Hive and Spark could not read it. Cast it, as to TIMESTAMP or STRING';
    return hiveScalarName(part) ?? refuse(`Column '${name}' of a metastore's table cannot be ${part.name}: ${advice}`);
  };
  return { name: hiveName(name, 'column'), type: print(parseType(type)), comment };
}

function serdeParameters({ format }: NewTable): Map<string, string> {
  const { 'skip.header.line.count': _, ...all } = propertiesOf(format);
  // Hive takes a digit for the value of a byte.
  const spell = (key: string, value: string): string =>
    key.endsWith('.delim') && /^\d$/.test(value) ? String(value.charCodeAt(0)) : value;
  const parameters = new Map(Object.entries(all).map(([key, value]) => [key, spell(key, value)]));
  // Until version 3, Hive misspelled this key.
  const between = parameters.get('collection.delim');
  if (between !== undefined) parameters.set('colelction.delim', between);
  return parameters.set('serialization.format', parameters.get('field.delim') ?? '1');
}

export function recordOf({ database, table: name }: TableName, table: NewTable, { access }: StorageContext): HiveTable {
  const { columns, partitionColumns, format, properties, comment, isExternal, location } = table;
  const [inputFormat, outputFormat, library] =
    CLASSES[format.name] ?? refuse(`A table of the format ${format.name} cannot be made in a metastore`);
  const serde = { library, parameters: serdeParameters(table) };
  const parameters = new Map(Object.entries(properties).filter(([key]) => !serde.parameters.has(key)));
  if (comment !== undefined) parameters.set('comment', comment);
  if (isExternal) parameters.set('EXTERNAL', 'TRUE');
  return {
    ...{ database, name: hiveName(name, 'table'), owner: hadoopUser(access), parameters },
    kind: isExternal ? 'EXTERNAL_TABLE' : 'MANAGED_TABLE',
    partitionKeys: partitionColumns.map(fieldOf),
    storage: {
      ...{ columns: columns.map(fieldOf), location: location && forHadoop(location), inputFormat, outputFormat, serde },
      ...{ bucketCount: -1, bucketColumns: [], parameters: new Map() },
    },
  };
}
