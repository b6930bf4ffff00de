import { Field, makeData, RecordBatch, Schema, Struct } from 'apache-arrow';
import { type Column, SpringbokError } from '../../kernel/index.ts';
import { BytesWriter, type ColumnWriter, ListWriter, MisfitValue, NumberWriter } from './column-writers.ts';
import type { Cell, Decoding, Dialect } from './dialect.ts';
import { decimalShape, MAX_DECIMAL_DIGITS } from './remote-type.ts';
import type { SqlScan } from './scan.ts';
import { MEASURE_OPTION } from './server.ts';

const BATCH_ROWS = 16_384;
const BATCH_BYTES = 8 << 20;

/** The kernel would round a decimal with too many digits, and has no NaN. */
function decimalDecoding(precision: number, scale: number): Decoding {
  const fitting = new RegExp(`^-?0*\\d{0,${precision - scale}}(?:\\.\\d{0,${scale}}0*)?$`);
  return { arrow: 'text', convert: (text) => (fitting.test(text) ? text : undefined) };
}

function writerFor(type: string, dialect: Dialect, isItem = false): ColumnWriter {
  if (type.endsWith('[]')) {
    return new ListWriter(writerFor(type.slice(0, -2), dialect, true), isItem ? undefined : dialect.parseArray);
  }
  const decimal = decimalShape(type);
  const decoding = decimal ? decimalDecoding(decimal.precision, decimal.scale) : dialect.decoding(type);
  return decoding.arrow === 'number' ? new NumberWriter(decoding.convert) : new BytesWriter(decoding);
}

function misfitError(table: string, { name, type }: Column, value: string): SpringbokError {
  const advice =
    decimalShape(type)?.precision === MAX_DECIMAL_DIGITS
      ? `Add ${MEASURE_OPTION}=all to the options in the source's URL, so that every row decides the type`
      : 'Filter such rows out, or read the column as text through a view';
  const message = `Column '${name}' of ${table} holds ${value.slice(0, 80)}, which does not fit ${type}. ${advice}`;
  return new SpringbokError('BAD_DATA', message);
}

/** Turns a driver's rows into Arrow batches. Most values stay text, which the kernel casts. */
export class RowBatcher {
  readonly #scan: SqlScan;
  readonly #dialect: Dialect;
  #writers: ColumnWriter[];
  #rows = 0;
  #bytes = 0;

  constructor(scan: SqlScan, dialect: Dialect) {
    this.#scan = scan;
    this.#dialect = dialect;
    this.#writers = this.#newWriters();
  }

  get isFull(): boolean {
    return this.#rows >= BATCH_ROWS || this.#bytes >= BATCH_BYTES;
  }

  add(row: readonly Cell[]): void {
    const writers = this.#writers;
    let index = 0;
    try {
      for (; index < writers.length; index++) this.#bytes += (writers[index] as ColumnWriter).add(row[index] as Cell);
    } catch (error) {
      if (!(error instanceof MisfitValue)) throw error;
      throw misfitError(this.#scan.table, this.#scan.columns[index] as Column, error.message);
    }
    this.#rows++;
  }

  take(): RecordBatch {
    const children = this.#writers.map((writer) => writer.finish());
    const fields = children.map((child, index) => new Field(`c${index}`, child.type, true));
    const data = makeData({ type: new Struct(fields), length: this.#rows, nullCount: 0, children });
    this.#writers = this.#newWriters();
    this.#rows = 0;
    this.#bytes = 0;
    return new RecordBatch(new Schema(fields), data);
  }

  #newWriters(): ColumnWriter[] {
    return this.#scan.columns.map(({ type }) => writerFor(type, this.#dialect));
  }
}
