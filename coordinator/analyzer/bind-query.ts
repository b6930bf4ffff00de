import { getOrCreate, quoteName, runAll, SpringbokError } from '../../base/index.ts';
import { isRestricted } from '../../connectors/index.ts';
import { declarePlaceholder, PLACEHOLDER_FUNCTION } from '../../kernel/index.ts';
import { UnplacedError } from '../sql/binder.ts';
import type { BoundQuery, PlacedQuery, TablePlace } from '../sql/bound-query.ts';
import { drillFunctionEdits } from '../sql/drill-functions.ts';
import { applyEdits } from '../sql/edited-sql.ts';
import { isName, type Token, tokenize, unquote } from '../sql/lexer.ts';
import { PlacedError, withEdits } from '../sql/placed-error.ts';
import { roundedStringEdits } from '../sql/rounded-strings.ts';
import { findTableReferences, type TableReference } from '../sql/table-references.ts';
import { checkCalls, checkResolved } from './check-query.ts';
import type { QueryEnvironment, Resolved, Resolving } from './environment.ts';
import { resolveTable } from './resolve-table.ts';
import { isTableFunction } from './table-functions.ts';

type ResolvedReference = Resolved & Pick<TablePlace, 'start' | 'end' | 'alias'>;

function withColumnAdvice(error: unknown, sql: string, places: readonly TablePlace[]): unknown {
  const advice = [...new Set(places.flatMap(({ table }) => table.unknownColumnAdvice ?? []))];
  if (advice.length === 0) return error;
  if (error instanceof PlacedError && error.complaint.reason === 'unknownColumn')
    return new PlacedError(sql, { ...error.complaint, advice });
  if (!(error instanceof UnplacedError && error.reason === 'unknownColumn')) return error;
  return new SpringbokError(error.code, [error.message, ...advice].join('\n\n'));
}

/** Binds one query and parts of it over placeholders. Each table is resolved once, however often it is named. */
export class QueryBinder {
  readonly #environment: QueryEnvironment;
  readonly #mentionedNames = new Set<string>();
  /** A failure is kept too, or each level of nested views would repeat it. */
  readonly #resolved = new Map<string, Promise<Resolved>>();

  #onPlaced: ((query: PlacedQuery) => void) | undefined;

  /** `tokens` are those of the whole query. `onPlaced` is told of the first text that is about to be bound. */
  constructor(tokens: readonly Token[], environment: QueryEnvironment, onPlaced?: (query: PlacedQuery) => void) {
    this.#onPlaced = onPlaced;
    this.#environment = environment;
    this.#mention(tokens);
  }

  /** `sql` is the kernel's own, and an error points into it. */
  async bind(sql: string): Promise<BoundQuery> {
    const { binder, context } = this.#environment;
    const syntax = await binder.parse(sql, context.statement);
    if (isRestricted(context.access)) checkCalls(syntax, isTableFunction);
    const found = await this.#resolve(sql, findTableReferences(sql, syntax, isTableFunction));
    const inlined = found.flatMap((one) =>
      'query' in one ? [{ ...one, replacement: `(${one.query})${one.alias}` }] : [],
    );
    for (const { query } of inlined) this.#mention(tokenize(query));
    if (inlined.length > 0) return withEdits(sql, inlined, (edited) => this.bind(edited));

    const places = found.flatMap((one): TablePlace[] => {
      if (!('table' in one)) return [];
      const { id, withdraw } = declarePlaceholder(one.table);
      context.onCleanUp(withdraw);
      return [{ ...one, placeholder: id, replacement: `${PLACEHOLDER_FUNCTION}(${id})${one.alias}` }];
    });
    if (isRestricted(context.access)) {
      const parse = (edited: string): Promise<typeof syntax> => binder.parse(edited, context.statement);
      const tree = places.length > 0 ? await withEdits(sql, places, parse) : syntax;
      const placeholders = places.map(({ placeholder }) => placeholder);
      checkResolved(applyEdits(sql, places), tree, placeholders);
    }
    const drillEdits = await drillFunctionEdits(sql, places, binder, context.statement);
    if (drillEdits.length > 0) return withEdits(sql, drillEdits, (edited) => this.bind(edited));
    this.#onPlaced?.({ sql, syntax, places });
    this.#onPlaced = undefined;
    const columns = await binder.describe(sql, places, context.statement).catch((error: unknown) => {
      throw withColumnAdvice(error, sql, places);
    });
    const bound = { sql, syntax, places, columns };
    const numbers = await roundedStringEdits(bound, binder, context.statement);
    return numbers.length > 0 ? withEdits(sql, numbers, (edited) => this.bind(edited)) : bound;
  }

  /** A table's columns may depend on the names that a query mentions, and a view brings more of them. */
  #mention(tokens: readonly Token[]): void {
    const known = this.#mentionedNames.size;
    for (const token of tokens) if (isName(token)) this.#mentionedNames.add(unquote(token).toLowerCase());
    if (this.#mentionedNames.size > known) this.#resolved.clear();
  }

  async #resolve(sql: string, references: readonly TableReference[]): Promise<ResolvedReference[]> {
    const environment: Resolving = { ...this.#environment, mentionedNames: this.#mentionedNames };
    return runAll(references, environment.context.signal, async ({ start, end, hasAlias, target }) => {
      const resolving = getOrCreate(this.#resolved, JSON.stringify(target), () => resolveTable(target, environment));
      const result = await resolving.catch((error: unknown) => {
        // A position in a view's text means nothing in this query's.
        if (error instanceof PlacedError) throw new PlacedError(sql, { ...error.complaint, position: start });
        if (!(error instanceof SpringbokError) || error.code !== 'NOT_FOUND') throw error;
        throw new PlacedError(sql, { code: error.code, problem: error.message, position: start });
      });
      return { ...result, start, end, alias: hasAlias ? '' : ` AS ${quoteName(result.name)}` };
    });
  }
}
