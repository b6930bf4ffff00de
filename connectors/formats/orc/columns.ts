import type { Data, DataType, Field } from 'apache-arrow';
import { dataOf, type Parts } from '../arrow-data.ts';
import { Refusal } from '../file-errors.ts';
import { allOf, type Batch, packFlags, type Rows, readOffsets, spreadBytes } from './batch.ts';
import { Booleans, Bytes } from './byte-runs.ts';
import { type ColumnSource, type PartsReader, readByteValues, scalarReader } from './scalars.ts';
import { type OrcType, typedOf } from './types.ts';

/** Reads the next rows. A row in which the column's parent is NULL takes nothing from its streams. */
export type ColumnReader = (parent: Rows, batch: Batch) => Data;

export type SourceOf = (id: number) => ColumnSource & { readonly hasNulls: boolean };

const childTypeOf = (type: DataType): DataType => (type.children[0] as Field).type;

function dataOfRows(type: DataType, { length, valueCount, flags }: Rows, parts: Parts, batch: Batch): Data {
  return dataOf(type, length, length - valueCount, flags && packFlags(flags, batch), parts);
}

/** Gives the function that finds which of the next rows have a value. */
export function presenceReader(source: ReturnType<SourceOf>): (parent: Rows, batch: Batch) => Rows {
  if (!source.hasNulls) return (parent) => parent;
  const present = new Booleans(source.stream('present'));
  return (parent, batch) => {
    const flags = batch.bytes(parent.length);
    const valueCount = present.read(flags, parent.valueCount);
    return valueCount === parent.valueCount
      ? parent
      : { length: parent.length, valueCount, flags: spreadBytes(flags, parent) };
  };
}

/** The rows of a union that hold one of its branches. */
function rowsOfBranch(branch: number, tags: Uint8Array, rows: Rows, batch: Batch): Rows {
  const flags = batch.bytes(rows.length);
  let valueCount = 0;
  for (let row = 0; row < rows.length; row++) {
    const flag = tags[row] === branch && rows.flags?.[row] !== 0 ? 1 : 0;
    flags[row] = flag;
    valueCount += flag;
  }
  return { length: rows.length, valueCount, flags };
}

function nestedReader(type: OrcType, arrowType: DataType, source: ColumnSource, sourceOf: SourceOf): PartsReader {
  const readers = type.children.map((child) => columnReader(child, sourceOf));
  const readAll = (rows: Rows, batch: Batch): Data[] => readers.map((read) => read(rows, batch));
  if (type.kind === 'struct') return (rows, batch) => ({ children: readAll(rows, batch) });
  if (type.kind === 'union') {
    const bytes = new Bytes(source.stream('data'));
    return (rows, batch) => {
      const values = readByteValues(bytes, rows, batch);
      if (values.some((tag) => tag >= readers.length)) throw new Error('a union lacks the branch that a value names');
      const branches = readers.map((read, branch) => read(rowsOfBranch(branch, values, rows, batch), batch));
      return { children: [dataOfRows(childTypeOf(arrowType), rows, { values }, batch), ...branches] };
    };
  }
  const lengths = source.integers('length');
  return (rows, batch) => {
    const offsets = readOffsets(lengths, rows, batch);
    const items = allOf(offsets[rows.length] as number);
    const children = readAll(items, batch);
    if (type.kind === 'list') return { offsets, children };
    if (children[0]?.nullCount) throw new Refusal('BAD_DATA', `column "${source.column}" has a map with a NULL key`);
    return { offsets, children: [dataOfRows(childTypeOf(arrowType), items, { children }, batch)] };
  };
}

export function columnReader(type: OrcType, sourceOf: SourceOf): ColumnReader {
  const [source, [, arrowType]] = [sourceOf(type.id), typedOf(type)];
  const readPresence = presenceReader(source);
  const readParts =
    type.children.length > 0 ? nestedReader(type, arrowType, source, sourceOf) : scalarReader(type, source);
  return (parent, batch) => {
    const rows = readPresence(parent, batch);
    return dataOfRows(arrowType, rows, readParts(rows, batch), batch);
  };
}

export function emptyColumn(type: DataType): Data {
  return dataOf(type, 0, 0, undefined, { children: (type.children ?? []).map((child) => emptyColumn(child.type)) });
}
