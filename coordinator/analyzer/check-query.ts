import { denied } from '../../base/index.ts';
import { PLACEHOLDER_FUNCTION } from '../../kernel/index.ts';
import { type ExpressionSyntax, type QuerySyntax, type TableSyntax, visitSyntax } from '../sql/syntax-tree.ts';
import { findTableReferences, HISTOGRAM_ROWS } from '../sql/table-references.ts';

/** Functions that make rows from their arguments alone. The others read files, run text as SQL, or touch shared state. */
const OPEN_TABLE_FUNCTIONS: ReadonlySet<string> = new Set([
  ...['range', 'generate_series', 'unnest', 'repeat', 'repeat_row', 'json_each', 'json_tree'],
  ...['pg_timezone_names', 'icu_calendar_names', 'duckdb_keywords', 'pragma_version', 'test_all_types'],
]);

export const CLOSED_SCALAR_FUNCTIONS: ReadonlySet<string> = new Set([
  // Functions that show the kernel's settings, its catalog or a fragment's SQL.
  ...['current_setting', 'getenv', 'getvariable', 'current_query', 'stats', 'index_key'],
  ...['get_block_size', 'pg_get_viewdef', 'pg_get_constraintdef'],
  ...['current_connection_id', 'current_query_id', 'current_transaction_id', 'txid_current'],
  // Functions that parse or bind text that nothing has checked.
  ...['json_serialize_plan', 'json_serialize_sql', 'json_deserialize_sql', 'duckdb_format_sql'],
  // A deeply nested JSON value overflows the kernel's stack in these functions, as in a cast to VARIANT. That ends the process.
  ...['json_contains', 'variant_group_array'],
  // Functions that change what queries share.
  ...['nextval', 'currval', 'setval', 'write_log'],
]);

const READING_NODES: ReadonlySet<string> = new Set([
  'SELECT_NODE',
  'SET_OPERATION_NODE',
  'RECURSIVE_CTE_NODE',
  'CTE_NODE',
]);

/** Where a CTE of such a name is not in scope, as in its own first branch, the kernel would find its own table. */
const KERNEL_TABLE = /^(duckdb_|pragma_|sqlite_|pg_|springbok_|output_[\da-f]{32}|scanned_\d+$)/i;

function refuse(what: string): never {
  denied(`${what} is not allowed on a server`);
}

const nameOf = (call: ExpressionSyntax | undefined): string => call?.function_name?.toLowerCase() ?? '';
const firstConstantOf = (call: ExpressionSyntax | undefined): string | undefined =>
  call?.arguments?.[0]?.expression.literal?.text;

/** The histogram macros read the table that their first argument names, and the kernel has no table of this name. */
function isHistogramOfCte(call: ExpressionSyntax): boolean {
  const [first] = call.arguments ?? [];
  return (
    /^histogram(_values)?$/.test(nameOf(call)) &&
    !first?.name &&
    first?.expression.column_names?.join() === HISTOGRAM_ROWS
  );
}

/** Refuses whatever in a client's query would reach past its own tables. `isOurs` names the functions that are resolved first. */
export function checkCalls(syntax: QuerySyntax, isOurs: (functionName: string) => boolean): void {
  visitSyntax(syntax, (node) => {
    const type = typeof node.type === 'string' ? node.type : '';
    if (type.endsWith('_NODE') && !READING_NODES.has(type)) refuse(`${type.split('_')[0]} in a query`);
    if (type === 'SHOW_REF' && !node.query) refuse('SHOW in a query');
    if (type === 'TYPE' && /^variant$/i.test(String(node.type_name))) refuse('A cast to VARIANT');
    if (type === 'TABLE_FUNCTION') {
      const name = nameOf(node.function as ExpressionSyntax);
      const isOpen = OPEN_TABLE_FUNCTIONS.has(name) || isHistogramOfCte(node.function as ExpressionSyntax);
      if (!isOpen && !isOurs(name)) refuse(`The table function ${name}`);
    }
    const call = node as Partial<ExpressionSyntax> as ExpressionSyntax;
    const asksTimeZone =
      nameOf(call) === 'current_setting' && !node.schema && firstConstantOf(call)?.toLowerCase() === 'timezone';
    if (CLOSED_SCALAR_FUNCTIONS.has(nameOf(call)) && !asksTimeZone) refuse(`The function ${nameOf(call)}`);
  });
}

/**
 * Checks the very text that a kernel will bind, as that kernel parses it: its only tables are its own CTEs and these
 * placeholders, each once. So nothing depends on our lexer agreeing with the kernel's.
 */
export function checkResolved(sql: string, syntax: QuerySyntax, placeholders: readonly number[]): void {
  checkCalls(syntax, (name) => name === PLACEHOLDER_FUNCTION);
  const found = new Set<number>();
  visitSyntax(syntax, (node) => {
    const table = node as Partial<TableSyntax>;
    if (nameOf(table.function) === PLACEHOLDER_FUNCTION) found.add(Number(firstConstantOf(table.function)));
    const name = table.type === 'BASE_TABLE' ? table.qualified_name?.path?.at(-1) : undefined;
    if (name && KERNEL_TABLE.test(name)) refuse(`The name ${name}`);
  });
  const isComplete = found.size === placeholders.length && placeholders.every((id) => found.has(id));
  if (!isComplete || findTableReferences(sql, syntax, () => false).length > 0) refuse('A table in this place');
}
