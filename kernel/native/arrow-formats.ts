import * as arrow from 'apache-arrow';
import { SpringbokError } from '../../base/errors.ts';

/** Arrow types and their format strings in the C data interface. */
const PLAIN_TYPES: ReadonlyMap<string, arrow.DataType> = new Map<string, arrow.DataType>([
  ['n', new arrow.Null()],
  ['b', new arrow.Bool()],
  ['c', new arrow.Int8()],
  ['C', new arrow.Uint8()],
  ['s', new arrow.Int16()],
  ['S', new arrow.Uint16()],
  ['i', new arrow.Int32()],
  ['I', new arrow.Uint32()],
  ['l', new arrow.Int64()],
  ['L', new arrow.Uint64()],
  ['f', new arrow.Float32()],
  ['g', new arrow.Float64()],
  ['z', new arrow.Binary()],
  ['u', new arrow.Utf8()],
  ['tdD', new arrow.DateDay()],
  ['tdm', new arrow.DateMillisecond()],
  ['tts', new arrow.TimeSecond()],
  ['ttm', new arrow.TimeMillisecond()],
  ['ttu', new arrow.TimeMicrosecond()],
  ['ttn', new arrow.TimeNanosecond()],
  ['tin', new arrow.IntervalMonthDayNano()],
]);

const FORMAT_BY_TYPE_NAME = new Map([...PLAIN_TYPES].map(([format, type]) => [String(type), format]));

/** In the order of `arrow.TimeUnit`. */
const TIME_UNITS = 'smun';

export function typeOfFormat(format: string, children: arrow.Field[]): arrow.DataType {
  const plain = PLAIN_TYPES.get(format);
  if (plain) return plain;
  const [head = '', ...rest] = format.split(':');
  const argument = rest.join(':');
  const numbers = argument.split(',').map(Number);
  const child = children[0] as arrow.Field;
  if (head.startsWith('ts')) return new arrow.Timestamp(TIME_UNITS.indexOf(head.charAt(2)), argument || null);
  switch (head) {
    case 'd':
      return new arrow.Decimal(numbers[1] ?? 0, numbers[0] ?? 38, numbers[2] ?? 128);
    case 'w':
      return new arrow.FixedSizeBinary(Number(argument));
    case '+l':
      return new arrow.List(child);
    case '+w':
      return new arrow.FixedSizeList(Number(argument), child);
    case '+s':
      return new arrow.Struct(children);
    case '+m':
      return new arrow.Map_(child);
    case '+us':
      return new arrow.SparseUnion(numbers, children);
    default:
      throw new SpringbokError('UNSUPPORTED', `The Arrow format '${format}' is not supported`);
  }
}

export function formatOfType(type: arrow.DataType): string {
  const { DataType } = arrow;
  if (DataType.isDictionary(type)) return formatOfType(type.indices);
  if (DataType.isTimestamp(type)) return `ts${TIME_UNITS[type.unit]}:${type.timezone ?? ''}`;
  if (DataType.isDuration(type)) return `tD${TIME_UNITS[type.unit]}`;
  if (DataType.isUtf8View(type)) return 'vu';
  if (DataType.isBinaryView(type)) return 'vz';
  if (DataType.isDecimal(type)) return `d:${type.precision},${type.scale},${type.bitWidth}`;
  if (DataType.isFixedSizeBinary(type)) return `w:${type.byteWidth}`;
  if (DataType.isList(type)) return '+l';
  if (DataType.isFixedSizeList(type)) return `+w:${type.listSize}`;
  if (DataType.isStruct(type)) return '+s';
  if (DataType.isMap(type)) return '+m';
  if (DataType.isSparseUnion(type)) return `+us:${type.typeIds.join(',')}`;
  const format = FORMAT_BY_TYPE_NAME.get(String(type));
  if (format === undefined) throw new SpringbokError('UNSUPPORTED', `The Arrow type ${type} is not supported`);
  return format;
}
