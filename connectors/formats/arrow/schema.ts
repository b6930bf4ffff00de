import * as arrow from 'apache-arrow';
import { MAX_PRECISION } from '../../../base/index.ts';
import { Refusal } from '../file-errors.ts';
import { uniqueNames } from '../text/names.ts';
import type { FlatTable } from './flatbuffer.ts';

const MAX_FIELDS = 100_000;
const MAX_DEPTH = 64;

/** How a column's values lie in a batch's buffers. */
export type Layout =
  | { readonly kind: 'null' | 'bits' | 'views' | 'struct' }
  | { readonly kind: 'fixed' | 'bytes' | 'list' | 'array'; readonly width: number }
  | { readonly kind: 'dictionary'; readonly width: number; readonly id: number; readonly values: StoredField }
  | { readonly kind: 'unread'; readonly bufferCount: number };

export interface StoredField {
  /** As the kernel gets it. */
  readonly field: arrow.Field;
  readonly layout: Layout;
  readonly children: readonly StoredField[];
  /** What keeps this field, or one within it, from being read. */
  readonly unreadType: string | undefined;
}

type Typed = readonly [type: arrow.DataType, layout: Layout, unreadType?: string];

/** The extension types that the kernel knows, and what each is stored as. Any other is read as it is stored. */
const EXTENSION_KEY = 'ARROW:extension:name';
const EXTENSIONS: ReadonlyMap<string, string> = new Map([
  ['arrow.uuid', String(new arrow.FixedSizeBinary(16))],
  ['arrow.bool8', String(new arrow.Int8())],
]);

const TIMES = [arrow.TimeSecond, arrow.TimeMillisecond, arrow.TimeMicrosecond, arrow.TimeNanosecond];

const fixed = (type: arrow.DataType, width: number): Typed => [type, { kind: 'fixed', width }];
const unread = (name: string, bufferCount: number): Typed => [new arrow.Null(), { kind: 'unread', bufferCount }, name];

function oneOf<T extends number>(value: number, choices: readonly T[]): T {
  if (!choices.includes(value as T)) throw new Error('a type is unknown');
  return value as T;
}

function integerOf(type: FlatTable | undefined): arrow.Int {
  return type ? new arrow.Int(type.number(1, 1) !== 0, oneOf(type.number(0, 4), [8, 16, 32, 64])) : new arrow.Int32();
}

function decimalOf(type: FlatTable): Typed {
  const [precision, scale, bits] = [
    type.number(0, 4),
    type.number(1, 4),
    oneOf(type.number(2, 4, 128), [32, 64, 128, 256]),
  ];
  const most = { 32: 9, 64: 18, 128: MAX_PRECISION, 256: MAX_PRECISION }[bits];
  const fits = scale >= 0 && scale <= precision && precision >= 1 && precision <= most;
  return fits ? fixed(new arrow.Decimal(scale, precision, 128), bits / 8) : unread(`DECIMAL(${precision},${scale})`, 2);
}

/** The numbers are those of the union `Type` in Arrow's Schema.fbs. */
function typeOf(kind: number, type: FlatTable, children: arrow.Field[]): Typed {
  const unit = (otherwise: number, count = 4): number =>
    oneOf(type.number(0, 2, otherwise), [0, 1, 2, 3].slice(0, count));
  const size = (): number => Math.max(0, type.number(0, 4));
  const child = children[0] as arrow.Field;
  const isList = [12, 16, 17, 21].includes(kind);
  if (isList ? children.length !== 1 : children.length > 0 && ![13, 14, 22, 25, 26].includes(kind)) {
    throw new Error('a type has the wrong number of parts');
  }
  switch (kind) {
    case 1:
      return [new arrow.Null(), { kind: 'null' }];
    case 2:
      return fixed(integerOf(type), integerOf(type).bitWidth / 8);
    case 3:
      return fixed(unit(0, 3) === 2 ? new arrow.Float64() : new arrow.Float32(), 2 << unit(0, 3));
    case 4:
      return [new arrow.Binary(), { kind: 'bytes', width: 4 }];
    case 5:
      return [new arrow.Utf8(), { kind: 'bytes', width: 4 }];
    case 6:
      return [new arrow.Bool(), { kind: 'bits' }];
    case 7:
      return decimalOf(type);
    case 8:
      return fixed(new arrow.Date_(unit(1, 2)), 4 << unit(1, 2));
    case 9:
      return fixed(new (TIMES[unit(1)] as typeof arrow.TimeSecond)(), unit(1) < 2 ? 4 : 8);
    case 10:
      return fixed(new arrow.Timestamp(unit(0), type.text(1) ? 'UTC' : null), 8);
    case 11:
      return unit(0, 3) === 2
        ? fixed(new arrow.IntervalMonthDayNano(), 16)
        : unread('an interval of months or days', 2);
    case 12:
      return [new arrow.List(child), { kind: 'list', width: 4 }];
    case 13:
      return children.length > 0 ? [new arrow.Struct(children), { kind: 'struct' }] : unread('an empty struct', 1);
    case 14:
      return unread('a union', 1 + unit(0, 2));
    case 15:
      return size() > 0 ? fixed(new arrow.FixedSizeBinary(size()), size()) : unread('bytes of no length', 2);
    case 16:
      return size() > 0
        ? [new arrow.FixedSizeList(size(), child), { kind: 'array', width: size() }]
        : unread('a list of no length', 1);
    case 17:
      if (!arrow.DataType.isStruct(child.type) || child.type.children.length !== 2)
        return unread('a map of no pairs', 2);
      return [new arrow.Map_(child), { kind: 'list', width: 4 }];
    case 18:
      return fixed(new arrow.Duration(unit(1)), 8);
    case 19:
      return [new arrow.Binary(), { kind: 'bytes', width: 8 }];
    case 20:
      return [new arrow.Utf8(), { kind: 'bytes', width: 8 }];
    case 21:
      return [new arrow.List(child), { kind: 'list', width: 8 }];
    case 22:
      return unread('run-end encoded', 0);
    case 23:
      return [new arrow.BinaryView(), { kind: 'views' }];
    case 24:
      return [new arrow.Utf8View(), { kind: 'views' }];
    case 25:
    case 26:
      return unread('a list view', 3);
    default:
      throw new Error('a type is unknown');
  }
}

/** The columns of a `Schema` table. */
export function readSchema(schema: FlatTable): StoredField[] {
  if (schema.number(0, 2) !== 0) throw new Refusal('UNSUPPORTED', 'its numbers are big-endian');
  let fieldCount = 0;

  function readFields(tables: readonly FlatTable[], depth: number): StoredField[] {
    fieldCount += tables.length;
    if (fieldCount > MAX_FIELDS || depth > MAX_DEPTH) {
      throw new Refusal('LIMIT_EXCEEDED', `its schema has more than ${MAX_FIELDS} fields or ${MAX_DEPTH} levels`);
    }
    const names = uniqueNames(tables.map((table) => table.text(0)));
    return tables.map((table, index) => readField(table, names[index] as string, depth));
  }

  function readField(table: FlatTable, name: string, depth: number): StoredField {
    const children = readFields(table.tables(5), depth + 1);
    const [details, encoding] = [table.table(3), table.table(4)];
    if (!details) throw new Error('a column has no type');
    const [type, layout, ownUnread] = typeOf(
      table.number(2, 1),
      details,
      children.map(({ field }) => field),
    );
    const unreadType = ownUnread ?? children.find((child) => child.unreadType)?.unreadType;
    const extension =
      table
        .tables(6)
        .find((pair) => pair.text(0) === EXTENSION_KEY)
        ?.text(1) ?? '';
    const metadata = new Map(
      EXTENSIONS.get(extension) === String(type) && !encoding ? [[EXTENSION_KEY, extension]] : [],
    );
    const values = { field: new arrow.Field(name, type, true, metadata), layout, children, unreadType };
    if (!encoding) return values;
    const [id, keys] = [encoding.number(0, 8), integerOf(encoding.table(1))];
    return {
      field: new arrow.Field(name, new arrow.Dictionary(type, keys as arrow.Int32, id), true),
      layout: { kind: 'dictionary', width: keys.bitWidth / 8, id, values },
      children: [],
      unreadType: unreadType ?? (children.length > 0 ? 'a dictionary of lists or structs' : undefined),
    };
  }

  return readFields(schema.tables(1), 0);
}
