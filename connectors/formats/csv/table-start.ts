import { badLine, pastLimit } from '../text/errors.ts';
import { uniqueNames } from '../text/names.ts';
import { countLineBreaks, readHead, type TextFile } from '../text/text-file.ts';
import { findDelimiter, HIVE_DELIMITER, syntaxWith } from './delimiter.ts';
import { countTitleRows, doubtfulTitle, headerLikeness, isSecondHeader, isUnitsRow } from './header.ts';
import type { CsvOptions } from './options.ts';
import type { CsvRecord, Syntax } from './records.ts';
import { columnClass, type Head, isTyped, sampleRows, usualWidth } from './sample.ts';

/** What it takes to read a file's records. */
export interface Dialect extends Syntax {
  readonly lineEnd: string;
  /** The number of fields in a tidy record. */
  readonly width: number;
  readonly nulls: readonly string[];
  /** Whether `""` is NULL in a column of text. */
  readonly quotedNulls: boolean;
  /** Whether a short record ends in NULLs. */
  readonly padsRecords: boolean;
  /** The header's fields, if it is to be dropped where it comes again, as in files that were joined with `cat`. */
  readonly repeatedHeader?: readonly string[] | undefined;
}

export interface TableStart {
  readonly dialect: Dialect;
  /** One for each field that may hold a value. Records may have further fields, all empty. */
  readonly names: readonly string[];
  readonly hasHeader: boolean;
  /** From this position on, the fields have no names of their own, and are columns only if they hold a value. */
  readonly namedFields: number;
  /** All text before the first record. */
  readonly preamble: string;
  /** Whether the preamble is at most a header that the kernel's reader can skip. */
  readonly isPlain: boolean;
  readonly head: Head;
}

const MAX_COLUMNS = 20_000;
/** As Hive, Impala and MapReduce name their files, which have no header. */
const HADOOP_OUTPUT = /\/(\d{6}_\d+(_copy_\d+)?|part-([mr]-)?\d+|[^/]*_data\.\d+\.?)(\.gz|\.zst)?$/;
const SAMPLE_ROWS = 300;
const HEAD_LENGTHS = [1 << 18, 1 << 22, 1 << 26];

/** Where the text starts after `lines` lines, if the head reaches that far. */
function afterLines({ text, complete }: Head, lines: number): number | undefined {
  const lineEnd = /\r\n?|\n/g;
  for (let count = 0; count < lines; count++) if (!lineEnd.test(text)) return complete ? text.length : undefined;
  return lineEnd.lastIndex;
}

/** Whether spaces follow the delimiters or align the columns, as in a file typed by hand. */
function isPadded(head: Head, rows: readonly CsvRecord[], hasHeader: boolean, delimiter: string): boolean {
  if (delimiter === HIVE_DELIMITER || delimiter === ' ') return false;
  const later = (row: CsvRecord): string[] => row.fields.slice(1).filter((cell) => cell !== '');
  const isSpaced = (row: CsvRecord): boolean =>
    later(row).every((cell) => /^ | $/.test(cell) || head.text.slice(row.start, row.end).includes(`${delimiter} "`)) ||
    row.fields.slice(0, -1).every((cell) => cell.endsWith(' '));
  const filled = rows.filter((row) => later(row).length > 0);
  const [header] = rows;
  if (hasHeader && header && filled[0] === header && isSpaced(header)) return true;
  const body = filled.slice(hasHeader ? 1 : 0);
  return body.length > 1 && body.every(isSpaced);
}

function describe(head: Head, location: string, options: CsvOptions): TableStart | undefined {
  const hint = /^"?sep=(.)"?[,;\t]*(?:\r\n?|\n)/i.exec(head.text.slice(0, 1000));
  const start = options.skip ? afterLines(head, options.skip) : (hint?.[0].length ?? 0);
  if (start === undefined) return undefined;
  const delimiter = options.delimiter ?? hint?.[1] ?? findDelimiter(head, start, options);
  const syntax = syntaxWith(delimiter, head, start, options);
  const isHive = delimiter === HIVE_DELIMITER;
  const sample = sampleRows(head, start, syntax, SAMPLE_ROWS);
  if (sample.length < 3 && !head.complete && head.text.length < (HEAD_LENGTHS.at(-1) ?? 0)) return undefined;
  const looksForTitles = options.skip === undefined && options.header !== false && !isHive;
  const titles = looksForTitles ? countTitleRows(sample, options) : 0;
  const rows = sample.slice(titles);
  const [first, second] = rows;
  const linesAbove = (row: CsvRecord): number => countLineBreaks(head.text, 0, row.start);
  const doubtful = doubtfulTitle(sample, titles, options);
  if (doubtful && first) {
    const problem = `the table may start here or on line ${linesAbove(first) + 1}`;
    const advice = `Pass skip => ${linesAbove(doubtful)} or skip => ${linesAbove(first)}`;
    throw badLine(location, linesAbove(doubtful) + 1, `${problem}. ${advice}`);
  }
  const likeness = isHive ? 'no' : headerLikeness(rows, 0, options);
  const cells = first?.fields.map((cell) => cell.trim()) ?? [];
  const spellsNames =
    options.names.length > 0 && options.names.every((name, i) => name.toLowerCase() === cells[i]?.toLowerCase());
  const mayLackHeader = options.names.length > 0 || HADOOP_OUTPUT.test(location);
  const seemsHeader = spellsNames || likeness === 'sure' || (likeness === 'likely' && !mayLackHeader);
  const header = (options.header ?? seemsHeader) && !first?.fault ? first : undefined;
  const hasUnits = header && second && options.header === undefined && isUnitsRow(second, rows.slice(2, 30), options);
  if (header && second && !hasUnits && options.header === undefined && isSecondHeader(second, rows.slice(2), options)) {
    const line = 1 + linesAbove(second);
    const advice = `Pass skip => ${line - 1} if it holds the names, skip => ${line} and names => [...] to drop it, or header => true if it is data`;
    throw badLine(location, line, `it looks like a second header row. ${advice}`);
  }
  const body = rows.slice(header ? (hasUnits ? 2 : 1) : 0);
  const padsRecords = options.nullPadding ?? isHive;
  const widest = Math.max(0, ...rows.map(({ fields }) => fields.length));
  const fields = options.width ?? Math.max(header || !padsRecords ? cells.length : widest, options.names.length);
  const dataStart = hasUnits ? second.end : (header?.end ?? first?.start ?? start);
  if (fields > MAX_COLUMNS) {
    const problem = `it has ${fields} columns, and the limit is ${MAX_COLUMNS}`;
    throw pastLimit(location, 1 + countLineBreaks(head.text, 0, first?.start ?? 0), problem);
  }
  const given = Array.from({ length: fields }, (_, i) => options.names[i] ?? (header ? cells[i] : '') ?? '');
  const hasTypedColumn = cells
    .slice(0, 100)
    .some((_, column) => isTyped(columnClass(body.slice(0, 20), column, options)));
  const dialect: Dialect = {
    ...syntax,
    trim: options.trim ?? isPadded(head, rows, header !== undefined, delimiter),
    lineEnd: first?.lineEnd || '\n',
    width: Math.max(fields, usualWidth(body) === fields + 1 ? fields + 1 : 0),
    nulls: options.nulls ?? (isHive ? ['\\N'] : ['', '\\N']),
    // A writer that quotes only where it must means something by `""`.
    quotedNulls:
      options.quotedNulls ??
      (fields === 1 || ((first?.quoted.length ?? 0) > 0 && first?.quoted.length === cells.length)),
    padsRecords,
    repeatedHeader: header && hasTypedColumn ? cells : undefined,
  };
  const endsWithDelimiter = !isHive && fields > 1 && rows.every((row) => row.fields[fields - 1] === '');
  const lastNamed = given.findLastIndex((name) => name !== '') + 1;
  return {
    dialect,
    names: uniqueNames(given.map((name) => name.normalize())),
    hasHeader: header !== undefined,
    namedFields: header ? lastNamed : Math.max(lastNamed, endsWithDelimiter ? fields - 1 : fields),
    preamble: head.text.slice(0, dataStart),
    isPlain:
      dataStart === 0 ||
      (header?.start === 0 && header.tidy && !hasUnits && countLineBreaks(head.text, 0, dataStart) === 1),
    head,
  };
}

/** Finds the dialect, the header and the first record. Nothing here decides a column's type. */
export async function findTableStart(file: TextFile, options: CsvOptions): Promise<TableStart> {
  for (const length of HEAD_LENGTHS) {
    const table = describe(await readHead(file, length), file.location, options);
    if (table) return table;
  }
  throw pastLimit(file.location, 1, 'the skipped lines are longer than the limit of 64 MB');
}
