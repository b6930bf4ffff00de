import type { ReadContext } from '../../contracts/context.ts';
import { decompress } from '../../storage/compression/decompress.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { headOf } from '../signatures.ts';
import { badLine } from '../text/errors.ts';
import { openTextFile, type Packing, readBytes, refuseWideText, type TextFile } from '../text/text-file.ts';
import { readWindows } from '../text/windows.ts';
import type { XmlOptions } from './options.ts';
import { XmlParser } from './parser.ts';
import type { Shape } from './shape.ts';
import { ShapeObserver } from './shape-observer.ts';

export interface XmlProfile {
  readonly packing: Packing;
  /** Without the rows that the option `row` names. */
  readonly document: Shape;
  /** The shape of the named rows, if the file has any. */
  readonly row?: Shape | undefined;
}

const DECLARED_ENCODING = /^\s*<\?xml\s[^>]*?\bencoding\s*=\s*["']([^"'>]*)["']/;

/** A byte order mark comes first, then the option, then the file's declaration. */
async function withDeclaredEncoding(file: TextFile, options: XmlOptions): Promise<TextFile> {
  const { packing, location, size } = file;
  if (packing.markBytes > 0 || options.encoding) return file;
  const bytes = await headOf(decompress(readBytes(file, { start: 0, end: size }), packing.compression, location));
  const head = bytes.toString('latin1');
  refuseWideText(head, location);
  const label = DECLARED_ENCODING.exec(head)?.[1] ?? 'utf-8';
  let encoding: string;
  try {
    encoding = new TextDecoder(label).encoding;
  } catch {
    throw badLine(location, 1, `its encoding ${label} is not known. Name another, as in encoding => 'windows-1252'`);
  }
  // Programs that build XML in a string declare UTF-16, and then save it as UTF-8.
  return encoding.startsWith('utf-16') ? file : { ...file, packing: { ...packing, encoding } };
}

export async function inspectXml(info: FileInfo, options: XmlOptions, context: ReadContext): Promise<XmlProfile> {
  const file = await withDeclaredEncoding(await openTextFile(info, options, context), options);
  const parser = new XmlParser(file.location);
  const observer = new ShapeObserver(parser, options.typing, options.row);
  for await (const window of readWindows(file, { offset: 0, line: 1 }, file.size)) parser.parse(window, observer);
  return { packing: file.packing, ...observer.shapes };
}
