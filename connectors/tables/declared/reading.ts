import { type Column, foldName, parseType, rewriteScalarsSql } from '../../../base/index.ts';
import type { AvroLayout } from '../../formats/avro/merge.ts';
import { cannotRead } from '../../storage/failures.ts';
import type { Reading } from './connector.ts';
import { conversionSql } from './conversion.ts';
import type { DeclaredColumn } from './declared-table.ts';
import type { StoredFile } from './stored-files.ts';

/** The name under which a row's file is known, as in Hive. */
export const FILE_COLUMN: Column = { name: 'input__file__name', type: 'VARCHAR' };

/** For each requested column, the file's own one, if it has any. */
export function storedColumns({ schema }: StoredFile, requested: readonly Column[]): Array<Column | undefined> {
  const byName = new Map(schema.columns.map((column) => [foldName(column.name), column]));
  return requested.map(({ name }) => byName.get(foldName(name)));
}

function unpaddedSql(value: string, type: string, padded: readonly boolean[] | undefined): string {
  return rewriteScalarsSql(value, parseType(type), (text, _, at) =>
    (padded?.[at] ?? true) ? `rtrim(${text}, ' ')` : text,
  );
}

/** A partition column takes the partition's value even if the file has a column of its name, as in Hive. */
export function readingOf(
  file: StoredFile,
  requested: readonly Column[],
  declared: ReadonlyMap<string, DeclaredColumn>,
): Reading {
  const own = storedColumns(file, requested);
  const columns: Array<Reading['scan']['columns'][number]> = [];
  const add = ({ name, type }: Column, fromPath: boolean): string =>
    `c${columns.push({ name, type, stored: !fromPath, fromPath }) - 1}`;
  const converts = requested.some(({ name, type }, at) => declared.has(name) && (own[at]?.type ?? type) !== type);
  const fileSql = converts ? add(FILE_COLUMN, true) : 'NULL';
  const writerZone = file.formatName === 'avro' ? (file.schema.layout as AvroLayout).writerZone : undefined;
  const list = requested.map((column, position) => {
    const stored = own[position];
    const traits = declared.get(column.name);
    if (!traits) return add(column, true);
    if (traits.hasDefault && (!stored || file.isText)) {
      const problem = `it may lack column '${column.name}', whose default value is not supported`;
      throw cannotRead('UNSUPPORTED', file.file.location, problem);
    }
    if (!stored) return `CAST(NULL AS ${column.type})`;
    const site = { column: column.name, fileSql, isText: file.isText, writerZone };
    const value = conversionSql(add(stored, false), stored.type, column.type, site);
    return traits.isPadded ? unpaddedSql(value, column.type, traits.paddedScalars) : value;
  });
  return { scan: { format: file.formatName, layout: file.schema.layout, columns }, list };
}
