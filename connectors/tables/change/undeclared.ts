import { type DataType, foldName, isOf, parseType } from '../../../base/index.ts';
import { cannotWrite } from '../../storage/failures.ts';
import type { DeclaredTable } from '../declared/declared-table.ts';
import type { StoredFile } from '../declared/stored-files.ts';

/** The paths of the fields in a file's value that its declared type leaves out. */
function undeclaredIn(own: DataType, declared: DataType, path: string): string[] {
  if (own.kind === 'list' && declared.kind === 'list')
    return undeclaredIn(own.element, declared.element, `${path}.element`);
  if (declared.kind === 'map') {
    const values = own.kind === 'struct' ? own.fields.map(({ type }) => type) : own.kind === 'map' ? [own.value] : [];
    const inKeys = own.kind === 'map' ? undeclaredIn(own.key, declared.key, `${path}.key`) : [];
    return [...inKeys, ...values.flatMap((value) => undeclaredIn(value, declared.value, `${path}.value`))];
  }
  // JSON with very many keys, or very deep ones, has no list of its fields.
  if (own.kind !== 'struct') return declared.kind === 'struct' && isOf(own, 'map', 'json') ? [`${path}.*`] : [];
  if (declared.kind !== 'struct') return [];
  return own.fields.flatMap(({ name, type }) => {
    const match = declared.fields.find((field) => foldName(field.name) === foldName(name));
    return match ? undeclaredIn(type, match.type, `${path}.${name}`) : [`${path}.${name}`];
  });
}

/** A rewrite writes only what the table declares, so it must not read a file that holds more. */
export function refuseUndeclared(file: StoredFile, table: DeclaredTable): StoredFile {
  const { format, schema } = file;
  // Only its reader sees what a line of text holds.
  if (format.refusingUndeclared) return { ...file, schema: format.refusingUndeclared(schema) };
  const recordOf = (columns: DeclaredTable['columns']): DataType => ({
    kind: 'struct',
    fields: columns.map(({ name, type }) => ({ name, type: parseType(type) })),
  });
  const own = format.heldColumns?.(file) ?? (file.isText ? format.merge([file], {}).columns : schema.columns);
  const lost = undeclaredIn(recordOf(own), recordOf(table.columns), '')
    .map((path) => path.slice(1))
    .find((path) => !table.droppedColumns?.includes(path.toLowerCase()));
  if (lost === undefined) return file;
  const problem = `rewriting it would lose '${lost}', which table ${table.name} does not declare`;
  const advice = `Add that to the table, or give it up with INSERT OVERWRITE ${table.name} SELECT * FROM ${table.name}`;
  throw cannotWrite('UNSUPPORTED', file.file.location, `${problem}. ${advice}`);
}
