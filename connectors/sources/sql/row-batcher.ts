import type { RecordBatch } from 'apache-arrow';
import { type Column, MAX_PRECISION, SpringbokError, scalarOf } from '../../../base/index.ts';
import { buildBatch, type ValueType } from '../../batch-builder.ts';
import type { Cell, Decoding, Dialect } from './dialect.ts';
import { itemOf } from './remote-type.ts';
import { MEASURE_OPTION, WIDE_OPTION } from './server.ts';

/** Small batches let the driver's rows die young, which spares the garbage collector. */
const BATCH_ROWS = 2048;
const BATCH_BYTES = 8 << 20;

interface Scanned {
  readonly table: string;
  readonly columns: readonly Column[];
}

interface ColumnDecoding {
  readonly arrow: ValueType;
  readonly convert?: Decoding['convert'];
}

/** The kernel would round a decimal with too many digits, and has no NaN. */
function decimalDecoding(precision: number, scale: number): Decoding {
  const fitting = new RegExp(`^-?0*\\d{0,${precision - scale}}(?:\\.\\d{0,${scale}}0*)?$`);
  return { arrow: 'text', convert: (text) => (fitting.test(text) ? text : undefined) };
}

const WHOLE_NUMBER: Decoding = { arrow: 'text', convert: (text) => /^(-?\d+)(?:\.0*)?$/.exec(text)?.[1] };

/** A server need not keep to an array's declared number of dimensions. */
function convertItems(cell: Cell, dimensions: number, convert: Decoding['convert']): Cell | undefined {
  if (cell === null) return null;
  if (typeof cell === 'string') return dimensions > 0 ? undefined : convert ? convert(cell) : cell;
  if (dimensions === 0) return undefined;
  const items = (cell as Cell[]).map((item) => convertItems(item, dimensions - 1, convert));
  return items.includes(undefined) ? undefined : (items as Cell[]);
}

function decodingOf(type: string, dialect: Dialect): ColumnDecoding {
  const { type: itemType, dimensions } = itemOf(type);
  const decimal = scalarOf(itemType, 'decimal');
  const other = itemType === 'BIGNUM' ? WHOLE_NUMBER : dialect.decoding(itemType);
  const item = decimal ? decimalDecoding(decimal.precision, decimal.scale) : other;
  const { parseArray } = dialect;
  if (dimensions === 0 || !parseArray) return item;
  return {
    arrow: Array.from({ length: dimensions }).reduce<ValueType>((list) => ({ list }), item.arrow),
    convert: (text) => convertItems(parseArray(text), dimensions, item.convert),
  };
}

function misfitError(table: string, { name, type }: Column, value: string): SpringbokError {
  const item = itemOf(type).type;
  const advice =
    scalarOf(item, 'decimal')?.precision === MAX_PRECISION || item === 'BIGNUM'
      ? `Among the options in the source's URL, ${MEASURE_OPTION}=all lets every row decide the type, and ${WIDE_OPTION}=text reads as text what fits none`
      : 'Filter such rows out, or read the column as text through a view';
  const message = `Column '${name}' of ${table} holds ${value.slice(0, 80)}, which does not fit ${type}. ${advice}`;
  return new SpringbokError('BAD_DATA', message);
}

/** Turns a driver's rows into Arrow batches. Most values stay text, which the kernel casts. */
export class RowBatcher {
  readonly #scan: Scanned;
  readonly #types: readonly ValueType[];
  readonly #converters: readonly Decoding['convert'][];
  #rows: Cell[][] = [];
  #bytes = 0;

  constructor(scan: Scanned, dialect: Dialect) {
    const decodings = scan.columns.map(({ type }) => decodingOf(type, dialect));
    this.#scan = scan;
    this.#types = decodings.map(({ arrow }) => arrow);
    this.#converters = decodings.map(({ convert }) => convert);
  }

  get isFull(): boolean {
    return this.#rows.length >= BATCH_ROWS || this.#bytes >= BATCH_BYTES;
  }

  /** Takes the row over, and changes it. */
  add(row: Cell[]): void {
    for (let index = 0; index < row.length; index++) {
      const cell = row[index] as Cell;
      if (cell === null) continue;
      if (typeof cell === 'number') {
        // A driver may give the small values of a wide type as numbers.
        if (this.#types[index] === 'text') row[index] = String(cell);
        continue;
      }
      this.#bytes += cell.length;
      const convert = this.#converters[index];
      if (!convert) continue;
      const value = convert(cell as string);
      if (value === undefined) throw misfitError(this.#scan.table, this.#scan.columns[index] as Column, cell as string);
      row[index] = value;
    }
    this.#rows.push(row);
  }

  take(): RecordBatch {
    const batch = buildBatch(this.#types, this.#rows);
    this.#rows = [];
    this.#bytes = 0;
    return batch;
  }
}
