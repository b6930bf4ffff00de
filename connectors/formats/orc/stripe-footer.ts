import type { ByteRange } from '../../storage/storage.ts';
import type { Message } from './message.ts';

/** A stripe is its indexes, its data and its footer. */
export interface StripePlace extends ByteRange {
  readonly footerStart: number;
  readonly rows: number;
}

/** By the numbers of `Stream.Kind` in orc_proto.proto. The others are indexes. */
const STREAM_KINDS = ['present', 'data', 'length', 'dictionary', undefined, 'secondary'] as const;
export type StreamKind = NonNullable<(typeof STREAM_KINDS)[number]>;

export interface StoredColumn {
  /** A stream without bytes may be left out. */
  readonly streams: Partial<Record<StreamKind, ByteRange>>;
  /** Which run-length encoding its integers have. */
  readonly version: 1 | 2;
  /** Set if its values are keys of a dictionary. */
  readonly dictionarySize: number | undefined;
}

export interface StripeFooter {
  /** By the ids of their types. */
  readonly columns: readonly StoredColumn[];
  readonly writerZone: string | undefined;
}

export function readStripeFooter(footer: Message, stripe: StripePlace): StripeFooter {
  const columns = footer.map(2, (encoding): StoredColumn => {
    // DIRECT, DICTIONARY, DIRECT_V2 and DICTIONARY_V2.
    const kind = encoding.number(1) ?? 0;
    if (kind > 3) throw new Error('an encoding is unknown');
    return { streams: {}, version: kind < 2 ? 1 : 2, dictionarySize: kind & 1 ? (encoding.number(2) ?? 0) : undefined };
  });
  let end = stripe.start;
  footer.map(1, (stream) => {
    const [kind, column, start] = [STREAM_KINDS[stream.number(1) ?? 0], columns[stream.number(2) ?? 0], end];
    end += stream.number(3) ?? 0;
    if (kind && column && end > start) column.streams[kind] = { start, end };
  });
  if (end > stripe.footerStart) throw new Error('the streams are longer than their stripe');
  return { columns, writerZone: footer.text(3) || undefined };
}

export const streamsOf = ({ columns }: StripeFooter, id: number): ByteRange[] =>
  Object.values(columns[id]?.streams ?? {});
