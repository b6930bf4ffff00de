import { foldName, SpringbokError } from '../../../base/index.ts';
import type { BoundQuery } from '../../sql/bound-query.ts';
import { type ExpressionSyntax, type QuerySyntax, type TableSyntax, visitSyntax } from '../../sql/syntax-tree.ts';

// The kernel takes more in the query that finds the changes than a statement that changes rows can mean.

/** The first item of the SELECT that holds the user's values and conditions. */
export const FIRST_ITEM = 'springbok_file';

export const WHOLE_ROW =
  'A statement that changes rows takes no whole row of its table or its source. Name the columns';

export const notByRow = (what: string): SpringbokError =>
  new SpringbokError(
    'INVALID_QUERY',
    `A statement that changes rows takes ${what} only in a subquery with its own FROM`,
  );

function tableNamesIn(table: TableSyntax | undefined): string[] {
  if (!table) return [];
  const own = table.alias ?? table.qualified_name?.path?.at(-1);
  return [...(own === undefined ? [] : [foldName(own)]), ...tableNamesIn(table.left), ...tableNamesIn(table.right)];
}

/** The names that a column or a lambda's parameter has anywhere in the query. Such a name goes before a table's. */
function valueNamesIn({ syntax, places }: BoundQuery): Set<string> {
  const names = places.flatMap(({ table }) => table.columns.map(({ name }) => name));
  visitSyntax(syntax, (node) => {
    const {
      alias,
      lhs,
      column_name_alias: columns = [],
      aliases = [],
    } = node as Partial<ExpressionSyntax & TableSyntax> & { aliases?: string[] };
    names.push(...columns, ...aliases, ...('class' in node && alias ? [alias] : []));
    visitSyntax(lhs, (parameter) => names.push(...((parameter as Partial<ExpressionSyntax>).column_names ?? [])));
  });
  return new Set(names.map(foldName));
}

/** `aliases` are of the tables that have columns of ours, which must not become part of a value or a condition. */
export function checkValues(bound: BoundQuery, aliases: readonly string[]): void {
  const valueNames = valueNamesIn(bound);
  const pending: Array<[node: unknown, inSight: readonly string[], isOwn: boolean]> = [[bound.syntax, [], false]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    let [node, inSight, isOwn] = next;
    if (typeof node !== 'object' || node === null) continue;
    const { type, select_list: items, from_table: from } = node as QuerySyntax;
    if (type === 'SELECT_NODE') {
      const own = tableNamesIn(from);
      isOwn = items?.[0]?.alias === FIRST_ITEM;
      inSight = isOwn ? aliases.map(foldName) : inSight.filter((name) => !own.includes(name));
    }
    const { class: kind, column_names: path, relation_name: starred, function_name: called } = node as ExpressionSyntax;
    const bare = path?.length === 1 && !valueNames.has(foldName(path[0] ?? '')) ? path[0] : undefined;
    if (inSight.includes(foldName(starred ?? bare ?? ''))) throw new SpringbokError('UNSUPPORTED', WHOLE_ROW);
    if (isOwn && kind === 'WINDOW') throw notByRow('a window function');
    if (isOwn && called === 'unnest') throw notByRow('unnest');
    for (const child of Object.values(node)) pending.push([child, inSight, isOwn && type !== 'TABLE_FUNCTION']);
  }
}
