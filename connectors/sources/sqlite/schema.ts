import { Refusal } from '../../formats/file-errors.ts';
import { type DeclaredColumn, unquote } from './create-table.ts';
import type { Pages } from './pages.ts';
import { EMPTY_BLOB, EMPTY_TEXT, INT64, lengthOf, NULL, numberAt, REAL, type Row, type Stored } from './row.ts';
import { walkTree } from './tree.ts';

const SCHEMA_TREE = { root: 1, hasRowids: true, valueCount: 5 };
const NUMBER = /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i;

/** A table or view. Only a table whose rows the file holds has a root page. */
export interface SchemaEntry {
  readonly kind: string;
  readonly name: string;
  readonly root: number;
  readonly sql: string;
}

export async function readSchema(pages: Pages, signal: AbortSignal): Promise<SchemaEntry[]> {
  const decoder = new TextDecoder(pages.encoding);
  const entries: SchemaEntry[] = [];
  await walkTree(
    pages,
    SCHEMA_TREE,
    {
      row({ bytes, types, starts, count }): void {
        if (count < SCHEMA_TREE.valueCount) throw new Error('its schema is not valid');
        const [kind = '', name = '', , , sql = ''] = Array.from(starts, (start, at) =>
          decoder.decode(bytes.subarray(start, start + lengthOf(types[at] as number))),
        );
        const root = types[3] === NULL ? 0 : numberAt(types[3] as number, bytes, starts[3] as number);
        if (kind === 'table' || kind === 'view') entries.push({ kind, name, root, sql });
      },
    },
    signal,
  );
  return entries;
}

export type Affinity = 'integer' | 'text' | 'blob' | 'real' | 'numeric';

/** What SQLite converts a column's values to where it can. */
export function affinityOf(declaredType: string): Affinity {
  if (declaredType.includes('INT')) return 'integer';
  if (/CHAR|CLOB|TEXT/.test(declaredType)) return 'text';
  if (/BLOB|^(ANY)?$/.test(declaredType)) return 'blob';
  return /REAL|FLOA|DOUB/.test(declaredType) ? 'real' : 'numeric';
}

function storedNumber(text: string, affinity: Affinity): Stored {
  const bytes = Buffer.alloc(8);
  const isWhole = /^[-+]?\d+$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text);
  if (isWhole || (affinity !== 'blob' && Number.isSafeInteger(Number(text)))) {
    bytes.writeBigInt64BE(BigInt(isWhole ? text : Number(text)));
    return { type: INT64, bytes };
  }
  bytes.writeDoubleBE(Number(text));
  return { type: REAL, bytes };
}

/** The value of a column in the rows that were written before ALTER TABLE added it. */
export function defaultOf({ name, declaredType, defaultText }: DeclaredColumn, encoding: string): Stored {
  if (/^null$/i.test(defaultText)) return { type: NULL, bytes: Buffer.alloc(0) };
  const hex = /^x'([\da-f]*)'$/i.exec(defaultText)?.[1];
  if (hex !== undefined) return { type: EMPTY_BLOB + hex.length, bytes: Buffer.from(hex, 'hex') };
  const affinity = affinityOf(declaredType);
  const literal = defaultText.replace(/^(true|false|0x[\da-f]{1,7})$/i, (word) =>
    String(Number(/^t/i.test(word)) || Number(word) || 0),
  );
  const isNumber = NUMBER.test(literal);
  if (!isNumber && !/^(('[^']*')+|("[^"]*")+|(?!cast|current_)[a-z_]\w*)$/i.test(literal)) {
    throw new Refusal('UNSUPPORTED', `older rows get the column "${name}" from a default that only SQLite can compute`);
  }
  const text = isNumber ? literal.replace(/^\+/, '') : unquote(literal);
  if (affinity !== 'text' && (isNumber || (affinity !== 'blob' && NUMBER.test(text))))
    return storedNumber(text.trim(), affinity);
  const bytes = Buffer.from(text, encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return { type: EMPTY_TEXT + 2 * bytes.length, bytes: encoding === 'utf-16be' ? bytes.swap16() : bytes };
}

/** Takes the values of one column, row by row. */
export interface ValueSink {
  add(type: number, bytes: Buffer, at: number): void;
}

/** What gives a sink its column's value of a row. */
export function feederOf(column: DeclaredColumn, encoding: string, sink: ValueSink): (row: Row) => void {
  const { place } = column;
  if (typeof place !== 'number') {
    const bytes = Buffer.alloc(8);
    const view = new DataView(bytes.buffer, bytes.byteOffset);
    return ({ rowidHigh, rowidLow }) => {
      view.setInt32(0, rowidHigh);
      view.setInt32(4, rowidLow);
      sink.add(INT64, bytes, 0);
    };
  }
  let filler: Stored | undefined;
  return (row) => {
    if (place < row.count) return sink.add(row.types[place] as number, row.bytes, row.starts[place] as number);
    filler ??= defaultOf(column, encoding);
    sink.add(filler.type, filler.bytes, 0);
  };
}
