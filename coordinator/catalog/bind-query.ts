import { runAll } from '../../impalad/index.ts';
import { declarePlaceholder, PLACEHOLDER_FUNCTION, quoteName, SpringbokError } from '../../kernel/index.ts';
import { checkCalls, checkResolved } from '../access/check-query.ts';
import type { BoundQuery, TablePlace } from '../planner/plan-query.ts';
import { withoutDrillFunctions } from '../sql/drill-functions.ts';
import { applyEdits } from '../sql/edited-sql.ts';
import { tokenize, unquote } from '../sql/lexer.ts';
import { findTableReferences } from '../sql/table-references.ts';
import { type Catalog, isTableFunction, resolveTable } from './resolve-table.ts';

const UNKNOWN_COLUMN = /^Binder Error: .*(not found|does not have a column|does not exist|Could not find key)/;

function withColumnAdvice(error: unknown, places: readonly TablePlace[]): unknown {
  const advice = new Set(places.flatMap(({ table }) => table.unknownColumnAdvice ?? []));
  if (advice.size === 0 || !(error instanceof SpringbokError) || !UNKNOWN_COLUMN.test(error.message)) return error;
  return new SpringbokError(error.code, [error.message, ...advice].join('\n\n'));
}

/** Resolves a query's tables, each once however often it is named, and binds the query over placeholders for them. */
export async function bindQuery(sql: string, environment: Omit<Catalog, 'mentionedNames'>): Promise<BoundQuery> {
  const { binder, context } = environment;
  const syntax = await binder.parse(sql, context.statement);
  if (context.access) checkCalls(syntax, isTableFunction);
  const references = findTableReferences(sql, syntax, isTableFunction);
  const names = tokenize(sql).filter(({ kind }) => kind === 'word' || kind === 'name');
  const catalog: Catalog = {
    ...environment,
    mentionedNames: new Set(names.map((name) => unquote(name).toLowerCase())),
  };

  const targets = [...new Map(references.map(({ target }) => [JSON.stringify(target), target]))];
  const resolved = new Map(
    await runAll(targets, context.signal, async ([key, target]) => [key, await resolveTable(target, catalog)] as const),
  );
  const found = references.flatMap(({ start, end, hasAlias, target }) => {
    const result = resolved.get(JSON.stringify(target));
    return result ? [{ ...result, start, end, alias: hasAlias ? '' : ` AS ${quoteName(result.name)}` }] : [];
  });
  const inlined = found.flatMap((one) =>
    'query' in one ? [{ ...one, replacement: `(${one.query})${one.alias}` }] : [],
  );
  if (inlined.length > 0) return bindQuery(applyEdits(sql, inlined), environment);

  const places = found.flatMap((one): TablePlace[] => {
    if (!('table' in one)) return [];
    const { id, withdraw } = declarePlaceholder(one.table);
    context.onCleanUp(withdraw);
    return [{ ...one, placeholder: id, replacement: `${PLACEHOLDER_FUNCTION}(${id})${one.alias}` }];
  });
  if (context.access) {
    const edited = applyEdits(sql, places);
    const tree = places.length > 0 ? await binder.parse(edited, context.statement) : syntax;
    checkResolved(
      edited,
      tree,
      places.map(({ placeholder }) => placeholder),
    );
  }
  const rewritten = await withoutDrillFunctions(sql, places, binder, context.statement);
  if (rewritten) return bindQuery(rewritten, environment);
  const columns = await binder.describe(sql, places, context.statement).catch((error: unknown) => {
    throw withColumnAdvice(error, places);
  });
  return { sql, syntax, places, columns };
}
