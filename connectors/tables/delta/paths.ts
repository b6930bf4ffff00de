import { unescape as decodePercents } from 'node:querystring';
import { uuidText } from '../../casts/fits-type.ts';
import { hadoopLocation } from '../../storage/locations.ts';
import type { StorageContext } from '../../storage/storage.ts';
import { findNamedFile } from '../lake/named-files.ts';
import type { TablePlace } from '../table-format.ts';
import type { PositionDeletes } from '../table-snapshot.ts';
import { damagedLog, type Vector } from './actions.ts';

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';
const UUID_CHARACTERS = 20;
/** A vector in a file has its length before it, and a checksum after it. */
const FRAME_BYTES = 8;

/** The log spells a path as a URI. */
export const decodedPath = (uri: string): string => (uri.includes('%') ? decodePercents(uri) : uri);

/** Where a path leads that the log's file `origin` names. A relative one starts at `folder`. */
export function locate(uri: string, folder: string, origin: string): string {
  const path = decodedPath(uri);
  if (path.includes('\0')) throw damagedLog(origin, 'a path holds a NUL character');
  if (uri.startsWith('/')) return (/^[^/]*\/\/[^/]*/.exec(folder)?.[0] ?? '') + path;
  return (/^[a-z][\w+.-]*:\//i.test(uri) && hadoopLocation(path)) || `${folder}/${path.replace(/^(\.\/)+/, '')}`;
}

function decodeZ85(text: string, origin: string): Buffer {
  const digits = [...text].map((character) => Z85.indexOf(character));
  if (digits.length % 5 !== 0 || digits.includes(-1))
    throw damagedLog(origin, 'a deletion vector is not spelled in Z85');
  const bytes = Buffer.alloc((digits.length / 5) * 4);
  for (let word = 0; word < digits.length / 5; word++)
    bytes.writeUInt32BE(
      digits.slice(5 * word, 5 * word + 5).reduce((value, digit) => 85 * value + digit) >>> 0,
      4 * word,
    );
  return bytes;
}

function locateVector({ storageType, pathOrInlineDv: text }: Vector, root: string, origin: string): string {
  if (storageType === 'p') return locate(text, root, origin);
  if (storageType !== 'u')
    throw damagedLog(origin, `a deletion vector has the unknown storage type ${storageType.slice(0, 20)}`);
  const name = `deletion_vector_${uuidText(decodeZ85(text.slice(-UUID_CHARACTERS), origin).toString('hex'))}.bin`;
  return [root, text.slice(0, -UUID_CHARACTERS), name].filter(Boolean).join('/');
}

export async function findVector(
  vector: Vector,
  origin: string,
  place: TablePlace,
  context: StorageContext,
): Promise<PositionDeletes> {
  const { storageType, pathOrInlineDv, sizeInBytes, cardinality: count } = vector;
  if (storageType === 'i')
    return {
      kind: 'inline',
      base64: decodeZ85(pathOrInlineDv, origin).toString('base64', 0, sizeInBytes),
      count,
      origin,
    };
  const file = await findNamedFile(locateVector(vector, place.location, origin), place.name, context);
  const start = vector.offset ?? 0;
  return { kind: 'vector', file, range: { start, end: start + sizeInBytes + FRAME_BYTES }, count };
}
