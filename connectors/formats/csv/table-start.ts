import { excerptOf, isAllText, type Refuse } from '../finder/grid.ts';
import { findTableStart, isPair, type StartHints, type TableStart } from '../finder/table-start.ts';
import { classOf } from '../spellings/observer.ts';
import { badLine, pastLimit } from '../text/errors.ts';
import { uniqueNames } from '../text/names.ts';
import { readHead, type TextFile } from '../text/text-file.ts';
import { findDelimiter, HIVE_DELIMITER, syntaxWith, usualFieldCount } from './delimiter.ts';
import type { Dialect } from './dialect.ts';
import type { CsvOptions } from './options.ts';
import type { CsvRecord } from './records.ts';
import { CsvRow, type Head, sampleRows } from './sample.ts';

export interface CsvStart {
  readonly table: TableStart<CsvRow>;
  readonly dialect: Dialect;
  /** One for each field that may hold a value. Records may have further fields, all empty. */
  readonly names: readonly string[];
  /** From this position on, the fields have no names of their own, and are columns only if they hold a value. */
  readonly namedFields: number;
  /** All text before the first record. */
  readonly preamble: string;
  /** Whether the preamble is at most a header that the kernel's reader can skip. */
  readonly isPlain: boolean;
  /** Whether the table has so few rows that their sums cost nothing. */
  readonly isShort: boolean;
  /** Without its line end. */
  readonly headerText: string | undefined;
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

/**
 * R's `write.table` gives its row names no field in the header. A header that is one field short may also stand over
 * values that hold the delimiter, so only tabs or row numbers in quotes prove row names.
 */
function nameRowNames(sample: CsvRow[], delimiter: string, options: CsvOptions): CsvRow[] {
  const [header, ...rows] = sample;
  if (!header || !rows[0] || rows[0].followsGap || options.header === false || options.names.length > 0) return sample;
  const { record, fieldCount } = header;
  const hasName = (row: CsvRow): boolean =>
    row.fieldCount === fieldCount + 1 &&
    (delimiter === '\t' || (row.record.quoted[0] === 0 && /^\d+$/.test(row.text(0))));
  const mayNameRows = record.quoted.length === 0 && (fieldCount === 1 || isPair(header) || /id$/i.test(header.text(0)));
  const isProven =
    rows.every(hasName) &&
    rows.some((row) => row.text(fieldCount) !== '') &&
    new Set(rows.map((row) => row.text(0))).size === rows.length;
  if (!isProven || mayNameRows || header.filled.length < fieldCount || !isAllText(header)) return sample;
  const named = { ...record, fields: ['', ...record.fields], quoted: [] };
  return [new CsvRow(named, header.line, header.followsGap, options), ...rows];
}

export const refuseIn =
  (location: string): Refuse =>
  (row, what, advice) =>
    badLine(location, row.line, `${excerptOf(row)} may be ${what}. ${advice}`);

/** Hive's text has no header, titles or totals. */
function findTable(
  sample: readonly CsvRow[],
  isHive: boolean,
  location: string,
  options: CsvOptions,
): TableStart<CsvRow> {
  const { names } = options;
  const spellsNames = ({ record }: CsvRow): boolean =>
    names.length > 0 && names.every((name, at) => name.toLowerCase() === record.fields[at]?.trim().toLowerCase());
  const header = isHive ? (options.header ?? false) : options.header;
  const hints: StartHints<CsvRow> = {
    refuse: refuseIn(location),
    declared: header === undefined ? sample.slice(0, 1).find(spellsNames) : undefined,
    needsProof: names.length > 0 || HADOOP_OUTPUT.test(location),
  };
  const found = findTableStart(sample, { ...options, header, ...(isHive && { skip: 0 }) }, hints);
  // The fault is reported when the record is read as a row.
  return found.header?.record.fault
    ? { ...found, header: undefined, units: undefined, body: sample.slice(found.titles.length) }
    : found;
}

function describe(head: Head, location: string, options: CsvOptions): CsvStart | undefined {
  const hint = /^"?sep=(.)"?[,;\t]*(?:\r\n?|\n)/i.exec(head.text.slice(0, 1000));
  const start = options.skip ? afterLines(head, options.skip) : (hint?.[0].length ?? 0);
  if (start === undefined) return undefined;
  const delimiter = options.delimiter ?? hint?.[1] ?? findDelimiter(head, start, options);
  const syntax = syntaxWith(delimiter, head, start, options);
  const isHive = delimiter === HIVE_DELIMITER;
  const sample = nameRowNames(sampleRows(head, start, syntax, SAMPLE_ROWS, options), delimiter, options);
  if (sample.length < 3 && !head.complete && head.text.length < (HEAD_LENGTHS.at(-1) ?? 0)) return undefined;
  const table = findTable(sample, isHive, location, options);
  // Lines such as `22,80` are two columns only if the first counts them, and the second has no `02`.
  const isCounted = (row: CsvRow, at: number): boolean => Number(row.text(0)) - at === Number(sample[0]?.text(0));
  const cents = sample.find((row, at) => /^0\d$/.test(row.text(1)) || !isCounted(row, at));
  const mayBeAmount = ({ record: { fields, quoted } }: CsvRow): boolean =>
    quoted.length === 0 &&
    /^[^,]+,(\d\d|\d{1,2}[^\d.,]+)$/.test(fields.join()) &&
    classOf(fields.join(), options) === 'number';
  if (cents && delimiter === ',' && !options.delimiter && options.names.length < 2 && sample.every(mayBeAmount))
    throw refuseIn(location)(cents, 'one number', "Pass delim => ';' if it is, or delim => ',' for two columns");
  const top = table.header ?? table.body[0];
  const [header, units, first] = [table.header?.record, table.units?.record, top?.record];
  const rows = sample.slice(table.titles.length).map(({ record }) => record);
  const cells = first?.fields.map((cell) => cell.trim()) ?? [];
  const padsRecords = options.nullPadding ?? isHive;
  const widest = Math.max(0, ...rows.map(({ fields }) => fields.length));
  const fields = options.width ?? Math.max(header || !padsRecords ? cells.length : widest, options.names.length);
  const dataStart = units?.end ?? header?.end ?? first?.start ?? start;
  if (fields > MAX_COLUMNS)
    throw pastLimit(location, top?.line ?? 1, `it has ${fields} columns, and the limit is ${MAX_COLUMNS}`);
  const given = Array.from({ length: fields }, (_, i) => options.names[i] ?? (header ? cells[i] : '') ?? '');
  const dialect: Dialect = {
    ...syntax,
    trim: options.trim ?? isPadded(head, rows, header !== undefined, delimiter),
    lineEnd: first?.lineEnd || '\n',
    width: Math.max(fields, usualFieldCount(table.body) === fields + 1 ? fields + 1 : 0),
    nulls: options.nulls.length > 0 ? options.nulls : isHive ? ['\\N'] : ['', '\\N'],
    // A writer that quotes only where it must means something by `""`.
    quotedNulls:
      options.quotedNulls ??
      (fields === 1 || ((first?.quoted.length ?? 0) > 0 && first?.quoted.length === cells.length)),
    padsRecords,
  };
  const endsWithDelimiter = !isHive && fields > 1 && rows.every((row) => row.fields[fields - 1] === '');
  const lastNamed = given.findLastIndex((name) => name !== '') + 1;
  return {
    dialect,
    names: uniqueNames(given.map((name) => name.normalize())),
    table,
    namedFields: header ? lastNamed : Math.max(lastNamed, endsWithDelimiter ? fields - 1 : fields),
    preamble: head.text.slice(0, dataStart),
    isPlain:
      dataStart === 0 || (header?.start === 0 && header.tidy && !units && !header.spansLines && header.lineEnd !== ''),
    isShort: head.complete && sample.length < SAMPLE_ROWS,
    headerText: header && head.text.slice(header.start, header.end - header.lineEnd.length),
  };
}

/** Finds the dialect, the header and the first record. Nothing here decides a column's type. */
export async function findCsvStart(file: TextFile, options: CsvOptions): Promise<CsvStart> {
  for (const length of HEAD_LENGTHS) {
    const table = describe(await readHead(file, length), file.location, options);
    if (table) return table;
  }
  throw pastLimit(file.location, 1, 'the skipped lines are longer than the limit of 64 MB');
}
