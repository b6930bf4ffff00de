import {
  type Column,
  type DataType,
  fieldSql,
  isNumber,
  isOf,
  parseType,
  quoteName,
  quoteText,
  type Selected,
  SpringbokError,
} from '../../../base/index.ts';
import { printable, refusal } from '../../casts/refuse-values.ts';
import type { Encoding } from '../encoding.ts';
import type { TextSyntax } from './syntax.ts';

/** Hive's separators below those that a table declares. */
const DEEPER_SEPARATORS = ['\x04', '\x05', '\x06', '\x07', '\x08'];
/** All that the text of a boolean, a number, a date or a timestamp can hold. */
const PRINTED = /[\w .:+()-]/;

function scalarText(value: string, type: string): string {
  const text = `CAST(${value} AS VARCHAR)`;
  if (type === 'BLOB') return `to_base64(${value})`;
  return isOf(type, 'float') ? `replace(replace(${text}, 'inf', 'Infinity'), 'nan', 'NaN')` : text;
}

/** One column as a field of a line. The format has no quotes, so some values cannot be told from others. */
function fieldText({ sql, name, type }: Selected, format: TextSyntax): string {
  const separators = [format.fieldDelimiter, format.collectionDelimiter, format.mapKeyDelimiter, ...DEEPER_SEPARATORS];
  const nullText = quoteText(format.nullText);
  const separatorAt = (level: number): string => {
    if (level < separators.length) return quoteText(separators[level] as string);
    throw new SpringbokError('UNSUPPORTED', `Column '${name}' is nested too deeply for delimited text`);
  };
  const refuse = (value: string, problem: string): string =>
    refusal(value, name, `${problem}. Store the table as Parquet`);

  const scalar = (value: string, scalarType: string, level: number): string => {
    const text = scalarText(value, scalarType);
    const special = separators.slice(0, level).map(quoteText);
    const holdsAny = (marks: readonly string[]): string =>
      marks.map((mark) => `contains(${text}, ${mark})`).join(' OR ');
    const mark = format.escape === undefined ? undefined : quoteText(format.escape);
    const escaped = mark
      ? [mark, ...new Set(special)].reduce((done, one) => `replace(${done}, ${one}, ${mark} || ${one})`, text)
      : text;
    const holdsDelimiter = mark
      ? ''
      : `WHEN ${holdsAny(special)} THEN ${refuse(value, 'it holds a delimiter, and the table has no ESCAPED BY')}`;
    return `CASE WHEN ${holdsAny(['chr(10)', 'chr(13)'])} THEN ${refuse(value, 'delimited text cannot hold a line break')}
      WHEN starts_with(${text}, chr(65279)) THEN ${refuse(value, 'its start would be read as a byte order mark')}
      ${holdsDelimiter} ELSE ${escaped} END`;
  };
  const joined = (list: string, level: number, item: string, text: string): string => {
    const whole = `array_to_string(list_transform(${list}, lambda ${item}: ${text}), ${separatorAt(level)})`;
    return `CASE WHEN len(${list}) = 0 THEN '' WHEN ${whole} = '' THEN ${refuse(list, 'it would be read as an empty list')} ELSE ${whole} END`;
  };
  const content = (value: string, tree: DataType, level: number): string => {
    const item = `springbok_text_${level}`;
    if (tree.kind === 'scalar') return scalar(value, tree.name, level);
    if (tree.kind === 'list') return joined(value, level, item, field(item, tree.element, level + 1));
    if (tree.kind === 'struct') {
      const fields = tree.fields.map((one, index) => field(fieldSql(value, index), one.type, level + 1));
      return `concat_ws(${separatorAt(level)}, ${fields.join(', ')})`;
    }
    const parts = (['key', 'value'] as const).map((part) =>
      field(fieldSql(item, part === 'key' ? 0 : 1), tree[part], level + 2),
    );
    return joined(`map_entries(${value})`, level, item, `concat_ws(${separatorAt(level + 1)}, ${parts.join(', ')})`);
  };
  const field = (value: string, tree: DataType, level: number): string =>
    `CASE WHEN ${value} IS NULL THEN ${nullText} ELSE coalesce(nullif(${content(value, tree, level)}, ${nullText}), ${refuse(value, 'it would be read as NULL')}) END`;
  const isSafe =
    (isNumber(type) || isOf(type, 'boolean', 'date') || type === 'TIMESTAMP') &&
    !PRINTED.test(format.fieldDelimiter + (format.escape ?? '')) &&
    format.nullText === '\\N';
  return isSafe ? `coalesce(${scalarText(sql, type)}, ${nullText})` : field(sql, parseType(type), 1);
}

/** Each row is one value, which the kernel writes as it is. */
export function hiveTextEncoding(format: TextSyntax, columns: readonly Column[]): Encoding {
  const header = columns.map(({ name }) => name.replace(/[\r\n]/g, ' ')).join(format.fieldDelimiter);
  return {
    options: { FORMAT: 'csv', QUOTE: "''", ESCAPE: "''", HEADER: format.headerLines > 0 },
    extension: 'txt',
    select(selected) {
      const fields = selected.map((column) => fieldText({ ...column, sql: printable(column) }, format));
      return [
        `concat_ws(${quoteText(format.fieldDelimiter)}, ${fields.join(', ')}) AS ${quoteName(format.headerLines > 0 ? header : 'line')}`,
      ];
    },
  };
}
