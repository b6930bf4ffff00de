import * as arrow from 'apache-arrow';
import { MAX_PRECISION, quoteName } from '../../../base/index.ts';
import { Refusal } from '../file-errors.ts';
import { uniqueNames } from '../text/names.ts';
import type { Message } from './message.ts';

const MAX_TYPES = 100_000;
const MAX_DEPTH = 64;

/** By the numbers of `Type.Kind` in orc_proto.proto. A VARCHAR is a string, and the last two are shapes in WKB. */
const KINDS = [
  ...(['boolean', 'byte', 'short', 'int', 'long', 'float', 'double', 'string', 'binary', 'timestamp', 'list'] as const),
  ...(['map', 'struct', 'union', 'decimal', 'date', 'string', 'char', 'instant', 'binary', 'binary'] as const),
];

/** Iceberg's `time` and Spark's `localMicros` are longs that count microseconds. */
export type Kind = (typeof KINDS)[number] | 'time' | 'localMicros';

/** Plain JSON. */
export interface OrcType {
  /** The number by which streams and statistics name it. */
  readonly id: number;
  readonly kind: Kind;
  /** Its name in the struct or union that holds it. */
  readonly name: string;
  readonly children: readonly OrcType[];
  readonly precision?: number;
  readonly scale?: number;
  /** A timestamp or an instant keeps its nanoseconds. */
  readonly isPrecise?: boolean;
  /** Iceberg's. */
  readonly fieldId?: number;
  /** What keeps this type, or one within it, from being read. */
  readonly unreadType?: string | undefined;
}

/** The decimals of Hive 0.11 and 0.12 have no declared digits. Java's reader gives them these. */
const OLD_DECIMAL = { precision: MAX_PRECISION, scale: 10 };
const CHILD_COUNTS: Partial<Record<Kind, number>> = { list: 1, map: 2 };

function detailsOf(message: Message): Pick<OrcType, 'kind'> & Partial<OrcType> {
  const number = message.number(1) ?? 0;
  const kind = KINDS[number];
  const attributes = new Map(message.map(7, (pair) => [pair.text(1), pair.text(2)]));
  const id = attributes.has('iceberg.id') ? { fieldId: Number(attributes.get('iceberg.id')) } : {};
  if (!kind) return { ...id, kind: 'binary', unreadType: `ORC's type number ${number}` };
  if (kind === 'long' && attributes.get('iceberg.long-type') === 'TIME') return { ...id, kind: 'time' };
  if (kind === 'long' && attributes.get('spark.sql.catalyst.type') === 'timestamp_ntz') return { kind: 'localMicros' };
  if (attributes.get('iceberg.timestamp-unit') === 'NANOS') return { ...id, kind, isPrecise: true };
  if (kind !== 'decimal') return { ...id, kind };
  const [precision, scale = 0] = [message.number(5), message.number(6)];
  if (!precision) return { ...id, kind, ...OLD_DECIMAL };
  const fits = precision <= MAX_PRECISION && scale <= precision;
  return { ...id, kind, precision, scale, unreadType: fits ? undefined : `DECIMAL(${precision},${scale})` };
}

/** The tree of a footer's types, which are listed depth first. */
export function readTypes(footer: Message): OrcType {
  const tooLarge = (): Refusal =>
    new Refusal('LIMIT_EXCEEDED', `its schema has more than ${MAX_TYPES} types or ${MAX_DEPTH} levels`);
  const listed = footer.map(4, (message, index) => {
    if (index >= MAX_TYPES) throw tooLarge();
    return { details: detailsOf(message), ids: message.numbers(2), names: message.texts(3) };
  });
  let next = 0;
  const read = (id: number, name: string, depth: number): OrcType => {
    const own = listed[id];
    if (!own || id !== next++) throw new Error('its types are not a tree');
    if (depth > MAX_DEPTH) throw tooLarge();
    const { details, ids } = own;
    const isRecord = details.kind === 'struct' || details.kind === 'union';
    const names = details.kind === 'struct' ? uniqueNames(own.names) : ids.map((_, at) => `field${at}`);
    if (ids.length !== (isRecord ? names.length : (CHILD_COUNTS[details.kind] ?? 0)))
      throw new Error('a type has the wrong number of parts');
    const children = ids.map((child, at) => read(child, names[at] as string, depth + 1));
    const unreadType =
      details.unreadType ??
      (isRecord && ids.length === 0
        ? `an empty ${details.kind}`
        : children.find((child) => child.unreadType)?.unreadType);
    return { ...details, id, name, children, unreadType };
  };
  return read(0, 'value', 0);
}

/** A file's rows are nearly always structs. Any other type is one column. */
export const columnsOf = (root: OrcType): readonly OrcType[] => (root.kind === 'struct' ? root.children : [root]);

/** The type and all within it, depth first. */
export const typesIn = (type: OrcType): OrcType[] => [type, ...type.children.flatMap(typesIn)];

export function withNanoseconds(type: OrcType): OrcType {
  const isTime = type.kind === 'timestamp' || type.kind === 'instant';
  return isTime ? { ...type, isPrecise: true } : { ...type, children: type.children.map(withNanoseconds) };
}

/** Up to this many digits, a decimal takes 64 bits. */
export const MAX_SHORT_PRECISION = 18;

const SCALARS = {
  boolean: ['BOOLEAN', new arrow.Bool()],
  byte: ['TINYINT', new arrow.Int8()],
  short: ['SMALLINT', new arrow.Int16()],
  int: ['INTEGER', new arrow.Int32()],
  long: ['BIGINT', new arrow.Int64()],
  float: ['FLOAT', new arrow.Float32()],
  double: ['DOUBLE', new arrow.Float64()],
  string: ['VARCHAR', new arrow.Utf8View()],
  char: ['VARCHAR', new arrow.Utf8View()],
  binary: ['BLOB', new arrow.BinaryView()],
  date: ['DATE', new arrow.DateDay()],
  time: ['TIME', new arrow.TimeMicrosecond()],
  localMicros: ['TIMESTAMP', new arrow.TimestampMicrosecond()],
} as const;

export type Typed = readonly [sql: string, arrow: arrow.DataType];

function structOf(fields: ReadonlyArray<readonly [name: string, type: Typed]>): Typed {
  return [
    `STRUCT(${fields.map(([name, [sql]]) => `${quoteName(name)} ${sql}`).join(', ')})`,
    new arrow.Struct(fields.map(([name, [, type]]) => new arrow.Field(name, type, true))),
  ];
}

/** The kernel's type, and the Arrow type in which the values reach it. A union is a struct of its tag and its branches. */
export function typedOf({ kind, children, precision = 0, scale = 0, isPrecise, unreadType }: OrcType): Typed {
  if (unreadType) return SCALARS.string;
  const fields = children.map((child) => [child.name, typedOf(child)] as const);
  const [first, second] = fields.map(([, typed]) => typed) as [Typed, Typed];
  const unit = isPrecise ? arrow.TimeUnit.NANOSECOND : arrow.TimeUnit.MICROSECOND;
  switch (kind) {
    case 'decimal':
      return [
        `DECIMAL(${precision},${scale})`,
        new arrow.Decimal(scale, precision, precision > MAX_SHORT_PRECISION ? 128 : 64),
      ];
    case 'timestamp':
      return [isPrecise ? 'TIMESTAMP_NS' : 'TIMESTAMP', new arrow.Timestamp(unit)];
    case 'instant':
      return [isPrecise ? 'TIMESTAMPTZ_NS' : 'TIMESTAMP WITH TIME ZONE', new arrow.Timestamp(unit, 'UTC')];
    case 'list':
      return [`${first[0]}[]`, new arrow.List(new arrow.Field('item', first[1], true))];
    case 'map': {
      const [, entry] = structOf(Object.entries({ key: first, value: second }));
      return [
        `MAP(${first[0]}, ${second[0]})`,
        new arrow.Map_(new arrow.Field('entries', entry as arrow.Struct, false)),
      ];
    }
    case 'struct':
      return structOf(fields);
    case 'union':
      return structOf([['tag', ['UTINYINT', new arrow.Uint8()]], ...fields]);
    default:
      return SCALARS[kind];
  }
}

/** As `Format.fieldIds`. */
export function fieldIdsOf(fields: readonly OrcType[]): Array<number | null> {
  const within = ({ kind, children, unreadType }: OrcType): Array<number | null> => {
    if (unreadType) return [];
    if (kind === 'union') return [null, ...fieldIdsOf(children)];
    return kind === 'struct' ? fieldIdsOf(children) : children.flatMap(within);
  };
  return fields.flatMap((field) => [field.fieldId ?? null, ...within(field)]);
}
