import { DataType, type Field, Precision, type RecordBatch } from 'apache-arrow';
import type { Column } from '../../base/index.ts';
import { batchToArrays, type Value } from '../../kernel/index.ts';

type Writer = (value: Value) => string;

/** JSON escapes the first 32 control characters. A terminal obeys these as well. */
const UNESCAPED_CONTROL = /[\x7f-\x9f\p{Bidi_Control}\u2028\u2029]/gu;

const withoutControls = (json: string): string =>
  json.replace(UNESCAPED_CONTROL, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

const stringOf = (value: Value): string => withoutControls(JSON.stringify(value));

/** A whole number keeps a fraction, so that a reader gives the column the same type. */
function floatOf(value: number): string {
  if (!Number.isFinite(value)) return `"${value}"`;
  return Object.is(value, -0) ? '-0.0' : String(value).replace(/^-?\d+$/, '$&.0');
}

/** The FLOAT 0.1 arrives as the double 0.10000000149011612. */
function shortestSingle(value: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Object.is(Math.fround(short), value)) return short;
  }
  return value;
}

/** As the kernel prints a BLOB, so that a cast reads it back. */
function blobOf(value: Value): string {
  const text = Buffer.from(value as Uint8Array).toString('latin1');
  const hex = (byte: string): string => `\\x${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
  return stringOf(text.replace(/[^ -~]|["'\\]/g, hex));
}

/** The kernel's JSON may hold what is no JSON, such as NaN. That stays a string. */
function documentOf(value: Value): string {
  try {
    JSON.parse(value as string);
    return withoutControls((value as string).replace(/[\t\n\r]/g, ' '));
  } catch {
    return stringOf(value);
  }
}

/** The values for which JSON has no form of its own. */
interface Spelling {
  bigint(value: bigint): string;
  blob(value: Uint8Array): string;
  /** Takes the JSON of each key and value. */
  map(entries: readonly (readonly [string, string])[]): string;
}

/** Goes by the value alone. */
function valueWriter(spelling: Spelling): Writer {
  const write: Writer = (value) => {
    if (typeof value === 'bigint') return spelling.bigint(value);
    if (typeof value === 'number')
      return Number.isInteger(value) && !Object.is(value, -0) ? String(value) : floatOf(value);
    if (typeof value !== 'object' || value === null) return stringOf(value);
    if (value instanceof Uint8Array) return spelling.blob(value);
    if (Array.isArray(value)) return `[${value.map(write).join(',')}]`;
    if (value instanceof Map) return spelling.map([...value].map(([key, item]) => [write(key), write(item)]));
    return `{${Object.entries(value).map(([name, item]) => `${stringOf(name)}:${write(item)}`)}}`;
  };
  return write;
}

/** For a UNION, whose members the value does not tell apart. */
const anyOf = valueWriter({
  bigint: String,
  blob: blobOf,
  map: (entries) => `{${entries.map(([key, item]) => `${keyOf(key)}:${item}`)}}`,
});

/** For the HTTP API. Many JSON parsers round every number to a double, so whatever one cannot hold is a string. */
export const portableJson: Writer = valueWriter({
  bigint: (value) => `"${value}"`,
  blob: (value) => `"${Buffer.from(value).toString('base64')}"`,
  map: (entries) => `[${entries.map(([key, item]) => `{"key":${key},"value":${item}}`)}]`,
});

const keyOf = (json: string): string => (json.startsWith('"') ? json : JSON.stringify(json));

function objectWriter(fields: readonly Field[], writers: readonly Writer[]): (values: readonly Value[]) => string {
  const keys = fields.map(({ name }) => `${stringOf(name)}:`);
  return (values) => `{${writers.map((write, index) => keys[index] + write(values[index] ?? null)).join(',')}}`;
}

function nestedWriter(type: DataType): Writer {
  const fields: Field[] = (DataType.isMap(type) ? type.children[0]?.type : type)?.children ?? [];
  const writers = fields.map((field) => writerOf(field.type));
  const [first, second] = writers as [Writer, Writer];
  if (DataType.isMap(type)) {
    const entryOf = ([key, item]: [Value, Value]): string => `${keyOf(first(key))}:${second(item)}`;
    return (value) => `{${Array.from(value as Map<Value, Value>, entryOf).join(',')}}`;
  }
  if (!DataType.isStruct(type)) return (value) => `[${(value as Value[]).map(first).join(',')}]`;
  const write = objectWriter(fields, writers);
  return (value) => write(fields.map(({ name }) => (value as Record<string, Value>)[name] ?? null));
}

function presentValueWriter(type: DataType, kernelType: string): Writer {
  if (kernelType === 'JSON' || kernelType === 'VARIANT') return documentOf;
  if (DataType.isInt(type) || DataType.isDecimal(type) || /^(BIGNUM|UHUGEINT)$/.test(kernelType)) return String;
  if (DataType.isFloat(type)) {
    const isSingle = type.precision === Precision.SINGLE;
    return (value) => floatOf(isSingle ? shortestSingle(value as number) : (value as number));
  }
  if (DataType.isUtf8(type)) return stringOf;
  return type.children?.length && !DataType.isUnion(type) ? nestedWriter(type) : anyOf;
}

function writerOf(type: DataType, kernelType = ''): Writer {
  const write = presentValueWriter(type, kernelType);
  return (value) => (value === null ? 'null' : write(value));
}

/** Each row as an object, from plain Arrow types. Numbers are written with all their digits, and never pass through a double. */
export function* jsonObjects(batch: RecordBatch, columns: readonly Column[]): Iterable<string> {
  const { fields } = batch.schema;
  const writers = fields.map(({ type }, index) => writerOf(type, columns[index]?.type));
  const write = objectWriter(fields, writers);
  for (const row of batchToArrays(batch)) yield write(row);
}
