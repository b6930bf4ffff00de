import { Refusal } from '../file-errors.ts';
import { type CodecName, codecOfClass } from './codecs.ts';
import { Cursor } from './cursor.ts';

/** Every Hadoop since 2007 writes this one. */
const VERSION = 6;
const VALUE_CLASSES = ['org.apache.hadoop.io.Text', 'org.apache.hadoop.io.BytesWritable'];

export interface Header {
  /** Where the first record starts. */
  readonly length: number;
  /** A value is a `Text`, or else a `BytesWritable`. */
  readonly hasTexts: boolean;
  readonly codec: CodecName | undefined;
  /** Records are packed many at a time, and not each value alone. */
  readonly hasBlocks: boolean;
  /** In hexadecimal: the length -1 and the file's 16 random bytes, which stand between records now and then. */
  readonly marker: string;
}

export function readHeader(start: Buffer): Header {
  const cursor = new Cursor(start);
  if (start.toString('latin1', 0, 3) !== 'SEQ') throw new Refusal('BAD_DATA', 'it is not a SequenceFile');
  const version = cursor.take(4).readUInt8(3);
  if (version !== VERSION)
    throw new Refusal('UNSUPPORTED', `it is a SequenceFile of version ${version}, and only ${VERSION} is supported`);
  const [_keyClass, valueClass] = [cursor.text(), cursor.text()];
  if (!VALUE_CLASSES.includes(valueClass))
    throw new Refusal('UNSUPPORTED', `its values are of the class ${valueClass.slice(0, 100)}, and not rows of text`);
  const [isPacked, hasBlocks] = [cursor.byte() !== 0, cursor.byte() !== 0];
  const codec = isPacked ? codecOfClass(cursor.text()) : undefined;
  if (hasBlocks && !isPacked) throw new Error('it has blocks and no codec');
  // The metadata is pairs of texts.
  for (let texts = 2 * cursor.int(); texts > 0; texts--) cursor.text();
  const marker = `ffffffff${cursor.take(16).toString('hex')}`;
  return { length: cursor.at, hasTexts: valueClass === VALUE_CLASSES[0], codec, hasBlocks, marker };
}
