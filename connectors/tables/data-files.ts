import { SpringbokError } from '../../kernel/index.ts';
import { extensionOf, formatOfExtension, hasCodecExtension } from '../files/detect-format.ts';
import { mapBounded } from '../files/map-bounded.ts';
import { sniff } from '../files/sniff.ts';
import { isOwnFile } from '../storage/commit/record.ts';
import { storageFor } from '../storage/index.ts';
import { lastPart } from '../storage/locations.ts';
import type { FileInfo, StorageContext } from '../storage/storage.ts';
import type { StoredFormat } from './declared-table.ts';

const NOTICE = /^(readme|licen[cs]e|notice|changelog)(\.(txt|html?))?$/i;
const DOCUMENT = /\.(md|markdown|rst|pdf|rtf|docx?|pptx?|od[tp]|png|jpe?g|gif|svg|sql|hql|sh|py|ipynb|avsc)$/i;

/** What people keep beside a table's data: notes, pictures and scripts. Any text would pass for rows. */
export function isDocument(name: string): boolean {
  return NOTICE.test(name) || DOCUMENT.test(name);
}

/** The format that a file's first bytes show, or `other`. Undefined if a commit has removed it since it was listed. */
export async function formatOfContent(file: FileInfo, context: StorageContext): Promise<string | undefined> {
  try {
    const found = await sniff(file, context);
    return typeof found === 'string' ? found : hasCodecExtension(file.location) ? 'csv' : 'other';
  } catch (error) {
    if (!(await (await storageFor(file.location)).stat(file.location, context))) return undefined;
    if (error instanceof SpringbokError && error.code === 'BAD_DATA') return 'other';
    throw error;
  }
}

/** Whether a table of this format gets rows from the file, or would if it were whole. No other file is its to remove. */
export async function isDataFile(
  file: FileInfo,
  format: StoredFormat['name'],
  context: StorageContext,
): Promise<boolean> {
  const name = lastPart(file.location);
  if (isOwnFile(name)) return true;
  if (isDocument(name)) return false;
  // A table of text takes any text, JSON too.
  const formats = format === 'text' || format === 'csv' ? ['csv', 'json'] : [format];
  if (formats.includes(formatOfExtension(name) ?? '')) return true;
  const found = await formatOfContent(file, context);
  return found === undefined || formats.includes(found) || (format === 'json' && found === 'csv' && !extensionOf(name));
}

export async function dataFilesOf(
  files: readonly FileInfo[],
  format: StoredFormat['name'],
  context: StorageContext,
): Promise<FileInfo[]> {
  const isData = await mapBounded(files, 16, (file) => isDataFile(file, format, context));
  return files.filter((_, index) => isData[index]);
}
