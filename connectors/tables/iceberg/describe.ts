import { dateText } from '../../../kernel/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { columnsOfFields } from '../lake/snapshot.ts';
import { CONTENT, readEntries, readManifestList } from './manifests.ts';
import { currentSchema, currentSnapshot, currentSpec } from './metadata.ts';
import type { TypedField } from './partitioning.ts';
import { lakeFieldsOf, pathInAnySchema } from './schema.ts';
import { type IcebergTable, locate } from './table.ts';
import { textOfValue, type Value } from './values.ts';
import type { IcebergDefinition } from './write/definition.ts';

export interface ListedFile {
  readonly location: string;
  readonly size: number;
  /** Undefined for a delete file. */
  readonly rows: number | undefined;
  readonly partition: string;
}

export async function describeIceberg(table: IcebergTable, context: PlanContext): Promise<IcebergDefinition> {
  const { metadata } = table;
  const { fields } = currentSchema(metadata);
  const columns = await columnsOfFields(lakeFieldsOf(fields, table), context);
  return {
    columns: columns.map((column, at) => ({ ...column, comment: fields[at]?.doc ?? undefined })),
    partitioning: currentSpec(metadata).fields.map(({ transform, 'source-id': id }) => ({
      column: (pathInAnySchema(id, metadata) ?? []).map(({ name }) => name).join('.'),
      transform,
    })),
    properties: { ...metadata.properties, 'format-version': String(metadata['format-version']) },
  };
}

/** As Iceberg spells it in a folder's name. */
function shownValue(value: Value, { transform, type }: TypedField): string {
  const count = Number(value);
  const padded = (number: number): string => String(number).padStart(2, '0');
  if (transform === 'year') return String(1970 + count);
  if (transform === 'month') return `${1970 + Math.floor(count / 12)}-${padded((((count % 12) + 12) % 12) + 1)}`;
  if (transform === 'hour') return `${dateText(Math.floor(count / 24))}-${padded(((count % 24) + 24) % 24)}`;
  return type ? textOfValue(value, type) : String(value);
}

/** The data files and the delete files of the current snapshot. */
export async function listIcebergFiles(table: IcebergTable, context: PlanContext): Promise<ListedFile[]> {
  const manifests = await readManifestList(currentSnapshot(table.metadata), table, context);
  return (await readEntries(manifests, table, context)).map(({ file, partition: { spec, values } }) => ({
    location: locate(table, file.file_path),
    size: file.file_size_in_bytes,
    rows: file.content === CONTENT.data ? file.record_count : undefined,
    partition: spec.fields
      .map((field, at) => `${field.name}=${values[at] === null ? 'NULL' : shownValue(values[at] as Value, field)}`)
      .join('/'),
  }));
}
