import { Binary, type Data, Float64, Int64, makeData, Utf8 } from 'apache-arrow';
import { Refusal } from '../../formats/file-errors.ts';
import { areUtf8 } from '../../formats/utf8-values.ts';
import type { DeclaredColumn } from './create-table.ts';
import { EMPTY_BLOB, EMPTY_TEXT, highWord, INT64, isText, lengthOf, lowWord, NULL, numberAt, REAL } from './row.ts';
import { affinityOf, type ValueSink } from './schema.ts';

/** Shorter values are copied more quickly by a loop than by a call. */
const SHORT_BYTES = 48;

type Carrier = 'integers' | 'reals' | 'texts' | 'moments' | 'bytes';

const CARRIERS: Readonly<Record<string, Carrier>> = {
  BIGINT: 'integers',
  BOOLEAN: 'integers',
  DOUBLE: 'reals',
  VARCHAR: 'texts',
  BLOB: 'bytes',
};

/** Gathers a column's values as Arrow, in a form that the kernel casts to the column's type. */
export class ColumnBuilder implements ValueSink {
  readonly #column: DeclaredColumn;
  readonly #carrier: Carrier;
  readonly #decoder: InstanceType<typeof TextDecoder> | undefined;
  readonly #validity: Uint8Array;
  /** Two words for each number, or the offsets of texts. */
  readonly #words: Int32Array;
  readonly #reals: Float64Array;
  #bytes = Buffer.allocUnsafeSlow(1024);
  #length = 0;
  #nullCount = 0;
  byteLength = 0;

  constructor(column: DeclaredColumn, type: string, encoding: string, capacity: number) {
    this.#column = column;
    this.#carrier = CARRIERS[type] ?? 'moments';
    this.#decoder = encoding === 'utf-8' ? undefined : new TextDecoder(encoding, { ignoreBOM: true });
    this.#validity = new Uint8Array(Math.ceil(capacity / 64) * 8).fill(0xff);
    this.#words = new Int32Array(2 * capacity);
    this.#reals = new Float64Array(this.#words.buffer);
  }

  add(type: number, bytes: Buffer, at: number): void {
    const row = this.#length++;
    const carrier = this.#carrier;
    const isNull = type === NULL || (type === EMPTY_TEXT && carrier !== 'texts' && carrier !== 'bytes');
    if (isNull) {
      (this.#validity[row >> 3] as number) &= ~(1 << (row & 7));
      this.#nullCount++;
    }
    if (carrier === 'integers') {
      const low = isNull ? 0 : lowWord(type, bytes, at);
      this.#words[2 * row] = low;
      this.#words[2 * row + 1] = highWord(type, bytes, at, low);
    } else if (carrier === 'reals') this.#reals[row] = isNull ? 0 : numberAt(type, bytes, at);
    else {
      if (type >= EMPTY_BLOB && !(this.#decoder && isText(type))) this.#append(bytes, at, lengthOf(type));
      else if (!isNull) {
        const text = Buffer.from(this.#textOf(type, bytes, at));
        this.#append(text, 0, text.length);
      }
      this.#words[row + 1] = this.byteLength;
    }
  }

  /** The values so far, in memory that the next ones overwrite. */
  take(): Data {
    const [length, nullCount, byteLength] = [this.#length, this.#nullCount, this.byteLength];
    const common = { length, nullCount, nullBitmap: this.#validity.slice() };
    [this.#length, this.#nullCount, this.byteLength] = [0, 0, 0];
    this.#validity.fill(0xff);
    if (this.#carrier === 'integers')
      return makeData({ type: new Int64(), ...common, data: new BigInt64Array(this.#words.buffer) });
    if (this.#carrier === 'reals') return makeData({ type: new Float64(), ...common, data: this.#reals });
    const parts = {
      ...common,
      valueOffsets: this.#words.subarray(0, length + 1),
      data: this.#bytes.subarray(0, byteLength),
    };
    if (this.#carrier === 'bytes') return makeData({ type: new Binary(), ...parts });
    if (areUtf8(parts.data, parts.valueOffsets)) return makeData({ type: new Utf8(), ...parts });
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

  #append(source: Buffer, start: number, length: number): void {
    const at = this.byteLength;
    if (at + length > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes.subarray(0, at)], 2 * at + length);
    const target = this.#bytes;
    if (length > SHORT_BYTES) source.copy(target, at, start, start + length);
    else for (let index = 0; index < length; index++) target[at + index] = source[start + index] as number;
    this.byteLength = at + length;
  }
}
