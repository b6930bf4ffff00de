import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import type { RecordBatch } from 'apache-arrow';
import { type FileInfo, storageContext, storageFor, UNRESTRICTED, writePrivateFile } from '../../connectors/index.ts';
import { readFrames, type StreamItem, writeFrames } from '../http/frames.ts';

export async function* readRowsFile(file: FileInfo, signal: AbortSignal): AsyncGenerator<RecordBatch> {
  const storage = await storageFor(file.location);
  const bytes = storage.read(file, { start: 0, end: file.size }, storageContext(signal, UNRESTRICTED));
  for await (const item of readFrames(bytes, `'${file.location}'`)) if ('batch' in item) yield item.batch;
}

/** The rows go to a local file first, so that a failed upload can be repeated without computing them again. */
export async function writeRowsFile(
  location: string,
  batches: AsyncIterable<RecordBatch>,
  scratchDirectory: string,
  signal: AbortSignal,
): Promise<FileInfo> {
  const path = join(scratchDirectory, randomUUID());
  const output = createWriteStream(path);
  const failures: unknown[] = [];
  const closed = finished(output).catch((error: unknown) => failures.push(error));
  // `writeFrames` would only write a failure down for the reader.
  async function* items(): AsyncGenerator<StreamItem<never>> {
    try {
      for await (const batch of batches) {
        if (output.errored) return;
        yield { batch };
      }
    } catch (error) {
      failures.push(error);
    }
  }
  try {
    await writeFrames(output, items(), signal);
    await closed;
    if (failures.length > 0) throw failures[0];
    return await writePrivateFile(location, output.bytesWritten, () => createReadStream(path), signal);
  } finally {
    await rm(path, { force: true });
  }
}
