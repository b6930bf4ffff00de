import type { ReadContext } from '../../contracts/context.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { pastLimit } from '../text/errors.ts';
import { type Extent, scanFile } from '../text/scan-file.ts';
import type { Scanner } from '../text/scanner.ts';
import { CHUNK_BYTES, openTextFile, readHead } from '../text/text-file.ts';
import type { Folder } from './fold.ts';
import { KnownRecords } from './known-records.ts';
import type { JsonOptions } from './options.ts';
import { JsonObject, type JsonValue } from './parser.ts';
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

const objectOf = (keys: readonly string[], value: JsonValue): JsonObject =>
  Object.assign(new JsonObject(), { keys, values: keys.map(() => value) });

/** Shows each part of a large record as a record that holds only that part. Together they have its shape. */
function observing(observer: ShapeObserver): Folder<readonly (string | undefined)[], void> {
  const small = (value: JsonValue, path: readonly (string | undefined)[]): void =>
    observer.add(
      path.reduceRight<JsonValue>((inner, key) => (key === undefined ? [inner] : objectOf([key], inner)), value),
    );
  return {
    root: [],
    enter: (path, key) => [...path, key],
    small,
    large: (keys, _parts, path) => small(keys ? objectOf(keys, null) : [], path),
  };
}

export async function inspectJson(info: FileInfo, options: JsonOptions, context: ReadContext): Promise<JsonProfile> {
  const file = await openTextFile(info, options, context);
  const { text } = await readHead(file, CHUNK_BYTES);
  const framing = { inArrays: options.unwrapsArrays ?? startsWithArray(text), ignoreErrors: options.ignoreErrors };
  const records = new JsonRecords(file, framing);
  const observer = new ShapeObserver(options);
  const folder = observing(observer);
  const known = new KnownRecords(observer, framing.inArrays);
  const scanner: Scanner = {
    async scan(window, segment) {
      observer.exact = true;
      observer.line = () => window.lineAt(records.start);
      const count = (_: unknown, start: number): void => {
        segment.rows++;
        if (window.text[start] !== '{') segment.tidy = false;
        if (observer.size <= MAX_PATHS) return;
        const problem = `its records have over ${MAX_PATHS} distinct paths of keys. The option maximum_depth keeps deep values as JSON`;
        throw pastLimit(file.location, window.lineAt(start), problem);
      };
      const isTidy = await records.read(window, folder, count, (end) => {
        const run = known.runAt(window, end);
        segment.rows += run.count;
        return run.end;
      });
      segment.tidy &&= isTidy && observer.exact;
    },
  };
  const scan = { file, scanner, preamble: '', pieceBytes: options.pieceBytes, splittable: !framing.inArrays };
  const extent = await scanFile(scan);
  return { extent, framing, oneALine: records.oneALine, shape: observer.root };
}
