import { DataType, type Field, type RecordBatch } from 'apache-arrow';
import type { Column } from '../base/sql-text.ts';

const METADATA_KEY = 'springbok:type';

/** Writes each column's kernel type into its field's metadata, for where the Arrow type alone cannot tell it. */
export function noteKernelTypes(batch: RecordBatch, columns: readonly Column[]): void {
  columns.forEach(({ type }, index) => {
    batch.schema.fields[index]?.metadata.set(METADATA_KEY, type);
  });
}

export function kernelTypeOf(field: Field): string | undefined {
  return field.metadata.get(METADATA_KEY);
}

/** Even lossless Arrow brings an ENUM back as text, and a TUPLE as a struct. */
export function mayLoseKernelTypes(batch: RecordBatch): boolean {
  const mayLose = ({ type }: Field): boolean =>
    DataType.isDictionary(type) || DataType.isStruct(type) || (type.children ?? []).some(mayLose);
  return batch.schema.fields.some(mayLose);
}
