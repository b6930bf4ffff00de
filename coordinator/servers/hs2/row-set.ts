import type { Data } from 'apache-arrow';
import { type Column, SpringbokError, sumBy } from '../../../base/index.ts';
import {
  binary,
  bool,
  double,
  i8,
  i16,
  i32,
  i64,
  list,
  optional,
  required,
  struct,
  type ThriftType,
  type ValueOf,
  WIRE,
  type Writer,
} from '../../../connectors/thrift/index.ts';
import type { Slice } from '../kit/row-queue.ts';
import { type ClientType, clientTypeOf, SPELLINGS } from './column-types.ts';

/** Makes the function that writes one row's value of a batch's column. */
type ValueWriter = (writer: Writer, data: Data, type: ClientType) => (row: number) => void;

interface ColumnPage {
  readonly type: ClientType;
  readonly index: number;
  readonly slices: readonly Slice[];
}

const rowsIn = (slices: readonly Slice[]): number => sumBy(slices, ({ start, end }) => end - start);

const writeBytes: ValueWriter = (writer, { values, valueOffsets }, type) => {
  const bytes = Buffer.from(values.buffer, values.byteOffset, values.byteLength);
  const spelling = SPELLINGS[type.name];
  return (row) => {
    const start: number = valueOffsets[row];
    const end: number = valueOffsets[row + 1];
    if (spelling?.mayDiffer(bytes, start, end)) writer.string(spelling.mend(bytes.toString('latin1', start, end)));
    else writer.slice(bytes, start, end);
  };
};

const writeBit: ValueWriter = (writer, { values, offset }) => {
  return (row) => writer.i8((values[(offset + row) >> 3] >> ((offset + row) & 7)) & 1);
};

/** A list of values, with `blank` for each NULL, and then a bitmap of the NULLs. */
function column<Value>(
  item: ThriftType<Value>,
  blank: Value,
  valueWriter: ValueWriter = (writer, data) => (row) => item.write(writer, data.values[row]),
): ThriftType<ColumnPage> {
  return {
    wire: WIRE.struct,
    read: () => {
      throw new SpringbokError('INTERNAL', 'A server reads no results');
    },
    write: (writer, { type, index, slices }) => {
      const count = rowsIn(slices);
      const nulls = Buffer.alloc(Math.ceil(count / 8));
      let position = 0;
      writer.field(WIRE.list, 1);
      writer.i8(item.wire);
      writer.i32(count);
      for (const { batch, start, end } of slices) {
        const data = batch.data.children[index] as Data;
        const writeValue = valueWriter(writer, data, type);
        const hasNulls = data.nullCount > 0;
        for (let row = start; row < end; row++, position++) {
          if (!hasNulls || data.getValid(row)) writeValue(row);
          else {
            item.write(writer, blank);
            nulls[position >> 3] = (nulls[position >> 3] as number) | (1 << (position & 7));
          }
        }
      }
      writer.field(WIRE.binary, 2);
      binary.write(writer, nulls);
      writer.i8(WIRE.stop);
    },
  };
}

const bytesColumn = column(binary, Buffer.alloc(0), writeBytes);

/** A union, here keyed by the kernel type that the values were cast to. */
const AnyColumn = struct({
  BOOLEAN: optional(1, column(bool, false, writeBit)),
  TINYINT: optional(2, column(i8, 0)),
  SMALLINT: optional(3, column(i16, 0)),
  INTEGER: optional(4, column(i32, 0)),
  BIGINT: optional(5, column(i64, 0n)),
  DOUBLE: optional(6, column(double, 0)),
  VARCHAR: optional(7, bytesColumn),
  JSON: optional(7, bytesColumn),
  BLOB: optional(8, bytesColumn),
});

export const RowSet = struct({
  firstRow: required(1, i64),
  /** Only protocols before V6 fill this. */
  rows: required(2, list(struct({}))),
  columns: required(3, list(AnyColumn)),
});

export function rowSetOf(columns: readonly Column[], slices: readonly Slice[], firstRow = 0): ValueOf<typeof RowSet> {
  const types = columns.map(({ type }) => clientTypeOf(type));
  return {
    firstRow: BigInt(firstRow),
    rows: [],
    columns: types.map((type, index) => ({ [type.cast]: { type, index, slices } })),
  };
}
