import { isNumber, isOf, quoteName, quoteText, type Selected, SpringbokError } from '../../../base/index.ts';
import { printable, refusal } from '../../casts/refuse-values.ts';
import { type CopyWriter, type Encoding, type EncodingOptions, selectList } from '../encoding.ts';

/** Readers take it for NULL unless it has quotes. */
const NULL_MARKER = '\\N';
const USUAL_DELIMITERS = [',', ';', '|', '\t'];
/** The options of the kernel's writer that need its own quoting. */
const SPELLING_OPTIONS = ['QUOTE', 'ESCAPE', 'DATEFORMAT', 'TIMESTAMPFORMAT'];

const isText = ({ type }: Selected): boolean => isOf(type, 'varchar', 'blob', 'enum');
/** A number, a date or the like, whose text never needs quotes. */
const isPlainScalar = ({ type }: Selected): boolean =>
  isNumber(type) || isOf(type, 'boolean', 'bignum', 'bit', 'uuid', 'date', 'time', 'timestamp', 'interval');

const CSV: Encoding = {
  options: { FORMAT: 'csv' },
  extension: 'csv',
  select: (columns) => selectList(columns, printable),
};

/** The kernel quotes empty text only where NULL is empty too. Alone on a line, it would be a blank line. */
const WITH_NULL_TEXT: Encoding = {
  ...CSV,
  optionsFor: ([only, ...others]): EncodingOptions =>
    only && others.length === 0 && isText(only) ? { FORCE_QUOTE: '*' } : {},
};

const isEmptyRow = (columns: readonly Selected[]): string => columns.map(({ sql }) => `${sql} IS NULL`).join(' AND ');

function refuseEmptyRow({ name }: Selected): string {
  const problem =
    "its whole row is NULL, and readers pass over a blank line. Add (NULLSTR 'NULL'), or leave such rows out";
  return refusal("'NULL'", name, problem);
}

/** With the kernel's quoting, what would not be read back is refused. */
const WITH_OWN_SPELLING: Encoding = {
  ...CSV,
  select: (columns) =>
    columns.map((column, index) => {
      const problem = "readers take it for NULL. Add (NULLSTR '\\N'), which puts it in quotes";
      const checks = [
        ...(index === 0 ? [`WHEN ${isEmptyRow(columns)} THEN ${refuseEmptyRow(column)}`] : []),
        ...(column.type === 'VARCHAR'
          ? [`WHEN ${column.sql} = ${quoteText(NULL_MARKER)} THEN ${refusal(column.sql, column.name, problem)}`]
          : []),
      ];
      const value = checks.length > 0 ? `CASE ${checks.join(' ')} ELSE ${printable(column)} END` : printable(column);
      return `${value} AS ${quoteName(column.name)}`;
    }),
};

/** The kernel's writer cannot be told which values to quote, so here the query does that and the writer adds nothing. */
function withQuotesAsNeeded(delimiter: string): Encoding {
  const signs = [delimiter, '"', '\n', '\r', '#'];
  const field = (column: Selected): string => {
    if (isPlainScalar(column)) return printable(column);
    const text = `CAST(${printable(column)} AS VARCHAR)`;
    const isAmbiguous = [
      ...signs.map((sign) => `contains(${text}, ${quoteText(sign)})`),
      `${text} = ${quoteText(NULL_MARKER)}`,
      // Empty text, and text that starts with a space, a tab or a byte order mark.
      `unicode(${text}) <= 32 OR unicode(${text}) IN (160, 65279)`,
    ];
    return `CASE WHEN ${isAmbiguous.join(' OR ')} THEN '"' || replace(${text}, '"', '""') || '"' ELSE ${text} END`;
  };
  const heading = (name: string): string =>
    signs.some((sign) => name.includes(sign)) ? `"${name.replaceAll('"', '""')}"` : name;
  return {
    ...CSV,
    options: { ...CSV.options, QUOTE: "''", ESCAPE: "''" },
    select(columns) {
      // Where a column cannot hold text, `""` is NULL, and keeps the line from being blank.
      const marked = columns.find(isPlainScalar) ?? columns[0];
      return columns.map((column) => {
        const mark = isPlainScalar(column) ? `'""'` : refuseEmptyRow(column);
        const value =
          column === marked
            ? `coalesce(CAST(${field(column)} AS VARCHAR), CASE WHEN ${isEmptyRow(columns)} THEN ${mark} END)`
            : field(column);
        return `${value} AS ${quoteName(heading(column.name))}`;
      });
    },
  };
}

/** Writes CSV that reads back with the same rows and values. */
export const copyWriter: CopyWriter = {
  optionNames: [
    ...['COMPRESSION', 'HEADER', 'DELIMITER', 'QUOTE', 'ESCAPE', 'NULLSTR'],
    ...['DATEFORMAT', 'TIMESTAMPFORMAT', 'FILE_SIZE_BYTES'],
  ],
  defaults: { tsv: { DELIMITER: '\t' } },
  encodingFor(option) {
    if (option('QUOTE') === '') {
      throw new SpringbokError(
        'INVALID_QUERY',
        'QUOTE cannot be empty: values that hold the delimiter would run together',
      );
    }
    if (option('NULLSTR')) return WITH_NULL_TEXT;
    const delimiter = option('DELIMITER') ?? ',';
    const isUsual =
      USUAL_DELIMITERS.includes(delimiter) && SPELLING_OPTIONS.every((name) => option(name) === undefined);
    return isUsual ? withQuotesAsNeeded(delimiter) : WITH_OWN_SPELLING;
  },
};
