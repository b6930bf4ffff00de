import { denied, type Selected, SpringbokError } from '../../../base/index.ts';
import { displayLocation, exactCast, mayWrite, refusal, type TableWriter } from '../../../connectors/index.ts';
import { batchToArrays } from '../../../kernel/index.ts';
import { bindUserQuery } from '../../analyzer/bind-user-query.ts';
import { type SourcePlace, showPlace } from '../../catalog/locate.ts';
import type { QuerySpec } from '../../execution/attempt.ts';
import type { QueryProfile } from '../../query-profile.ts';
import type { Insert } from '../../sql/parser/statement.ts';
import type { DdlContext } from '../context.ts';
import { assignColumns } from './assign-columns.ts';

type TargetColumn = TableWriter['columns'][number];

async function openWriter(place: SourcePlace, { pool, sourceUrls, context }: DdlContext): Promise<TableWriter> {
  const source = await pool.named(sourceUrls, place.source);
  if (!source.openWriter) {
    const advice = 'Only tables of the catalog, of a metastore, of PostgreSQL and of MySQL can be written';
    throw new SpringbokError('UNSUPPORTED', `The source '${place.source}' is read-only. ${advice}`);
  }
  const mayAsk = await mayWrite(displayLocation(source.displayUrl), context.access);
  const writer = mayAsk ? await source.openWriter(place.path, context) : undefined;
  // A MySQL source reaches other databases than the one in its URL.
  if (writer && (await mayWrite(writer.databaseUrl, context.access))) return writer;
  const advice = 'Its operator can allow that with springbok coordinator --allow_write URL';
  denied(`This server does not let its clients write to ${showPlace(place)}. ${advice}`);
}

/** The value as the server's text. Servers round a fraction that is too long without a word. */
function textFor(given: Selected, column: TargetColumn): string {
  const text = column.toText(exactCast(given, column));
  if (column.fractionDigits === undefined) return text;
  const isTooFine = `regexp_matches(${text}, '\\.\\d{${column.fractionDigits}}\\d*[1-9]|[\\d.][eE]-')`;
  const problem = `the column keeps ${column.fractionDigits} digits after the point`;
  return `CASE WHEN ${isTooFine} THEN ${refusal(given.sql, column.name, problem)} ELSE ${text} END`;
}

/** The query runs as any other does, and its rows go through one connection, in one transaction. */
export async function exportRows(place: SourcePlace, insert: Insert, ddl: DdlContext): Promise<QueryProfile> {
  const { executor, settings, queryEnvironment, context } = ddl;
  const writer = await openWriter(place, ddl);
  let targets: readonly TargetColumn[] = [];
  const spec: QuerySpec = {
    output: 'text',
    async bind(bindContext) {
      const query = await bindUserQuery(insert.query, settings.dialect, queryEnvironment(bindContext));
      targets = assignColumns({ ...writer, partitionColumns: [] }, insert, query.columns);
      return query;
    },
    convert: (column, index) => textFor(column, targets[index] as TargetColumn),
  };
  return writer.transact(insert.overwrites, context.signal, (add) =>
    executor.consume(spec, async (item) => {
      if ('batch' in item) await add(targets, batchToArrays(item.batch) as Array<Array<string | null>>);
    }),
  );
}
