import { type Column, loadOnce, SpringbokError } from '../../base/index.ts';
import type { FileInfo, StorageContext } from '../storage/storage.ts';
import type { CopyWriter, Encoding } from './encoding.ts';
import type { Format, FormatOptions } from './format.ts';

/** The first bytes of a file in Latin-1, or a pattern that they match in hexadecimal. */
export type Signature = string | RegExp;

/** How a binary file starts. */
export interface Magic {
  /** Completes "it is". */
  readonly description: string;
  readonly signatures: readonly Signature[];
  /** Text may start with the same letters, as ORCHID does, so the file must also hold control characters. */
  readonly isAmbiguous?: boolean;
}

export interface TextTraits {
  /** Tells the format from other text, which is taken for CSV. */
  readonly start?: RegExp;
  /** Text under such a name is of this format, and not CSV. */
  readonly fileName?: RegExp;
  /** The format's table function reads text of any format. */
  readonly readsAnyText?: boolean;
}

/** One way in which a declared table keeps its rows in a format. `Stored` is what the table's definition says of it. */
export interface StoredAs<Stored = { readonly name: string }> {
  /** As the catalog stores it. */
  readonly name: string;
  /** What may follow STORED AS. The first is shown. There are none for a SerDe over the lines of a TEXTFILE. */
  readonly keywords?: readonly string[];
  /** The last parts of the names of Hive's classes. */
  readonly serde?: string;
  readonly inputFormat?: string;
  /** The files spell their values, and only the table knows their columns. Otherwise each file is merged alone. */
  readonly isText?: boolean;
  /** The options of `Format.merge`. `file` is any one of the table's. */
  mergeOptions?(
    stored: Stored,
    columns: readonly Column[],
    file: FileInfo,
    context: StorageContext,
  ): FormatOptions | Promise<FormatOptions>;
  /** Throws if a new table cannot have these columns. */
  checkColumns?(stored: Stored, columns: readonly Column[]): Promise<void>;
  /** How INSERT writes a table, unless it cannot. */
  encodingFor?(stored: Stored, columns: readonly Column[], table: string): Promise<Encoding | undefined>;
  /** Completes "is stored as" for a table that cannot be written. */
  readonly description?: string;
}

/** All that is known of a file format before it is used. Descriptors load at the start, so they import no reader. */
export interface FormatDescriptor {
  readonly name: string;
  /** The table functions that read it. */
  readonly functions?: readonly string[];
  /** In lower case, without the dot. */
  readonly extensions?: readonly string[];
  readonly magic?: Magic;
  /** Set for a format of text. */
  readonly text?: TextTraits;
  readonly storedAs?: readonly StoredAs[];
  /** Set if COPY writes it: the extensions and FORMAT names that ask for it. */
  readonly copy?: { readonly names: readonly string[]; load(): Promise<{ readonly copyWriter: CopyWriter }> };
  /** The reader, which also states its options. */
  load(): Promise<{ readonly format: Format }>;
}

const descriptors: FormatDescriptor[] = [];
const byExtension = new Map<string, FormatDescriptor>();

/** In the order in which they were registered. */
export const FORMATS: readonly FormatDescriptor[] = descriptors;

export function registerFormat(descriptor: FormatDescriptor): void {
  const registered = { ...descriptor, load: loadOnce(descriptor.load) };
  descriptors.push(registered);
  for (const extension of descriptor.extensions ?? []) byExtension.set(extension, registered);
}

function unknownFormat(name: string): never {
  throw new SpringbokError('INTERNAL', `There is no file format named ${name}`);
}

export const findFormat = (name: string | undefined): FormatDescriptor | undefined =>
  FORMATS.find((format) => format.name === name);

export const formatWithExtension = (extension: string): FormatDescriptor | undefined => byExtension.get(extension);

export async function formatNamed(name: string): Promise<Format> {
  return (await (findFormat(name) ?? unknownFormat(name)).load()).format;
}

/** Every way to store a table, each with the format that reads it. */
export function storedFormats(): Array<StoredAs & { readonly format: FormatDescriptor }> {
  return FORMATS.flatMap((format) => format.storedAs?.map((stored) => ({ ...stored, format })) ?? []);
}

export function storedAs(name: string): StoredAs & { readonly format: FormatDescriptor } {
  return storedFormats().find((stored) => stored.name === name) ?? unknownFormat(name);
}

/** The word that follows STORED AS for a table of this stored format. */
export const storageKeyword = (name: string): string => storedAs(name).keywords?.[0] ?? 'TEXTFILE';

/** The names of stored formats by Hive's classes of one kind. */
export function storedByClass(kind: 'serde' | 'inputFormat'): Map<string, string> {
  return new Map(storedFormats().flatMap(({ name, [kind]: className }) => (className ? [[className, name]] : [])));
}
