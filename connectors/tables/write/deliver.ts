import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { mapBounded, quoteText, SpringbokError, throwIfCancelled } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { makeStaging } from '../../storage/commit/change.ts';
import { stagedFile, stagingOf } from '../../storage/commit/log.ts';
import { filePrefixOf } from '../../storage/commit/record.ts';
import { writerFor } from '../../storage/index.ts';
import type { FileSink, FolderSink, Sink, TaskOutcome, TrackedSink } from '../sinks.ts';
import { findTableFormat } from '../table-format.ts';
import { encode, encodeFolder } from './encode.ts';

const PARALLEL_UPLOADS = 8;

async function writeFile(select: string, { encoding, path }: FileSink, context: ReadContext): Promise<TaskOutcome> {
  return { rows: (await encode(select, encoding, path, context)).rows, files: [] };
}

async function stageFiles(select: string, sink: FolderSink, context: ReadContext): Promise<TaskOutcome> {
  const { write, position, extension } = sink;
  const { rows, files } = await encodeFolder(select, sink, context);
  if (rows === 0 && !sink.keepsEmptyFile) return { rows, files: [] };
  const rootOf = ({ partition }: (typeof files)[number]): string =>
    sink.otherRoots[JSON.stringify(partition)] ?? sink.root;
  for (const root of new Set(files.map(rootOf))) if (root !== sink.root) await makeStaging(root, write, context);
  // An earlier run of this task may have been given up, and still be writing.
  const run = randomBytes(4).toString('hex');
  const padded = (number: number): string => String(number).padStart(5, '0');
  const staged = await mapBounded(files, PARALLEL_UPLOADS, async (file, index) => {
    throwIfCancelled(context.signal);
    const root = rootOf(file);
    const name = `${filePrefixOf(write)}-${padded(position)}-${padded(index)}-${run}.${extension}`;
    await (await writerFor(root)).put(stagedFile(stagingOf(root, write), name), file, 'direct', context);
    await rm(file.path);
    return { name, partition: file.partition };
  });
  return { rows, files: staged };
}

async function writeTracked(select: string, sink: TrackedSink, context: ReadContext): Promise<TaskOutcome> {
  const { writeFiles } = (await findTableFormat(sink.format)?.load()) ?? {};
  if (!writeFiles) throw new SpringbokError('INTERNAL', `Tables of the format ${sink.format} cannot be written`);
  return writeFiles(select, sink, context);
}

function writeRows(select: string, sink: Sink, context: ReadContext): Promise<TaskOutcome> {
  if (sink.kind === 'tracked') return writeTracked(select, sink, context);
  return sink.kind === 'file' ? writeFile(select, sink, context) : stageFiles(select, sink, context);
}

/** Writes the rows of `select`, and gives a SELECT of what was written. */
export async function writeToSink(select: string, sink: Sink, context: ReadContext): Promise<string> {
  const outcome = await writeRows(select, sink, context);
  return `SELECT ${quoteText(JSON.stringify(outcome))} AS outcome`;
}
