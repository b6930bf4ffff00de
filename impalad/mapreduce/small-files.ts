import { Readable } from 'node:stream';
import {
  notFound,
  readBytes,
  storageContext,
  storageFor,
  UNRESTRICTED,
  writePrivateFile,
  writerFor,
} from '../../connectors/index.ts';

export async function writeTextFile(location: string, text: string, signal: AbortSignal): Promise<void> {
  const bytes = Buffer.from(text);
  await writePrivateFile(location, bytes.length, () => Readable.from([bytes]), signal);
}

/** For a file that another process watches for: HDFS lists a file while it is still open, so it gets its name last. */
export async function publishTextFile(folder: string, name: string, text: string, signal: AbortSignal): Promise<void> {
  const draft = `${folder}/draft-${name}`;
  await writeTextFile(draft, text, signal);
  await (await writerFor(folder)).move(draft, `${folder}/${name}`, storageContext(signal, UNRESTRICTED));
}

export async function readJsonFile<Content>(location: string, signal: AbortSignal): Promise<Content> {
  const context = storageContext(signal, UNRESTRICTED);
  const file = await (await storageFor(location)).stat(location, context);
  if (!file) throw notFound(location);
  return JSON.parse(new TextDecoder().decode(await readBytes(file, { start: 0, end: file.size }, context)));
}
