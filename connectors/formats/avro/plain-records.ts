import type { FileInfo, StorageContext } from '../../storage/storage.ts';
import { readBlocks, readHeader } from './container.ts';
import { Cursor } from './cursor.ts';
import { fileError } from './errors.ts';
import { skipper } from './readers.ts';
import type { AvroType } from './schema.ts';
import { columnsOf } from './sql-types.ts';

type Reader = (cursor: Cursor) => unknown;

export interface PlainRecord {
  /** Without the fields that were to be skipped. */
  readonly value: unknown;
  /** Decodes the record again, with all its fields. */
  whole(): unknown;
}

function plainReader(type: AvroType, skipped: ReadonlySet<string>): Reader {
  switch (type.kind) {
    case 'scalar':
      return type.readPlain ?? type.read;
    case 'recursion':
      throw new Error('its schema holds itself');
    case 'union': {
      const branches = type.branches.map((branch) => plainReader(branch.type, skipped));
      return (cursor) => cursor.pick(branches)(cursor);
    }
    case 'record': {
      const steps = type.fields.map(({ name, type: own }) => {
        const isSkipped = skipped.has(name) && holdsArray(own);
        return { name, isSkipped, read: isSkipped ? skipper(own) : plainReader(own, skipped) };
      });
      return (cursor) => {
        const record: Record<string, unknown> = {};
        for (const { name, isSkipped, read } of steps) {
          const value = read(cursor);
          if (!isSkipped) record[name] = value;
        }
        return record;
      };
    }
    default: {
      const readItem = plainReader(type.item, skipped);
      const readEntry: Reader = (cursor) => ({ key: cursor.string(), value: readItem(cursor) });
      const read = type.kind === 'map' ? readEntry : readItem;
      return (cursor) => {
        const items: unknown[] = [];
        cursor.eachItem(() => items.push(read(cursor)));
        return items;
      };
    }
  }
}

const holdsArray = (type: AvroType): boolean =>
  type.kind === 'array' || (type.kind === 'union' && type.branches.some((branch) => branch.type.kind === 'array'));

/**
 * A small file's records as JavaScript objects, with each logical type as the type beneath. Arrays under the `skipped`
 * names are decoded only on demand. `bytes` is what the records keep in memory for that.
 */
export async function readPlainRecords(
  file: FileInfo,
  skipped: ReadonlySet<string>,
  context: StorageContext,
): Promise<{ records: PlainRecord[]; bytes: number }> {
  const records: PlainRecord[] = [];
  let bytes = 0;
  try {
    const header = await readHeader(file, context);
    // This refuses a schema that is too large.
    columnsOf(header.record);
    const [readSome, readAll] = [plainReader(header.record, skipped), plainReader(header.record, new Set())];
    for await (const { rows, packed } of readBlocks(file, header, { start: 0, end: file.size }, context)) {
      // A codec's output may be a small part of a large buffer.
      const block = Buffer.from(await header.codec(packed, file.location));
      const cursor = new Cursor(block);
      cursor.claimItems(rows);
      for (let row = 0; row < rows; row++) {
        const start = cursor.position;
        records.push({ value: readSome(cursor), whole: () => readAll(new Cursor(block.subarray(start))) });
      }
      if (cursor.position !== block.length) throw new Error('bytes are left after the last row of a block');
      bytes += block.length;
    }
  } catch (error) {
    throw fileError(file.location, error);
  }
  return { records, bytes };
}
