import { SpringbokError } from '../../../base/index.ts';
import { ApplicationException, DeclaredException, FAILURE } from '../../thrift/index.ts';
import type { TableName } from './api.ts';
import { getFields, getTable, getTableByRequest, type HiveTable } from './api.ts';
import { type Metastore, MetastoreRefusal } from './metastore.ts';

const answerIn = (error: unknown): unknown => (error instanceof MetastoreRefusal ? error.answer : undefined);

/** Takes `[database, table]`, or `[table]` in the database `default`. Hive keeps names in lower case. */
export function tableNameOf(source: string, path: readonly string[]): TableName {
  const [table, database = 'default', ...more] = path.map((part) => part.toLowerCase()).reverse();
  if (table !== undefined && more.length === 0) return { database, table };
  throw new SpringbokError(
    'NOT_FOUND',
    `${[source, ...path].join('.')} does not name a table. Write ${source}.<database>.<table>`,
  );
}

export async function findTable(
  metastore: Metastore,
  source: string,
  path: readonly string[],
  signal: AbortSignal,
): Promise<HiveTable> {
  const typed = [source, ...path].join('.');
  const name = tableNameOf(source, path);
  try {
    return await withCurrentColumns(metastore, await fetchTable(metastore, name, signal), signal);
  } catch (error) {
    const answer = answerIn(error);
    if (!(answer instanceof DeclaredException)) throw error;
    if (answer.exception === 'NoSuchObject') throw new SpringbokError('NOT_FOUND', `Table ${typed} does not exist`);
    // Hive 3 shows insert-only tables only to a client that claims to read them.
    if (!answer.message.includes('insert-only')) throw error;
    const problem = 'it is a transactional (ACID) table, which is not supported';
    throw new SpringbokError('UNSUPPORTED', `Cannot read ${typed}: ${problem}`);
  }
}

async function fetchTable(metastore: Metastore, request: TableName, signal: AbortSignal): Promise<HiveTable> {
  try {
    return (await metastore.call(getTableByRequest, { request }, signal)).table;
  } catch (error) {
    const answer = answerIn(error);
    if (!(answer instanceof ApplicationException && answer.type === FAILURE.unknownMethod)) throw error;
    return metastore.call(getTable, request, signal);
  }
}

/** An Avro table's columns are those of its schema, which may have changed since they were recorded. */
async function withCurrentColumns(metastore: Metastore, found: HiveTable, signal: AbortSignal): Promise<HiveTable> {
  const { database, name, parameters, storage } = found;
  const keys = [...(parameters?.keys() ?? []), ...(storage?.serde?.parameters?.keys() ?? [])];
  const hasSchema = keys.some((key) => /^avro\.schema\.(url|literal)$/.test(key));
  if (!hasSchema || !storage?.serde?.library?.endsWith('.AvroSerDe')) return found;
  try {
    const columns = await metastore.call(getFields, { database, table: name }, signal);
    return { ...found, storage: { ...storage, columns } };
  } catch (error) {
    // Since Hive 3, a metastore reads such schemas only if it is set up to.
    if (error instanceof MetastoreRefusal) return found;
    throw error;
  }
}
