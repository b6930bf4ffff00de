import { Message, type RecordBatch, RecordBatchFileWriter, RecordBatchStreamWriter, type Schema } from 'apache-arrow';
import type { Exporter, WriteChunk } from './exporter.ts';

/** Arrow IPC, as a `file` (Feather) or a `stream`, of one result with plain Arrow types. */
export function arrowExporter(write: WriteChunk, layout: 'file' | 'stream'): Exporter {
  const pieces: Uint8Array[] = [];
  const Writer: typeof RecordBatchStreamWriter =
    layout === 'file' ? (RecordBatchFileWriter as typeof RecordBatchStreamWriter) : RecordBatchStreamWriter;

  class PieceWriter extends Writer {
    /** The library's `write` drops a batch whose dictionaries have other ids, as those of another daemon may. */
    append(batch: RecordBatch): void {
      if (this._started) this._writeRecordBatch(batch);
      else this.write(batch);
    }

    protected override _write(piece: Uint8Array | Int32Array): this {
      pieces.push(new Uint8Array(piece.buffer, piece.byteOffset, piece.byteLength));
      this._position += piece.byteLength;
      return this;
    }

    /** The format has a file's schema at its start too, and the library leaves that out. */
    protected override _writeSchema(schema: Schema): this {
      super._writeSchema(schema);
      return layout === 'file' ? this._writeMessage(Message.from(schema)) : this;
    }

    /** Each batch brings the whole of an ENUM's values, and a file may have them only once. */
    protected override _writeDictionaries(batch: RecordBatch): this {
      return this._seenDictionaries.size > 0 ? this : super._writeDictionaries(batch);
    }
  }

  const writer = new PieceWriter();
  const flush = (): Promise<void> => write(Buffer.concat(pieces.splice(0)));
  return {
    begin: () => undefined,
    add(batch): Promise<void> {
      writer.append(batch);
      return flush();
    },
    end(): Promise<void> {
      writer.finish();
      return flush();
    },
  };
}
