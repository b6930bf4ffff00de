import { type Column, invalid, parseType, printType, SpringbokError, sameLetters } from '../../../../base/index.ts';
import type { AsOf } from '../../../contracts/connector.ts';
import type { PlanContext } from '../../../contracts/context.ts';
import { snapshotAsOf } from '../lake.ts';
import { ancestorsOf, currentSchema, currentSpec, type FieldJson } from '../metadata.ts';
import { lakeFieldsOf, pathOfField } from '../schema.ts';
import type { IcebergTable, OpenTable, Update } from '../table.ts';
import { checkVersion, commitUpdates } from './commit.ts';
import {
  type CommentedColumn,
  FieldMaker,
  type IcebergDefinition,
  type PartitionTerm,
  propertyUpdates,
  schemaUpdates,
  sortedIds,
  specUpdates,
} from './definition.ts';
import { setMain, withUpdates } from './updates.ts';

type ColumnAlteration =
  | { readonly action: 'add' | 'replace'; readonly columns: readonly CommentedColumn[]; readonly isLenient: boolean }
  | { readonly action: 'change'; readonly name: string; readonly to: Partial<CommentedColumn> }
  /** Gives all columns from those that the table has at the commit. */
  | { readonly action: 'revise'; revised(columns: readonly Column[]): readonly CommentedColumn[] }
  | { readonly action: 'comment'; readonly name: string; readonly comment: string | undefined }
  | { readonly action: 'drop'; readonly name: string; readonly isLenient: boolean };

/** A change that touches no data file. */
export type Alteration =
  | ColumnAlteration
  | { readonly action: 'partition'; readonly partitioning: readonly PartitionTerm[] }
  | { readonly action: 'properties'; readonly set: IcebergDefinition['properties']; readonly unset: readonly string[] }
  | { readonly action: 'rollback'; readonly to: AsOf };

function alteredFields(change: ColumnAlteration, table: IcebergTable, maker: FieldMaker): readonly FieldJson[] {
  const { fields } = currentSchema(table.metadata);
  const indexOf = (name: string): number => fields.findIndex((field) => sameLetters(field.name, name));
  if (change.action === 'revise') {
    const columns = lakeFieldsOf(fields, table).map(({ name, type }) => ({ name, type: printType(type) }));
    return maker.fieldsOf(change.revised(columns), fields);
  }
  if ('columns' in change) {
    if (change.action === 'replace') return maker.fieldsOf(change.columns, fields);
    const added = change.columns.filter(({ name }) => !change.isLenient || indexOf(name) < 0);
    return [...fields, ...maker.fieldsOf(added, [])];
  }
  const at = indexOf(change.name);
  const old = fields[at];
  if (!old && change.action === 'drop' && change.isLenient) return fields;
  if (!old) throw new SpringbokError('NOT_FOUND', `${table.name} has no column named ${change.name}`);
  if (change.action === 'drop') return fields.toSpliced(at, 1);
  if (change.action === 'comment') return fields.with(at, { ...old, doc: change.comment });
  const { name = old.name, type, comment } = change.to;
  const typed = type === undefined ? old : maker.fieldOf(old.name, parseType(type), old);
  return fields.with(at, { ...typed, name, doc: comment ?? old.doc ?? undefined });
}

function checkFields(fields: readonly FieldJson[], table: IcebergTable): void {
  const { metadata } = table;
  const schema = currentSchema(metadata);
  if (fields.length === 0) invalid("A table's last column cannot be dropped");
  for (const [at, { name, id }] of fields.entries()) {
    if (name === '' || name.includes('\0')) invalid("A column's name cannot be empty or hold a NUL character");
    if (fields.findIndex((other) => sameLetters(other.name, name)) < at)
      invalid(`There would be two columns named ${name}. Give one another name`);
    if (currentSpec(metadata).fields.some((field) => field.name === name && field['source-id'] !== id))
      invalid(`${name} is the name of a partition field of ${table.name}`);
  }
  const uses = {
    // Iceberg's own libraries fail on a table that lacks the source of an earlier spec.
    'is or was partitioned': metadata['partition-specs'].flatMap((spec) => spec.fields.map((one) => one['source-id'])),
    'is sorted': sortedIds(metadata),
    'knows its rows': schema['identifier-field-ids'] ?? [],
  };
  for (const [use, ids] of Object.entries(uses)) {
    const lost = ids.flatMap((id) => (pathOfField(id, fields) ? [] : (pathOfField(id, schema.fields)?.at(-1) ?? [])));
    if (lost[0]) invalid(`${lost[0].name} cannot be dropped: ${table.name} ${use} by it`);
  }
  lakeFieldsOf(fields, table);
}

function rollbackUpdates(to: AsOf, table: IcebergTable): Update[] {
  const { metadata, name } = table;
  const ancestors = ancestorsOf(metadata, metadata['current-snapshot-id']);
  const target = 'time' in to ? ancestors.find((one) => one['timestamp-ms'] <= to.time) : snapshotAsOf(table, to);
  if (!target) invalid(`${name} has no snapshot that old. DESCRIBE HISTORY lists its snapshots`);
  const id = target['snapshot-id'];
  if (!ancestors.includes(target)) invalid(`The snapshot ${id} is no ancestor of the current one of ${name}`);
  return target === ancestors[0] ? [] : [setMain(metadata, id)];
}

function updatesOf(change: Alteration, table: IcebergTable): Update[] {
  const { metadata } = table;
  if (change.action === 'properties') {
    const removals = change.unset.filter((key) => Object.hasOwn(metadata.properties, key));
    const updates = propertyUpdates(change.set, metadata);
    checkVersion(withUpdates(table, updates));
    return removals.length > 0 ? [...updates, { action: 'remove-properties', removals }] : updates;
  }
  checkVersion(table);
  const schema = currentSchema(metadata);
  if (change.action === 'rollback') return rollbackUpdates(change.to, table);
  if (change.action === 'partition') return specUpdates(change.partitioning, schema.fields, metadata);
  const maker = new FieldMaker(metadata);
  const fields = alteredFields(change, table, maker);
  checkFields(fields, table);
  return schemaUpdates(fields, maker.lastId, metadata, schema['identifier-field-ids']);
}

export async function alterIceberg(open: OpenTable, change: Alteration, context: PlanContext): Promise<void> {
  await open.store.checkWritable(open.table, context);
  await commitUpdates(open, (current) => updatesOf(change, current), context);
}
