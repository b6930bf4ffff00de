import type { ReadContext } from '../../context.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { pastLimit } from '../text/errors.ts';
import { type Extent, scanFile } from '../text/scan-file.ts';
import type { Scanner } from '../text/scanner.ts';
import { CHUNK_BYTES, openTextFile, readHead } from '../text/text-file.ts';
import { knownRecords } from './known-lines.ts';
import type { JsonOptions } from './options.ts';
import { JsonObject } from './parser.ts';
import { type Framing, JsonRecords } from './records.ts';
import type { Shape } from './shape.ts';
import { ShapeObserver } from './shape-observer.ts';

export interface JsonProfile {
  readonly extent: Extent;
  readonly framing: Framing;
  readonly oneALine: boolean;
  readonly shape: Shape;
}

const MAX_PATHS = 500_000;

/** An array holds the records, unless it is the first of several lines that are lists of plain values. */
function startsWithArray(text: string): boolean {
  const body = text.replace(/^(?:\s|(?:```|\/\/)[^\r\n]*|\/\*.*?\*\/){0,10000}/s, '');
  return body.startsWith('[') && !/^\[ *[^{\s\]][^\r\n]*\] *[\r\n]+\[/.test(body);
}

export async function inspectJson(info: FileInfo, options: JsonOptions, context: ReadContext): Promise<JsonProfile> {
  const file = await openTextFile(info, options, context);
  const { text } = await readHead(file, CHUNK_BYTES);
  const framing = { inArrays: options.unwrapsArrays ?? startsWithArray(text), ignoreErrors: options.ignoreErrors };
  const records = new JsonRecords(file.location, framing);
  const observer = new ShapeObserver(options);
  const lineEnd = /\r?\n/.exec(text)?.[0] ?? '\n';
  const scanner: Scanner = {
    scan(window, segment) {
      observer.exact = true;
      const isTidy = records.read(window, (record, start) => {
        observer.add(record);
        segment.rows++;
        if (!(record instanceof JsonObject)) segment.tidy = false;
        if (observer.size <= MAX_PATHS) return;
        const problem = `its records have over ${MAX_PATHS} distinct paths of keys. The option maximum_depth keeps deep values as JSON`;
        throw pastLimit(file.location, window.lineAt(start), problem);
      });
      segment.tidy &&= isTidy && observer.exact;
    },
    knownLines() {
      const pattern = records.oneALine ? knownRecords(observer.root) : undefined;
      return pattern === undefined ? undefined : { pattern, lineEnd, filler: ' ' };
    },
  };
  const { pieceBytes } = options;
  const scan = { file, scanner, preamble: '', firstLine: 1, pieceBytes, splittable: !framing.inArrays };
  const extent = await scanFile(scan, context);
  return { extent, framing, oneALine: records.oneALine, shape: observer.root };
}
