import { type Column, invalid } from '../../base/index.ts';
import { type AsOf, displayLocation } from '../../connectors/index.ts';
import { rowsAsQuery } from '../sql/rows-as-query.ts';
import type { FunctionTarget, NamedTarget } from '../sql/table-references.ts';
import { HISTORY_FUNCTION, targetOfArgument } from '../sql/time-travel.ts';
import type { Evaluator, Resolved, Resolving } from './environment.ts';
import { valueOfArgument } from './table-functions.ts';

/** Impala's names. */
const HISTORY_COLUMNS: readonly Column[] = [
  { name: 'creation_time', type: 'TIMESTAMPTZ' },
  { name: 'snapshot_id', type: 'BIGINT' },
  { name: 'parent_id', type: 'BIGINT' },
  { name: 'is_current_ancestor', type: 'BOOLEAN' },
];

/** The value of a constant that gives a moment, in the session's time zone unless it has its own, or else a version. */
export async function asOfValue(sql: string, isTime: boolean, subject: string, evaluator: Evaluator): Promise<AsOf> {
  const typed = isTime ? `epoch_ms(CAST(${sql} AS TIMESTAMPTZ))` : `CAST(${sql} AS VARCHAR)`;
  const value = await valueOfArgument(`coalesce(CAST(${typed} AS VARCHAR), '')`, { name: subject }, evaluator);
  if (value === '') invalid(`The value of ${subject} cannot be NULL, empty or infinite`);
  return isTime ? { time: Number(value) } : { version: String(value) };
}

/** A table at one of its versions, or the list of those. */
export async function resolveVersions(
  { name: functionName, positional, named }: FunctionTarget,
  environment: Resolving,
  resolveName: (target: NamedTarget, environment: Resolving) => Promise<Resolved>,
): Promise<Resolved> {
  const [key, sql = 'NULL'] = named[0] ?? [];
  const target = targetOfArgument(positional[0]);
  const isHistory = functionName === HISTORY_FUNCTION;
  const asOf = isHistory ? undefined : await asOfValue(sql, key === 'moment', 'AS OF', environment);
  const resolved = await resolveName(target, { ...environment, asOf });
  const history = 'table' in resolved ? resolved.table.history : undefined;
  if (!history) {
    const name = target.isString ? `'${displayLocation(target.path.join())}'` : target.path.join('.');
    return invalid(`${name} keeps no history. Only Iceberg and Delta Lake tables do`);
  }
  if (!isHistory) return resolved;
  const rows = (await history()).map(({ time, id, parent, isAncestor }) => [
    new Date(time),
    String(id),
    parent?.toString(),
    isAncestor,
  ]);
  return { name: resolved.name, query: rowsAsQuery(HISTORY_COLUMNS, rows) };
}
