import { sumBy } from '../../../base/index.ts';
import { readBytes } from '../../storage/index.ts';
import type { FileInfo, StorageContext } from '../../storage/storage.ts';
import { Refusal } from '../file-errors.ts';
import { type Compression, checkFooterSize, unpackerOf, unpackMessage } from './chunks.ts';
import { Message } from './message.ts';
import { readStripeFooter, type StripeFooter, type StripePlace } from './stripe-footer.ts';

const MAGIC = 'ORC';
const FIRST_LOOK_BYTES = 64 << 10;
const DEFAULT_CHUNK_BYTES = 256 << 10;
const MAX_CHUNK_MEGABYTES = 16;
const MAX_STRIPE_ROWS = 2 ** 31;
/** Larger statistics of stripes are passed over. */
const MAX_STATISTICS_BYTES = 8 << 20;

/** By the numbers of `CompressionKind` in orc_proto.proto. */
const CODECS = ['none', 'deflate', 'snappy', 'LZO', 'lz4', 'zstd', 'brotli'] as const;

/** What a file's end holds. */
export interface Tail {
  readonly compression: Compression;
  readonly writerVersion: number;
  readonly footer: Message;
  readonly stripes: readonly StripePlace[];
  /** The `Metadata` message, if there are several stripes. */
  readonly stripeStatistics: Message | undefined;
  /** It lies beside the rest, and is a sample of the columns' sizes. */
  readonly lastStripe: StripeFooter | undefined;
}

function compressionOf(postscript: Message): Compression {
  const [number = 0, chunkBytes] = [postscript.number(2), postscript.number(3) || DEFAULT_CHUNK_BYTES];
  const codec = CODECS[number];
  if (codec === undefined || codec === 'LZO') {
    const others = 'zlib, Snappy, LZ4, zstd and Brotli are supported';
    throw new Refusal(
      'UNSUPPORTED',
      `it is compressed with ${codec ?? `ORC's codec number ${number}`}, and only ${others}`,
    );
  }
  if (codec !== 'none' && chunkBytes > MAX_CHUNK_MEGABYTES << 20)
    throw new Refusal('LIMIT_EXCEEDED', `it claims chunks of more than ${MAX_CHUNK_MEGABYTES} MiB`);
  return { codec: codec === 'none' ? undefined : codec, chunkBytes };
}

function stripesOf(footer: Message, bodyEnd: number): StripePlace[] {
  let end = MAGIC.length;
  const stripes = footer.map(3, (stripe): StripePlace => {
    const number = (field: number): number => stripe.number(field) ?? 0;
    const [start, rows] = [number(1), number(5)];
    const footerStart = start + number(2) + number(3);
    if (start < end || footerStart + number(4) > bodyEnd) throw new Error('a stripe is out of place');
    if (rows > MAX_STRIPE_ROWS)
      throw new Refusal('LIMIT_EXCEEDED', `it claims a stripe of over ${MAX_STRIPE_ROWS} rows`);
    checkFooterSize(number(4));
    end = footerStart + number(4);
    return { start, footerStart, end, rows };
  });
  const rows = sumBy(stripes, (stripe) => stripe.rows);
  if (rows !== (footer.number(6) ?? rows)) throw new Error('its stripes do not have its number of rows');
  return stripes;
}

export async function readTail(file: FileInfo, context: StorageContext): Promise<Tail> {
  const fetch = async (start: number, end: number): Promise<Buffer> =>
    Buffer.from((await readBytes(file, { start, end }, context)).buffer);
  const seenStart = Math.max(0, file.size - FIRST_LOOK_BYTES);
  const seen = await fetch(seenStart, file.size);
  const read = async (start: number, end: number): Promise<Buffer> => {
    if (start < MAGIC.length) throw new Error('it does not end as one');
    return start < seenStart ? fetch(start, end) : seen.subarray(start - seenStart, end - seenStart);
  };

  const footerEnd = file.size - 1 - (seen.at(-1) as number);
  const postscriptBytes = await read(footerEnd, file.size - 1);
  // Hive 0.11 has the magic bytes only at the start.
  if (!postscriptBytes.includes(MAGIC) && String(await fetch(0, MAGIC.length)) !== MAGIC)
    throw new Error('it neither starts nor ends as one');
  const postscript = new Message(postscriptBytes);
  const version = postscript.numbers(4);
  if (version[0])
    throw new Refusal(
      'UNSUPPORTED',
      `it is in version ${version.join('.')} of ORC, and only 0.11 and 0.12 are supported`,
    );
  const compression = compressionOf(postscript);
  const unpack = await unpackerOf(compression);
  const message = async (start: number, end: number): Promise<Message> => unpackMessage(await read(start, end), unpack);

  const footerStart = footerEnd - (postscript.number(1) ?? 0);
  const bodyEnd = footerStart - (postscript.number(5) ?? 0);
  if (bodyEnd < MAGIC.length || footerStart === footerEnd) throw new Error('it does not end as one');
  checkFooterSize(footerEnd - footerStart);
  const footer = await message(footerStart, footerEnd);
  // Without the keys, such a column would give masked values.
  if (footer.message(10)?.bytes(3))
    throw new Refusal('UNSUPPORTED', 'it has encrypted columns, which are not supported');
  const stripes = stripesOf(footer, bodyEnd);
  const last = stripes.at(-1);
  const wantsStatistics = stripes.length > 1 && footerStart - bodyEnd <= MAX_STATISTICS_BYTES;
  const [stripeStatistics, lastStripe] = await Promise.all([
    wantsStatistics ? message(bodyEnd, footerStart) : undefined,
    last && message(last.footerStart, last.end).then((own) => readStripeFooter(own, last)),
  ]);
  return { compression, writerVersion: postscript.number(6) ?? 0, footer, stripes, stripeStatistics, lastStripe };
}
