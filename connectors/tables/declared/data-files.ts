import { hasCode, mapBounded } from '../../../base/index.ts';
import { extensionOf, formatOfExtension, hasCodecExtension } from '../../formats/extensions.ts';
import { sniff } from '../../formats/sniff.ts';
import { isOwnFile } from '../../storage/commit/record.ts';
import { cannotWrite } from '../../storage/failures.ts';
import { storageFor } from '../../storage/index.ts';
import { lastPart } from '../../storage/locations.ts';
import type { FileInfo, StorageContext } from '../../storage/storage.ts';
import { isLineFormat, type StoredFormat } from './declared-table.ts';

const NOTICE = /^(readme|licen[cs]e|notice|changelog)(\.(txt|html?))?$/i;
const DOCUMENT = /\.(md|markdown|rst|pdf|rtf|docx?|pptx?|od[tp]|png|jpe?g|gif|svg|sql|hql|sh|py|ipynb|avsc)$/i;

/** What Spark, MapReduce, Hive and Impala call the files of a job. */
const JOB_FILE = /^(part-([a-z]-)?\d{5}|0\d{5}_\d+(_copy_\d+)?(\.|$)|[\da-f]{16}-[\da-f]{16}_\d+_data)/;
const ARCHIVE = /\.(tar|tgz|zip|7z)(\.\w+)?$/i;
/** Besides the formats' extensions: none, a number or a date, Hadoop's packings, and what exports and logs use. */
const ROWS_EXTENSION = /^([\d_-]*|c\d{3}|deflate|snappy|dat|data|del|dsv|log|out|tbl|text|unl)$/;

/** What people keep beside a table's data: notes, pictures and scripts. Any text would pass for rows. */
export function isDocument(name: string): boolean {
  return NOTICE.test(name) || DOCUMENT.test(name);
}

/** Whether a name is one that rows are kept under, unlike `main.c` or `report.xlsx`. */
function isNamedAsData(name: string): boolean {
  if (ARCHIVE.test(name)) return false;
  const format = formatOfExtension(name);
  return format === undefined ? ROWS_EXTENSION.test(extensionOf(name)) : format !== 'excel' && format !== 'xml';
}

export function isJobFile(name: string): boolean {
  return JOB_FILE.test(name) && isNamedAsData(name);
}

/** The format that a file's first bytes show, or `other`. Undefined if a commit has removed it since it was listed. */
export async function formatOfContent(file: FileInfo, context: StorageContext): Promise<string | undefined> {
  try {
    const found = await sniff(file, context);
    // To a table, XML is text like any other.
    if (found === 'xml') return 'csv';
    return typeof found === 'string' ? found : hasCodecExtension(file.location) ? 'csv' : 'other';
  } catch (error) {
    if (!(await (await storageFor(file.location)).stat(file.location, context))) return undefined;
    if (hasCode(error, 'BAD_DATA')) return 'other';
    throw error;
  }
}

/** Text is `doubtful` if a table takes it for rows, though its name says that it is something else. */
type Role = 'data' | 'doubtful' | 'other';

/** `data` if a table of this format gets rows from the file, or would if it were whole. Only data is ever removed. */
export async function roleOf(file: FileInfo, format: StoredFormat['name'], context: StorageContext): Promise<Role> {
  const name = lastPart(file.location);
  if (isOwnFile(name)) return 'data';
  if (isDocument(name)) return 'other';
  // A table of text takes any text, JSON too.
  const formats = isLineFormat(format) && format !== 'sequence' ? ['csv', 'json'] : [format];
  if (formats.includes(formatOfExtension(name) ?? '')) return 'data';
  const found = await formatOfContent(file, context);
  if (found === undefined || (format === 'json' && found === 'csv' && isJobFile(name))) return 'data';
  if (!formats.includes(found)) return 'other';
  return (found === 'csv' || found === 'json') && !isNamedAsData(name) ? 'doubtful' : 'data';
}

/** The files to remove so that a table has none of these files' rows. */
export async function dataFilesOf(
  files: readonly FileInfo[],
  format: StoredFormat['name'],
  context: StorageContext,
): Promise<FileInfo[]> {
  const roles = await mapBounded(files, 16, (file) => roleOf(file, format, context));
  const doubtful = files[roles.indexOf('doubtful')];
  const problem = "it is read as rows of its folder's table, but is not named as data. Move it or delete it first";
  if (doubtful) throw cannotWrite('INVALID_QUERY', doubtful.location, problem);
  return files.filter((_, index) => roles[index] === 'data');
}
