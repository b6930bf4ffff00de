import { Binary, type Data, type DataType, Float64, Int64, Type, Utf8 } from 'apache-arrow';
import { ColumnBuilder } from '../../column-builder.ts';
import { Refusal } from '../../formats/file-errors.ts';
import { areUtf8 } from '../../formats/utf8-values.ts';
import type { DeclaredColumn } from './create-table.ts';
import { EMPTY_BLOB, EMPTY_TEXT, highWord, INT64, isText, lengthOf, lowWord, NULL, numberAt, REAL } from './row.ts';
import { affinityOf, type ValueSink } from './schema.ts';

/** The Arrow type that the kernel casts to a column's type. Dates and times travel as text. */
const CARRIERS: Readonly<Record<string, DataType>> = {
  BIGINT: new Int64(),
  BOOLEAN: new Int64(),
  DOUBLE: new Float64(),
  BLOB: new Binary(),
};

/** Gathers a column's values as Arrow. */
export class ValueCollector implements ValueSink {
  builder: ColumnBuilder;
  readonly #column: DeclaredColumn;
  readonly #carrier: DataType;
  readonly #carrierId: Type;
  readonly #emptyIsNull: boolean;
  readonly #decoder: InstanceType<typeof TextDecoder> | undefined;

  constructor(column: DeclaredColumn & { readonly type: string }, encoding: string) {
    const { type } = column;
    this.#column = column;
    this.#carrier = CARRIERS[type] ?? new Utf8();
    this.#carrierId = this.#carrier.typeId;
    this.#emptyIsNull = type !== 'VARCHAR' && type !== 'BLOB';
    this.#decoder = encoding === 'utf-8' ? undefined : new TextDecoder(encoding, { ignoreBOM: true });
    this.builder = new ColumnBuilder(this.#carrier, 0);
  }

  add(type: number, bytes: Buffer, at: number): void {
    const { builder } = this;
    if (type === NULL || (type === EMPTY_TEXT && this.#emptyIsNull)) builder.addNull();
    else if (this.#carrierId === Type.Int) {
      const low = lowWord(type, bytes, at);
      builder.addInt64(low, highWord(type, bytes, at, low));
    } else if (this.#carrierId === Type.Float) builder.addDouble(numberAt(type, bytes, at));
    else {
      if (type >= EMPTY_BLOB && !(this.#decoder && isText(type))) builder.append(bytes, at, at + lengthOf(type));
      else {
        const text = Buffer.from(this.#textOf(type, bytes, at));
        builder.append(text, 0, text.length);
      }
      builder.endBytes();
    }
  }

  /** The values since the last call. */
  take(): Data {
    const data = this.builder.finish();
    this.builder = new ColumnBuilder(this.#carrier, data.length + (data.length >> 4));
    if (this.#carrierId !== Type.Utf8 || areUtf8(data.values, data.valueOffsets)) return data;
    throw new Refusal(
      'BAD_DATA',
      `its column "${this.#column.name}" has text that is not valid UTF-8. The others can be read`,
    );
  }

  /** A number keeps all its digits, and a real its point. */
  #textOf(type: number, bytes: Buffer, at: number): string {
    if (type >= EMPTY_BLOB) return this.#decoder?.decode(bytes.subarray(at, at + lengthOf(type))) ?? '';
    if (type === REAL || affinityOf(this.#column.declaredType) === 'real') {
      return String(numberAt(type, bytes, at)).replace(/^-?\d+$/, '$&.0');
    }
    return String(type === INT64 ? bytes.readBigInt64BE(at) : numberAt(type, bytes, at));
  }
}
