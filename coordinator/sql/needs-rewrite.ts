import { holdsAny } from '../../base/index.ts';
import type { BoundQuery } from './bound-query.ts';
import { NULL_KEYED_AGGREGATES } from './kernel-functions.ts';
import { type ExpressionSyntax, visitSyntax } from './syntax-tree.ts';

/** The kernel names a column after its expression, which by then holds placeholders, views and Drill's functions spelt out. */
const NAMED_BY_REWRITE = /\bSELECT |\b(unnest|map_entries|flatten)\(/;

const NUMBER = /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|NUMERIC|DECIMAL|FLOAT|DOUBLE)/i;
const TIMESTAMP = /^TIMESTAMP/i;
const MAKES_TIMESTAMP = /timestamp|strptime|epoch_ms|\bnow\s*\(/i;

/** What the text shows of an expression's type. */
function likelyTypeOf(value: ExpressionSyntax | undefined, { places }: BoundQuery): string | undefined {
  const name = value?.column_names?.at(-1)?.toLowerCase();
  if (name === undefined)
    return value?.function_name === 'now' ? 'TIMESTAMP' : (value?.literal?.kind ?? value?.type_expr?.type_name);
  return places.flatMap(({ table }) => table.columns).find((column) => column.name.toLowerCase() === name)?.type;
}

/**
 * The kernel binds Impala's casts between timestamps and seconds, and refuses them only when they run. Its current
 * database is not the session's, and some of its aggregates are wrong.
 */
function bindsInVain(query: BoundQuery): boolean {
  let isFound = false;
  const hasTimestamps =
    MAKES_TIMESTAMP.test(query.sql) ||
    query.places.some(({ table }) => table.columns.some(({ type }) => holdsAny(type, 'timestamp')));
  visitSyntax(query.syntax, (node) => {
    isFound ||= node.function_name === 'current_database' || NULL_KEYED_AGGREGATES.has(String(node.function_name));
    if (node.class !== 'CAST') return;
    const { child, type_expr: target } = node as Partial<ExpressionSyntax>;
    const [from, to = ''] = [likelyTypeOf(child, query), target?.type_name];
    isFound ||= TIMESTAMP.test(to)
      ? from === undefined || NUMBER.test(from)
      : NUMBER.test(to) && (from === undefined ? hasTimestamps : TIMESTAMP.test(from));
  });
  return isFound;
}

/** Whether a query of the standard dialect is worth rewriting although the kernel binds it. */
export function needsRewrite(query: BoundQuery): boolean {
  return query.columns.some(({ name }) => NAMED_BY_REWRITE.test(name)) || bindsInVain(query);
}
