import {
  type Data,
  DataType,
  type Field,
  type RecordBatch,
  RecordBatchReader,
  RecordBatchStreamWriter,
} from 'apache-arrow';
import { SpringbokError } from '../base/errors.ts';
import type { Column } from '../base/index.ts';

/** `apache-arrow` merges fields by name, which would give two columns of one name the same type. */
export function withUniqueNames(fields: readonly Field[]): Field[] {
  const reserved = new Set(fields.map((field) => field.name));
  const used = new Set<string>();
  return fields.map((field) => {
    let name = field.name;
    for (let suffix = 1; used.has(name) || (name !== field.name && reserved.has(name)); suffix++) {
      name = `${field.name}_${suffix}`;
    }
    used.add(name);
    return name === field.name ? field : field.clone({ name });
  });
}

class PieceWriter extends RecordBatchStreamWriter {
  readonly pieces: Uint8Array[] = [];

  protected override _write(piece: Uint8Array | Int32Array): this {
    if (piece.byteLength > 0) this.pieces.push(new Uint8Array(piece.buffer, piece.byteOffset, piece.byteLength));
    return this;
  }
}

/** Gives a batch as a whole Arrow IPC stream, in pieces that share the batch's memory. */
export function encodeBatch(batch: RecordBatch): Uint8Array[] {
  const writer = new PieceWriter();
  writer.write(batch);
  writer.finish();
  return writer.pieces;
}

export function decodeBatch(bytes: Uint8Array): RecordBatch {
  const [batch, another] = RecordBatchReader.from(bytes).readAll();
  if (!batch || another) throw new SpringbokError('INTERNAL', 'Expected an Arrow stream of one batch');
  return batch;
}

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

/**
 * Arrow counts an interval's time in nanoseconds, and the kernel lets them overflow. That leaves a count that is no whole
 * number of microseconds.
 */
export function refuseWrappedIntervals(data: Data): void {
  for (const child of data.children) refuseWrappedIntervals(child);
  if (!DataType.isInterval(data.type)) return;
  const { values, length } = data;
  for (let row = 0; row < length; row++) {
    const remainder = (values[4 * row + 3] * (2 ** 32 % 1000) + (values[4 * row + 2] >>> 0)) % 1000;
    if (remainder !== 0 && data.getValid(row)) {
      const advice = 'Count it in days, or cast it to VARCHAR';
      throw new SpringbokError('LIMIT_EXCEEDED', `An interval has more than 2,562,047 hours. ${advice}`);
    }
  }
}
