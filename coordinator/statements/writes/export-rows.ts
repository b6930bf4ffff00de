import { type Selected, SpringbokError } from '../../../base/index.ts';
import {
  displayLocation,
  exactCast,
  mayWrite,
  type PlanContext,
  refusal,
  type Source,
  type TableWriter,
} from '../../../connectors/index.ts';
import { batchToArrays } from '../../../kernel/index.ts';
import { bindUserQuery } from '../../analyzer/bind-user-query.ts';
import type { QueryProfile } from '../../query-profile.ts';
import type { Insert } from '../../sql/parser/statement.ts';
import type { DdlContext } from '../context.ts';
import { assignColumns } from './assign-columns.ts';

interface SourceTarget {
  readonly sourceName: string;
  readonly source: Source;
  /** What follows the source's name. */
  readonly path: readonly string[];
}

type TargetColumn = TableWriter['columns'][number];

async function openWriter({ source, sourceName, path }: SourceTarget, context: PlanContext): Promise<TableWriter> {
  if (!source.openWriter) {
    const advice = 'Only tables of the catalog, of PostgreSQL and of MySQL can be written';
    throw new SpringbokError('UNSUPPORTED', `The source '${sourceName}' is read-only. ${advice}`);
  }
  const mayAsk = await mayWrite(displayLocation(source.displayUrl), context.access);
  const writer = mayAsk ? await source.openWriter(path, context) : undefined;
  // A MySQL source reaches other databases than the one in its URL.
  if (writer && (await mayWrite(writer.databaseUrl, context.access))) return writer;
  const advice = 'Its operator can allow that with springbok coordinator --allow_write URL';
  throw new SpringbokError(
    'ACCESS_DENIED',
    `This server does not let its clients write to ${[sourceName, ...path].join('.')}. ${advice}`,
  );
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
export async function exportRows(target: SourceTarget, insert: Insert, ddl: DdlContext): Promise<QueryProfile> {
  const { executor, settings, queryEnvironment, context } = ddl;
  const writer = await openWriter(target, context);
  let targets: readonly TargetColumn[] = [];
  const results = executor.run(
    {
      output: 'text',
      async bind(bindContext) {
        const query = await bindUserQuery(insert.query, settings.dialect, queryEnvironment(bindContext));
        targets = assignColumns({ ...writer, partitionColumns: [] }, insert, query.columns);
        return query;
      },
      convert: (column, index) => textFor(column, targets[index] as TargetColumn),
    },
    false,
  );
  try {
    return await writer.transact(insert.overwrites, context.signal, async (add) => {
      for (let next = await results.next(); ; next = await results.next()) {
        if (next.done) return next.value;
        if ('batch' in next.value) await add(targets, batchToArrays(next.value.batch) as Array<Array<string | null>>);
      }
    });
  } finally {
    await results.return(undefined as never);
  }
}
