import type { PlanContext } from '../../connectors/context.ts';
import type { PathValue } from '../../connectors/files/partition-values.ts';
import type { DeclaredTable } from '../../connectors/tables/index.ts';
import { type Column, quoteText } from '../../kernel/index.ts';
import type { Selected } from '../planner/plan-query.ts';
import { toKernelSql } from '../sql/bind-user-query.ts';
import type { StatementContext } from '../statement-context.ts';
import { assignColumns, partitionColumnNamed } from './assign-columns.ts';
import { encodingOf } from './encodings.ts';
import { exactCast } from './exact-cast.ts';
import { type FolderWrite, keyOf, writeFolder } from './folder-write.ts';
import type { Insert } from './parse-insert.ts';
import { keyText } from './partition-keys.ts';
import { type Layout, stageQuery, type Written } from './stage-query.ts';
import { matches, type PartitionPattern, TableLayout } from './table-layout.ts';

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
    );
    pattern[table.partitionColumns.indexOf(column)] = await canonicalText(text, column, context);
  }
  return pattern;
}

function layoutOf(table: DeclaredTable, insert: Insert, fixed: PartitionPattern): Layout {
  return (given) => {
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

export async function insertFiles(
  declared: DeclaredTable,
  insert: Insert,
  statement: StatementContext,
  context: PlanContext,
  confirm?: FolderWrite['confirm'],
): Promise<Written> {
  const places = await TableLayout.of(declared, context);
  const { table } = places;
  const encoding = encodingOf(table);
  const fixed = await fixedValues(table, insert, statement, context);
  const root = isComplete(fixed) ? places.placeOf(fixed).root : table.location;
  const otherRoots = isComplete(fixed) ? {} : places.otherRoots(fixed);
  const staging = { encoding, layout: layoutOf(table, insert, fixed), root, otherRoots, keepsEmptyFile: false };
  const replacing: FolderWrite['replacing'] = {
    list: () => places.holdings(),
    replaces: (values, written) => (isComplete(fixed) ? matches(fixed, values) : written.has(keyOf(values))),
  };
  const plan = {
    root,
    otherRoots: Object.values(otherRoots),
    stage: (write: string) => stageQuery(insert.query, { ...staging, write }, statement, context),
    placeOf: (values: readonly PathValue[]) => places.placeOf(values),
    confirm,
    replacing: insert.overwrites ? replacing : undefined,
  };
  return writeFolder(plan, context, statement.executor.tell);
}

export async function removePartitions(
  declared: DeclaredTable,
  typed: PartitionPattern,
  statement: StatementContext,
  context: PlanContext,
): Promise<void> {
  const places = await TableLayout.of(declared, context);
  const { location, partitionColumns } = places.table;
  const pattern = await Promise.all(
    partitionColumns.map((column, index) => {
      const text = typed[index];
      return text === undefined ? undefined : canonicalText(text, column, context);
    }),
  );
  const plan = {
    root: isComplete(pattern) ? places.rootOf(pattern) : location,
    otherRoots: [],
    stage: async () => ({ files: [] }),
    placeOf: (values: readonly PathValue[]) => places.placeOf(values),
    replacing: { list: () => places.holdings(), replaces: (values: readonly PathValue[]) => matches(pattern, values) },
  };
  await writeFolder(plan, context, statement.executor.tell);
}
