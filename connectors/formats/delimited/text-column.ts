import { type Data, Utf8 } from 'apache-arrow';
import { ColumnBuilder } from '../../column-builder.ts';
import { areUtf8 } from '../utf8-values.ts';
import { LineFault } from './syntax.ts';

/** One column's values in a block of lines. */
export class TextColumn extends ColumnBuilder {
  readonly #emptyIsNull: boolean;

  constructor(emptyIsNull: boolean) {
    super(new Utf8(), 1024);
    this.#emptyIsNull = emptyIsNull;
  }

  /** Takes back the value that is being gathered, if it is this one. */
  drop(value: Buffer): boolean {
    const start = this.words[this.length] as number;
    if (this.byteLength - start !== value.length || !value.equals(this.bytes.subarray(start, this.byteLength)))
      return false;
    this.byteLength = start;
    return true;
  }

  endValue(isNull = false): void {
    if (isNull || (this.#emptyIsNull && this.words[this.length] === this.byteLength)) this.addNull();
    else this.endBytes();
  }

  toData(name: string): Data<Utf8> {
    const data = this.finish() as Data<Utf8>;
    if (areUtf8(data.values, data.valueOffsets)) return data;
    throw new LineFault(`column '${name}' has bytes that are not valid UTF-8`);
  }
}
