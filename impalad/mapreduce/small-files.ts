import { Readable } from 'node:stream';
import { emptyScanMetrics } from '../../connectors/scan-metrics.ts';
import { notFound } from '../../connectors/storage/failures.ts';
import { readBytes, storageFor } from '../../connectors/storage/index.ts';

export async function writeTextFile(location: string, text: string, signal: AbortSignal): Promise<void> {
  const { writePrivateFile } = await import('../../connectors/storage/hdfs/write.ts');
  const bytes = Buffer.from(text);
  await writePrivateFile(location, bytes.length, () => Readable.from([bytes]), signal);
}

export async function readJsonFile<Content>(location: string, signal: AbortSignal): Promise<Content> {
  const context = { signal, metrics: emptyScanMetrics() };
  const file = await (await storageFor(location)).stat(location, context);
  if (!file) throw notFound(location);
  return JSON.parse(new TextDecoder().decode(await readBytes(file, { start: 0, end: file.size }, context)));
}
