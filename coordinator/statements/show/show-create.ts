import type { PartitionTerm, Properties, StoredFormat } from '../../../connectors/index.ts';
import { withoutPasswords } from '../../access/secrets.ts';
import {
  type ColumnDefinition,
  type TableDefinition,
  TEMPORARY_DATABASE,
  type ViewDefinition,
} from '../../catalog/definitions.ts';
import type { Dialect } from '../../settings.ts';
import { backticked, quoteString } from '../../sql/lexer.ts';
import { READING_PROPERTY } from '../../sql/parser/storage-clauses.ts';
import { rowsAsQuery, textColumns } from '../../sql/rows-as-query.ts';
import type { Command } from '../context.ts';
import { findDescribed } from '../ddl/described.ts';
import { formatKeyword, hiveTypeOf } from './hive-types.ts';

const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\\': '\\\\', '\t': '\\t' };

/** In octal escapes, which these clauses take in either dialect. */
function delimiterText(text: string): string {
  const escaped = (character: string): string =>
    SHORT_ESCAPES[character] ?? `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return `'${text.replace(/[\\']|(?=\p{ASCII})\p{Cc}/gu, escaped)}'`;
}

function serde(name: string, settings: Properties): string[] {
  const listed = Object.entries(settings).map(([key, value]) => `'${key}'=${delimiterText(value)}`);
  return [`ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.${name}'`, `WITH SERDEPROPERTIES (${listed.join(', ')})`];
}

function rowFormatOf(format: StoredFormat): string[] {
  if (!('headerLines' in format)) return [];
  if (format.name === 'csv') {
    const settings = { separatorChar: format.fieldDelimiter, quoteChar: format.quote, escapeChar: format.escape };
    return serde('OpenCSVSerde', settings);
  }
  if (format.name === 'regex') return serde('RegexSerDe', { 'input.regex': format.pattern });
  const clauses: Array<[clause: string, value: string | undefined, usual?: string]> = [
    ['FIELDS TERMINATED BY', format.fieldDelimiter],
    ['ESCAPED BY', format.escape],
    ['COLLECTION ITEMS TERMINATED BY', format.collectionDelimiter, '\x02'],
    ['MAP KEYS TERMINATED BY', format.mapKeyDelimiter, '\x03'],
  ];
  const given = clauses.flatMap(([clause, value, usual]) =>
    value === usual ? [] : [`${clause} ${delimiterText(value ?? '')}`],
  );
  return [`ROW FORMAT DELIMITED ${given.join(' ')}`];
}

function termText({ column, transform }: PartitionTerm): string {
  const [name = '', size] = transform.toUpperCase().split(/[[\]]/);
  return name === 'IDENTITY' ? backticked(column) : `${name}(${size ? `${size}, ` : ''}${backticked(column)})`;
}

class StatementWriter {
  readonly #dialect: Dialect;

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
  }

  table(name: string, table: TableDefinition, terms: readonly PartitionTerm[] = []): string[] {
    const { format, isExternal, partitionColumns } = table;
    const typed = (column: ColumnDefinition): string => ` ${hiveTypeOf(column.type)}`;
    const properties = Object.fromEntries(
      Object.entries(table.properties).filter(([key]) => !READING_PROPERTY.test(key)),
    );
    if ('headerLines' in format && format.headerLines > 0)
      properties['skip.header.line.count'] = String(format.headerLines);
    if ('mapKeyDelimiter' in format && format.nullText !== '\\N')
      properties['serialization.null.format'] = format.nullText;
    return [
      `${isExternal ? 'EXTERNAL ' : ''}TABLE ${name} ${this.#columns(table.columns, typed)}`,
      ...(partitionColumns.length > 0 ? [`PARTITIONED BY ${this.#columns(partitionColumns, typed)}`] : []),
      ...(terms.length > 0 ? [`PARTITIONED BY SPEC (${terms.map(termText).join(', ')})`] : []),
      ...this.#comment(table),
      ...rowFormatOf(format),
      `STORED AS ${formatKeyword(format)}`,
      // With a location the statement would make an external table.
      ...(isExternal ? [`LOCATION ${quoteString(table.location, this.#dialect)}`] : []),
      ...this.#properties(properties),
    ];
  }

  view(name: string, view: ViewDefinition): string[] {
    const isPlain = view.columns.every(
      ({ name, comment }, at) => name === view.queryColumns[at] && comment === undefined,
    );
    return [
      `VIEW ${name}${isPlain ? '' : ` ${this.#columns(view.columns, () => '')}`}`,
      ...this.#comment(view),
      ...this.#properties(view.properties),
      ...(view.dialect === this.#dialect ? [] : [`-- In the ${view.dialect} dialect`]),
      `AS ${withoutPasswords(view.sql)}`,
    ];
  }

  #columns(columns: readonly ColumnDefinition[], typeOf: (column: ColumnDefinition) => string): string {
    const lines = columns.map((column) =>
      [`  ${backticked(column.name)}${typeOf(column)}`, ...this.#comment(column)].join(' '),
    );
    return `(\n${lines.join(',\n')}\n)`;
  }

  #comment({ comment }: Pick<ColumnDefinition, 'comment'>): string[] {
    return comment === undefined ? [] : [`COMMENT ${quoteString(comment, this.#dialect)}`];
  }

  #properties(properties: Properties): string[] {
    const listed = Object.entries(properties).map(([key, value]) => {
      const text = READING_PROPERTY.test(key) ? delimiterText(value) : quoteString(value, this.#dialect);
      return `${quoteString(key, this.#dialect)}=${text}`;
    });
    return listed.length > 0 ? [`TBLPROPERTIES (${listed.join(', ')})`] : [];
  }
}

/** In Hive's spelling, so that Hive and Impala take it too. */
export const showCreate: Command<'showCreate'> = async (statement, ddl) => {
  const { path, relation, partitioning } = await findDescribed(statement.path, ddl);
  const isTemporary = path[0] === TEMPORARY_DATABASE && relation.id !== '';
  const name = path
    .slice(isTemporary ? 1 : 0)
    .map(backticked)
    .join('.');
  const writer = new StatementWriter(ddl.settings.dialect);
  const lines = relation.kind === 'view' ? writer.view(name, relation) : writer.table(name, relation, partitioning);
  const text = `CREATE ${isTemporary ? 'TEMPORARY ' : ''}${lines.join('\n')}`;
  return { query: rowsAsQuery(textColumns('result'), [[text]]) };
};
