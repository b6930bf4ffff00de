import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { mapBounded, throwIfCancelled } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { type Codec, type Compression, compressionOf, decompress } from '../../storage/compression/decompress.ts';
import { cannotRead, FileChanged } from '../../storage/failures.ts';
import { storageFor } from '../../storage/index.ts';
import type { ByteRange, FileInfo } from '../../storage/storage.ts';
import { isOnDisk } from '../../storage/versions.ts';
import type { BatchMemory } from '../batch-memory.ts';
import { cutEvenly, type Run, runsOf } from '../cut-evenly.ts';
import { eachLine, type LineProfile, lineBlocks } from '../delimited/lines.ts';
import type { FilePiece, FormatRead } from '../format.ts';
import { binaryKindOf, headOf, notText, SIGNATURE_BYTES } from '../signatures.ts';
import type { TextOptions } from '../text/options.ts';
import { encodingOfMark, invalidBytes, refuseWideText } from '../text/text-file.ts';
import { readWindows } from '../text/windows.ts';

/** What a file's start tells of how its bytes hold its lines. */
export interface LogStart extends LineProfile {
  readonly encoding: string;
  /** Set for a local log that may grow while it is read. One that is written anew shows by its start. */
  readonly headDigest?: string | undefined;
}

/** The lines that start in a range of bytes. */
export interface LogRange extends ByteRange, LogStart {}

const PARALLEL_FILES = 4;
const GUESSED_PACKING_RATIO = 8;

async function headAs(file: FileInfo, codec: Codec, context: ReadContext): Promise<Buffer> {
  const range = { start: 0, end: codec === 'none' ? Math.min(file.size, SIGNATURE_BYTES) : file.size };
  const storage = await storageFor(file.location);
  return headOf(decompress(storage.read({ ...file, mayGrow: true }, range, context), codec, file.location));
}

const digestOf = (head: Buffer): string => hash('sha256', head, 'base64');

/** Reads only the file's start, since a log can be split without being read. */
export async function inspectStart(
  file: FileInfo,
  options: TextOptions,
  context: ReadContext,
): Promise<{ start: LogStart; head: Buffer }> {
  const stored = await headAs(file, 'none', context);
  const codec = options.compression ?? compressionOf(stored);
  const head = codec === 'none' ? stored : await headAs(file, codec, context);
  const encoding = encodingOfMark(head) ?? options.encoding ?? 'utf-8';
  if (!encoding.startsWith('utf-16')) {
    const kind = binaryKindOf(head);
    if (kind) throw cannotRead('UNSUPPORTED', file.location, notText(kind));
    refuseWideText(head.toString('latin1'), file.location);
  }
  const lineBytes = Math.max(1, head.length / (head.filter((byte) => byte === 0x0a).length || 1));
  const textBytes = file.size * (codec === 'none' ? 1 : GUESSED_PACKING_RATIO);
  const headDigest = isOnDisk(file) && codec === 'none' && encoding === 'utf-8' ? digestOf(head) : undefined;
  return { start: { codec, encoding, headDigest, estimatedRows: Math.ceil(textBytes / lineBytes) }, head };
}

export function cutLog(
  file: FileInfo,
  { codec, encoding, headDigest, estimatedRows }: LogStart,
  pieceBytes: number,
): FilePiece<LogRange>[] {
  const pieces = cutEvenly(file, codec === 'none' && encoding === 'utf-8' ? pieceBytes : file.size);
  return pieces.map((piece) => ({ ...piece, piece: { ...piece.range, codec, encoding, headDigest, estimatedRows } }));
}

/** Downloads come before the query, whose threads would otherwise wait for them. */
export async function fetchRuns<Piece extends LogRange>(
  read: FormatRead<unknown, Piece>,
  context: ReadContext,
): Promise<Array<Run<Piece> & { readonly estimatedRows: number }>> {
  const runs = runsOf(read);
  const remote = runs.filter(({ file }) => !isOnDisk(file));
  await mapBounded(remote, PARALLEL_FILES, ({ file, range }) => context.cache.fetch(file, [range], context));
  return runs.map((run) => {
    const { estimatedRows, start, end } = run.range;
    return { ...run, estimatedRows: (estimatedRows * (end - start)) / run.file.size };
  });
}

/** A range of a log, read in blocks of whole lines. */
export class LogLines {
  readonly file: FileInfo;
  readonly range: LogRange;
  readonly context: ReadContext;
  /** A reader that calls `lineNumber` counts here the lines that it has finished with. */
  done = 0;

  constructor(file: FileInfo, range: LogRange, context: ReadContext) {
    this.file = { ...file, mayGrow: range.headDigest !== undefined };
    this.range = range;
    this.context = context;
  }

  /** The number in the file of the line that is being read. It reads all before the range, so it is for errors. */
  async lineNumber(): Promise<number> {
    let line = this.done + 1;
    for await (const block of lineBlocks(this.file, { start: 0, end: this.range.start }, 'none', this.context)) {
      eachLine(block, () => line++);
    }
    return line;
  }

  /** As `lineBlocks`, but valid UTF-8, in which every line ends with a line feed. */
  async *blocks(memory?: BatchMemory): AsyncGenerator<Buffer> {
    const { file, range, context } = this;
    const isUtf8File = range.encoding === 'utf-8';
    for await (let block of isUtf8File ? lineBlocks(file, range, range.codec, context, memory) : this.#transcoded()) {
      if (!isUtf8(block)) await this.#refuseBytes();
      if (block.includes('\r')) block = Buffer.from(block.toString('latin1').replace(/\r\n?/g, '\n'), 'latin1');
      if (block.length > 0) yield block.at(-1) === 0x0a ? block : Buffer.concat([block, Buffer.from('\n')]);
      throwIfCancelled(context.signal);
    }
    if (range.headDigest && range.headDigest !== digestOf(await headAs(file, 'none', context)))
      throw new FileChanged(file.location);
  }

  async *#transcoded(): AsyncGenerator<Buffer> {
    const { file, range, context } = this;
    const packing = { compression: range.codec as Compression, encoding: range.encoding, markBytes: 0 };
    const path = await context.cache.fetch(file, undefined, context);
    const text = { ...file, path, packing, signal: context.signal };
    for await (const window of readWindows(text, { offset: 0, line: 1 }, file.size)) {
      // A CR at the very end may be half of a CRLF.
      const whole = window.text.lastIndexOf('\n') + 1 || window.text.slice(0, -1).lastIndexOf('\r') + 1;
      window.used = window.last ? window.text.length : whole;
      yield Buffer.from(window.text.slice(0, window.used));
    }
  }

  /** Finds the line by reading the range again, so that a reader of blocks need not count lines. */
  async #refuseBytes(): Promise<never> {
    const { file, range, context } = this;
    let isValid = true;
    this.done = 0;
    for await (const block of lineBlocks(file, range, range.codec, context)) {
      eachLine(block, (start, end) => {
        isValid &&= isUtf8(block.subarray(start, end));
        if (isValid) this.done++;
      });
      if (!isValid) break;
    }
    throw invalidBytes(file.location, await this.lineNumber(), 'utf-8');
  }
}
