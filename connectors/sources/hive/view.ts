import type { SourceView } from '../source.ts';
import type { HiveTable } from './api.ts';
import { Unreadable, unsupported } from './refusal.ts';
import { numbered, sparkSchema } from './spark-schema.ts';
import { columnOf } from './types.ts';

/** Spark's settings that change how the text of a view is read. */
const CHANGES_SYNTAX =
  /^view\.sqlConfig\.spark\.sql\.(ansi\.doubleQuotedIdentifiers|caseSensitive|parser\.(escapedStringLiterals|quotedRegexColumnNames))$/;

export function viewOf(record: HiveTable): SourceView {
  const {
    database,
    parameters = new Map<string, string>(),
    storage,
    partitionKeys = [],
    originalText = '',
    expandedText = '',
  } = record;
  if (parameters.get('presto_view') === 'true' || originalText.startsWith('/* Presto'))
    unsupported('it is a view of Trino or Presto');
  const sql = expandedText || originalText;
  if (sql === '') throw new Unreadable('it is a view without a query');
  const recorded = [...(storage?.columns ?? []), ...partitionKeys];
  if (
    ![...parameters.keys()].some((key) =>
      /^(view\.(query\.out|default\.database|catalogAndNamespace)|spark\.sql\.)/.test(key),
    )
  ) {
    // Hive spells out every name in the expanded text, and Impala stores one text twice.
    return {
      sql,
      database,
      writer: expandedText === originalText ? 'impala' : 'hive',
      columns: recorded.map(columnOf),
      queryColumns: [],
    };
  }
  const setting = [...parameters].find(([key, value]) => CHANGES_SYNTAX.test(key) && value.toLowerCase() === 'true');
  if (setting) unsupported(`it was made with ${setting[0].replace('view.sqlConfig.', '')}`);
  const [catalog = 'spark_catalog', current = parameters.get('view.default.database') ?? database] = numbered(
    parameters,
    'numParts',
    'part',
    'view.catalogAndNamespace',
  );
  if (catalog !== 'spark_catalog') unsupported(`its names are those of Spark's catalog ${catalog}`);
  return {
    ...{ sql, database: current, writer: 'spark' },
    columns: sparkSchema(parameters)?.columns ?? recorded.map(columnOf),
    queryColumns: numbered(parameters, 'numCols', 'col', 'view.query.out'),
  };
}
