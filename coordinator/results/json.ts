import { DataType, type Field, Precision, type RecordBatch } from 'apache-arrow';
import type { Column } from '../../base/index.ts';
import type { Value } from '../../kernel/index.ts';
import type { Exporter, WriteChunk } from './exporter.ts';
import { inChunks, printingExporter } from './printer.ts';

type Writer = (value: Value) => string;
type RowWriter = (values: readonly Value[]) => string;

/** JSON escapes the first 32 control characters. A terminal obeys these characters as well. */
const UNESCAPED_CONTROL = /[\x7f-\x9f\p{Bidi_Control}\u2028\u2029]/gu;

const SMALLEST_NORMAL_FLOAT = 2 ** -126;

const withoutControls = (json: string): string =>
  json.replace(UNESCAPED_CONTROL, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

const NEEDS_NO_ESCAPE = /^[ !#-[\]-~]*$/;

const stringOf = (value: Value): string =>
  typeof value === 'string' && NEEDS_NO_ESCAPE.test(value) ? `"${value}"` : withoutControls(JSON.stringify(value));

/** A whole number keeps a fraction, so that a reader gives the column the same type. */
function floatOf(value: number): string {
  if (!Number.isFinite(value)) return `"${value}"`;
  if (Object.is(value, -0)) return '-0.0';
  return Number.isInteger(value) && Math.abs(value) < 1e21 ? `${value}.0` : String(value);
}

/** The FLOAT 0.1 arrives as the double 0.10000000149011612. */
function shortestSingle(value: number): number {
  // A normal FLOAT holds any six digits, so rounding to six also finds the shorter forms.
  for (let digits = Math.abs(value) < SMALLEST_NORMAL_FLOAT ? 1 : 6; digits < 9; digits++) {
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

const keyOf = (json: string): string => (json.startsWith('"') ? json : JSON.stringify(json));

/** How to write the values for which JSON has no form of its own. */
interface Spelling {
  /** A decimal, or an integer of 64 bits or more. */
  readonly wideNumber: Writer;
  readonly blob: Writer;
  /** A value of the kernel's type JSON. */
  readonly document: Writer;
  /** Takes the JSON of each key and value. */
  map(entries: readonly (readonly [string, string])[]): string;
}

const SPELLINGS = {
  /** For files. Numbers have all their digits, and never pass through a double. */
  exact: {
    wideNumber: String,
    blob: blobOf,
    document: documentOf,
    map: (entries) => `{${entries.map(([key, item]) => `${keyOf(key)}:${item}`)}}`,
  },
  /** For the HTTP API. Many parsers round every number to a double, so whatever a double cannot hold is a string. */
  portable: {
    wideNumber: (value) => `"${value}"`,
    blob: (value) => `"${Buffer.from(value as Uint8Array).toString('base64')}"`,
    document: stringOf,
    map: (entries) => `[${entries.map(([key, item]) => `{"key":${key},"value":${item}}`)}]`,
  },
} satisfies Record<string, Spelling>;

/** Goes by the value alone, as for a UNION, whose value does not say which member it is. */
function valueWriter(spelling: Spelling): Writer {
  const write: Writer = (value) => {
    if (typeof value === 'bigint') return spelling.wideNumber(value);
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

/** Each value follows its prefix. */
function rowWriter(prefixes: readonly string[], writers: readonly Writer[], [open, close]: string): RowWriter {
  const starts = prefixes.map((prefix, index) => (index === 0 ? prefix : `,${prefix}`));
  return (values) => {
    let text = open as string;
    for (let at = 0; at < writers.length; at++) text += starts[at] + (writers[at] as Writer)(values[at] ?? null);
    return text + close;
  };
}

function objectWriter(fields: readonly Field[], writers: readonly Writer[]): RowWriter {
  return rowWriter(
    fields.map(({ name }) => `${stringOf(name)}:`),
    writers,
    '{}',
  );
}

function nestedWriter(type: DataType, spelling: Spelling): Writer {
  const fields: Field[] = (DataType.isMap(type) ? type.children[0]?.type : type)?.children ?? [];
  const writers = fields.map((field) => writerOf(field.type, spelling));
  const [first, second] = writers as [Writer, Writer];
  if (DataType.isMap(type)) {
    return (value) => spelling.map(Array.from(value as Map<Value, Value>, ([key, item]) => [first(key), second(item)]));
  }
  if (!DataType.isStruct(type)) return (value) => `[${(value as Value[]).map(first).join(',')}]`;
  const write = objectWriter(fields, writers);
  return (value) => write(fields.map(({ name }) => (value as Record<string, Value>)[name] ?? null));
}

function presentValueWriter(type: DataType, spelling: Spelling, kernelType: string): Writer {
  if (kernelType === 'JSON' || kernelType === 'VARIANT') return spelling.document;
  if (DataType.isInt(type)) return type.bitWidth < 64 ? String : spelling.wideNumber;
  if (DataType.isDecimal(type) || kernelType === 'BIGNUM' || kernelType === 'UHUGEINT') return spelling.wideNumber;
  if (DataType.isFloat(type)) {
    const isSingle = type.precision === Precision.SINGLE;
    return (value) => floatOf(isSingle ? shortestSingle(value as number) : (value as number));
  }
  if (DataType.isUtf8(type)) return stringOf;
  return type.children?.length && !DataType.isUnion(type) ? nestedWriter(type, spelling) : valueWriter(spelling);
}

function writerOf(type: DataType, spelling: Spelling, kernelType = ''): Writer {
  const write = presentValueWriter(type, spelling, kernelType);
  return (value) => (value === null ? 'null' : write(value));
}

/** For a batch with plain Arrow types. An `exact` row is an object, and a `portable` row an array. */
export function jsonRowWriter(
  { schema: { fields } }: RecordBatch,
  columns: readonly Column[],
  style: keyof typeof SPELLINGS,
): RowWriter {
  const writers = fields.map(({ type }, index) => writerOf(type, SPELLINGS[style], columns[index]?.type));
  return style === 'exact'
    ? objectWriter(fields, writers)
    : rowWriter(
        fields.map(() => ''),
        writers,
        '[]',
      );
}

function objectsOf(batch: RecordBatch, columns: readonly Column[], frame: (json: string) => string): Iterable<string> {
  const jsonOf = jsonRowWriter(batch, columns, 'exact');
  return inChunks(batch, (row) => frame(jsonOf(row)));
}

/** An object a line. */
export function jsonLinesExporter(write: WriteChunk): Exporter {
  return printingExporter(write, (columns) => ({ add: (batch) => objectsOf(batch, columns, (json) => `${json}\n`) }));
}

/** An array of objects. */
export function jsonArrayExporter(write: WriteChunk): Exporter {
  return printingExporter(write, (columns) => {
    let rows = 0;
    return {
      add: (batch) => objectsOf(batch, columns, (json) => `${rows++ === 0 ? '[' : ','}\n  ${json}`),
      end: () => [rows === 0 ? '[]\n' : '\n]\n'],
    };
  });
}
