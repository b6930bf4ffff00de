import { isDeepStrictEqual } from 'node:util';
import { type Column, mapBounded, quoteText } from '../../../base/index.ts';
import type { PlanContext } from '../../../connectors/contracts/context.ts';
import { OutcomeUnknown } from '../../../connectors/storage/commit/commit.ts';
import { Conflict } from '../../../connectors/storage/commit/conflict.ts';
import { asWriteFailure } from '../../../connectors/storage/failures.ts';
import { storageFor } from '../../../connectors/storage/index.ts';
import type { DeclaredTable } from '../../../connectors/tables/declared/index.ts';
import { missingFolder } from '../../../connectors/tables/declared/partitions.ts';
import type { PathValue } from '../../../connectors/tables/partition-values.ts';
import { toKernelSql } from '../../analyzer/bind-user-query.ts';
import type { TableTarget } from '../../catalog/table-target.ts';
import type { Selected } from '../../planner/plan-query.ts';
import type { Insert } from '../../sql/parser/statement.ts';
import type { StatementContext } from '../context.ts';
import { assignColumns, partitionColumnNamed } from './assign-columns.ts';
import { encodingOf } from './encodings.ts';
import { exactCast } from './exact-cast.ts';
import { type Replacing, stagingNothing, writeFolder } from './folder-write.ts';
import { keyOf, keyText } from './partition-keys.ts';
import { type Layout, stageQuery, type Written } from './stage-query.ts';
import { type PartitionPattern, TableLayout } from './table-layout.ts';

const isComplete = (pattern: PartitionPattern): pattern is readonly PathValue[] => !pattern.includes(undefined);

async function canonicalText(text: PathValue, column: Column, context: PlanContext): Promise<PathValue> {
  const sql = exactCast({ name: column.name, type: 'VARCHAR', sql: 'given' }, column);
  const query = `SELECT ${keyText({ ...column, sql })} AS text FROM (SELECT CAST(${text === null ? 'NULL' : quoteText(text)} AS VARCHAR) AS given)`;
  return (await context.kernel.rows<{ text: PathValue }>(query, context.statement))[0]?.text ?? null;
}

async function fixedValues(
  table: DeclaredTable,
  { partition }: Insert,
  statement: StatementContext,
  context: PlanContext,
): Promise<PartitionPattern> {
  const environment = statement.queryEnvironment(context);
  const pattern: Array<PathValue | undefined> = table.partitionColumns.map(() => undefined);
  for (const { name, value } of partition) {
    const column = partitionColumnNamed(table, name);
    if (value === undefined) continue;
    const [text = null] = await environment.firstColumnOf(
      await toKernelSql(`SELECT (${value})`, statement.settings.dialect, environment),
      environment,
    );
    pattern[table.partitionColumns.indexOf(column)] = await canonicalText(text, column, context);
  }
  return pattern;
}

function layoutOf(table: DeclaredTable, insert: Insert, fixed: PartitionPattern): Layout {
  return (given) => {
    const names = given.map(({ name }) => name);
    if (insert.listsOwnColumns && !isDeepStrictEqual(names, insert.columns))
      throw new Conflict("Another statement changed the query's columns meanwhile");
    const targets = assignColumns(table, insert, given);
    const filled = (column: Column): Selected => {
      const source = given[targets.indexOf(column)];
      return { ...column, sql: source ? exactCast(source, column) : `CAST(NULL AS ${column.type})` };
    };
    const keys = table.partitionColumns.map((column, index) => {
      const value = fixed[index];
      return value === undefined ? filled(column) : { value };
    });
    return { stored: table.columns.map(filled), keys };
  };
}

/** A write would make the folder again, and so hide that the table's rows were lost. */
async function requireFolders(table: DeclaredTable, roots: readonly string[], context: PlanContext): Promise<void> {
  if (!table.requiresFolders) return;
  await mapBounded([...new Set([table.location, ...roots])], 16, async (root) => {
    if (!(await (await storageFor(root)).stat(root, context).catch(asWriteFailure))) throw missingFolder(table, root);
  });
}

/** When a table is dropped or replaced under a write, any step may fail, and the conflict is the cause. */
function blamingConflict<T>({ guard }: TableTarget, { signal }: PlanContext, write: Promise<T>): Promise<T> {
  return write.catch(async (error: unknown) => {
    if (!(error instanceof Conflict || error instanceof OutcomeUnknown || signal.aborted))
      await guard?.confirm('').catch((cause: unknown) => cause instanceof Conflict && Promise.reject(cause));
    throw error;
  });
}

/** `replacing` takes the place of what the statement itself would replace. */
export async function insertFiles(
  target: TableTarget & { readonly replacing?: Replacing | undefined },
  insert: Insert,
  statement: StatementContext,
  context: PlanContext,
): Promise<Written> {
  const places = await TableLayout.of(target.table, context);
  const { table } = places;
  const encoding = encodingOf(table);
  const fixed = await fixedValues(table, insert, statement, context);
  const root = isComplete(fixed) ? places.placeOf(fixed).root : table.location;
  const otherRoots = isComplete(fixed) ? {} : places.otherRoots(fixed);
  const staging = { encoding, layout: layoutOf(table, insert, fixed), root, otherRoots, keepsEmptyFile: false };
  const overwriting: Replacing = {
    list: () => places.holdings(fixed),
    replaces: (values, written) => isComplete(fixed) || written.has(keyOf(values)),
  };
  const plan = {
    ...target,
    root,
    otherRoots: Object.values(otherRoots),
    stage: (write: string) => stageQuery(insert.query, { ...staging, write }, statement, context),
    placeOf: (values: readonly PathValue[]) => places.placeOf(values),
    replacing: target.replacing ?? (insert.overwrites ? overwriting : undefined),
  };
  const checked = requireFolders(table, [root, ...plan.otherRoots], context);
  return blamingConflict(
    target,
    context,
    checked.then(() => writeFolder(plan, context, statement.executor.tell)),
  );
}

/** Removes the rows of the partitions that match, in one commit. */
export async function removePartitions(
  target: TableTarget,
  typed: PartitionPattern,
  statement: StatementContext,
  context: PlanContext,
): Promise<void> {
  const places = await TableLayout.of(target.table, context);
  const { table } = places;
  const pattern = await Promise.all(
    table.partitionColumns.map((column, index) => {
      const text = typed[index];
      return text === undefined ? undefined : canonicalText(text, column, context);
    }),
  );
  const root = isComplete(pattern) ? places.rootOf(pattern) : table.location;
  const replacing = { list: () => places.holdings(pattern), replaces: () => true };
  const plan = { ...target, ...stagingNothing(root), replacing };
  const checked = requireFolders(table, [root], context);
  await blamingConflict(
    target,
    context,
    checked.then(() => writeFolder(plan, context, statement.executor.tell)),
  );
}
