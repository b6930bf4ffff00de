import { sameLetters } from '../../../base/index.ts';
import { FILE_COLUMN, POSITION_COLUMN, type RowFinder } from '../../../connectors/index.ts';
import { bindUserQuery } from '../../analyzer/bind-user-query.ts';
import type { QueryEnvironment } from '../../analyzer/environment.ts';
import { stemOf } from '../../analyzer/table-functions.ts';
import type { QuerySpec } from '../../execution/attempt.ts';
import { UnplacedError } from '../../sql/binder.ts';
import type { BoundQuery } from '../../sql/bound-query.ts';
import type { Edit } from '../../sql/edited-sql.ts';
import { backticked, closingBracket, isName, isWord, type Token, unquote } from '../../sql/lexer.ts';
import { cellEdits } from '../../sql/parser/mixed-values.ts';
import type { Tokens } from '../../sql/parser/row-changes.ts';
import type { Statement } from '../../sql/parser/statement.ts';
import { PlacedError } from '../../sql/placed-error.ts';
import { startsQuery } from '../../sql/spellings.ts';
import { type QueryPart, SplicedQuery } from '../../sql/spliced-query.ts';
import type { DdlContext } from '../context.ts';
import { columnsOfQuery } from '../subqueries.ts';
import { findColumn } from '../writes/assign-columns.ts';
import { checkValues, FIRST_ITEM, notByRow, WHOLE_ROW } from './check-values.ts';
import { type Clause, clausesOf, columnOf, type Side } from './clauses.ts';

// All that the user wrote goes into one query, and so is evaluated once. For each row that changes, the query gives the
// row's file and position, and a struct of the clause's number and its new values. A new row has no file.

export type Change = Statement<'delete' | 'update' | 'merge'>;

export interface ChangeQuery {
  readonly clauses: readonly Clause[];
  /** The struct's fields after the first. Each value has its own, as the types of two clauses must not be mixed. */
  readonly fields: ReadonlyArray<{ readonly clause: Clause; readonly column: number }>;
  readonly bind: QuerySpec['bind'];
}

const TARGET = 'springbok_target';
const IN_SOURCE = { name: 'springbok_in_source' };

function expressionsOf(clause: Clause): Tokens[] {
  return [clause.condition, ...clause.values.values()].filter((part) => typeof part === 'object');
}

/** Outside a subquery, COLUMNS would take the table's two columns of ours too. */
function refuseAllColumns({ sql }: Change, tokens: Tokens): void {
  for (let at = 0; at < tokens.length; at++) {
    const [token, next] = [tokens[at] as Token, tokens[at + 1]];
    if (token.text === '(' && next?.text !== '(' && startsQuery(next)) at = closingBracket(tokens, at);
    if (isWord(token, 'COLUMNS') && next?.text === '(')
      throw new PlacedError(sql, { code: 'UNSUPPORTED', problem: WHOLE_ROW, position: token.start });
  }
}

async function sourceOf({ sql, withClause, from, sourceAlias }: Change, ddl: DdlContext): Promise<Side> {
  const query = new SplicedQuery(sql, [withClause, ' SELECT * FROM ', from]);
  const stem = from[0]?.kind === 'string' ? stemOf(unquote(from[0])) : 'springbok_source';
  return { alias: sourceAlias ?? stem, columns: await columnsOfQuery(query.sql, ddl).catch(query.rethrow) };
}

function structOf(own: Clause | undefined, fields: ChangeQuery['fields']): QueryPart[] {
  const values = fields.flatMap(({ clause, column }, at): QueryPart[] =>
    clause === own ? [`, v${at}: (`, clause.values.get(column) as QueryPart, ')'] : [`, v${at}: NULL`],
  );
  return [`{clause: ${own?.number ?? 0}`, ...values, '}'];
}

const idsOf = (target: Side): string =>
  `${columnOf(target, FILE_COLUMN)} AS ${FIRST_ITEM}, ${columnOf(target, POSITION_COLUMN)} AS springbok_position`;

function updateParts(change: Change, target: Side, { clauses, fields }: Omit<ChangeQuery, 'bind'>): QueryPart[] {
  const { from, tableInFrom, condition } = change;
  const tables = tableInFrom
    ? [from]
    : [from, `${from.length > 0 ? ', ' : ''}${TARGET} AS ${backticked(target.alias)}`];
  // An outer join may have rows that the table has no part in.
  const isOfTable = tableInFrom ? `${columnOf(target, POSITION_COLUMN)} IS NOT NULL` : 'true';
  return [
    ...[` SELECT ${idsOf(target)}, `, ...structOf(clauses[0], fields), ' AS springbok_change FROM ', ...tables],
    ...[` WHERE ${isOfTable}`, ...(condition.length > 0 ? [' AND (', condition, ')'] : [])],
  ];
}

function mergeParts(
  change: Change,
  target: Side,
  source: Side,
  { clauses, fields }: Omit<ChangeQuery, 'bind'>,
): QueryPart[] {
  const [inTarget, inSource] = [columnOf(target, POSITION_COLUMN), columnOf(source, IN_SOURCE)];
  const sides = {
    both: `${inTarget} IS NOT NULL AND ${inSource}`,
    source: `${inTarget} IS NULL`,
    target: `${inSource} IS NULL`,
  };
  const [keepsTarget, keepsSource] = ['target', 'source'].map((side) => clauses.some((clause) => clause.side === side));
  const join = keepsTarget ? (keepsSource ? 'FULL' : 'LEFT') : keepsSource ? 'RIGHT' : 'INNER';
  // The inner CASE keeps a condition from the rows of the other sides, on which it might fail.
  const arms = clauses.flatMap((clause): QueryPart[] => [
    ...(clause.condition
      ? [` WHEN CASE WHEN ${sides[clause.side]} THEN (`, clause.condition, ') END']
      : [` WHEN ${sides[clause.side]}`]),
    ...[' THEN ', ...structOf(clause, fields)],
  ]);
  return [
    ...[` SELECT * FROM (SELECT ${idsOf(target)}, CASE`, ...arms],
    // A match that no clause takes is kept too, as a second match of its row is an error.
    ...[` WHEN ${sides.both} THEN `, ...structOf(undefined, fields), ' END AS springbok_change'],
    ` FROM ${TARGET} AS ${backticked(target.alias)} ${join} JOIN (SELECT *, true AS ${IN_SOURCE.name} FROM `,
    ...[change.from, `) AS ${backticked(source.alias)} ON (`, change.condition, ')) AS changes'],
    // The kernel would make this test a condition of an inner join, and so compute new values for pairs that do not match.
    join === 'INNER' ? '' : ' WHERE springbok_change IS NOT NULL',
  ];
}

/** An aggregate among the values makes the kernel ask for groups of our first column. */
function isAboutAggregate(error: unknown): boolean {
  const complaint = error instanceof PlacedError ? error.complaint : error instanceof UnplacedError ? error : undefined;
  return complaint?.reason === 'ungrouped' && complaint.problem.includes(FILE_COLUMN.name);
}

/** A clause for the rows of one side sees only that side, so there a name that both sides have is not ambiguous. */
function qualifierFor(error: unknown, clauses: readonly Clause[], target: Side, source: Side): Edit | undefined {
  if (!(error instanceof PlacedError)) return undefined;
  const start = error.complaint.position;
  for (const clause of clauses.filter(({ side }) => side !== 'both')) {
    const tokens = expressionsOf(clause).flat();
    const token = tokens.find((one, at) => one.start === start && tokens[at + 1]?.text !== '(');
    if (!isName(token) || ![target, source].every(({ columns }) => findColumn(columns, unquote(token)))) continue;
    return { start, end: start, replacement: `${backticked((clause.side === 'source' ? source : target).alias)}.` };
  }
  return undefined;
}

/**
 * In the join, the side that a clause's rows lack is all NULL. So a clause that may name that side gets a query over its
 * own side alone, which fails to bind if it does.
 */
function oneSidedQueries({ from }: Change, clauses: readonly Clause[], target: Side, source: Side): QueryPart[][] {
  return clauses.flatMap((clause) => {
    const [own, other] = clause.side === 'source' ? [source, target] : [target, source];
    const isOthers = (name: string): boolean =>
      sameLetters(name, other.alias) || Boolean(findColumn(other.columns, name) && !findColumn(own.columns, name));
    const suspects = expressionsOf(clause).filter((tokens) =>
      tokens.some((one) => isName(one) && isOthers(unquote(one))),
    );
    if (clause.side === 'both' || suspects.length === 0) return [];
    const items = suspects.flatMap((tokens) => [', (', tokens, ')']);
    const table = own === source ? ['(SELECT * FROM ', from, ')'] : [TARGET];
    return [[' SELECT 1', ...items, ' FROM ', ...table, ` AS ${backticked(own.alias)}`]];
  });
}

export async function changeQueryOf(change: Change, finder: RowFinder, ddl: DdlContext): Promise<ChangeQuery> {
  const { dialect } = ddl.settings;
  const { name, columns } = finder.snapshot;
  const target: Side = { alias: change.alias, columns };
  const source = change.kind === 'merge' ? await sourceOf(change, ddl) : undefined;
  const clauses = clausesOf(change, target, source, dialect === 'impala');
  for (const tokens of [change.condition, ...clauses.flatMap(expressionsOf)]) refuseAllColumns(change, tokens);
  const fields = clauses.flatMap((clause) =>
    [...clause.values].flatMap(([column, value]) => (value === undefined ? [] : [{ clause, column }])),
  );
  const body = source
    ? mergeParts(change, target, source, { clauses, fields })
    : updateParts(change, target, { clauses, fields });

  const edits = [...change.edits];
  const values = clauses.flatMap((clause) => [...clause.values.values()]).filter((value) => typeof value === 'object');
  // The edits of a value take the place of any within it.
  const isApart = ({ start, end }: Edit): boolean => !change.edits.some((own) => start <= own.start && own.end <= end);
  edits.push(...values.flatMap((value) => cellEdits(change.sql, value)).filter(isApart));
  if (change.tableInFrom) {
    const { name: tokens, hasAlias } = change.tableInFrom;
    const replacement = hasAlias ? TARGET : `${TARGET} AS ${backticked(target.alias)}`;
    edits.push({ start: tokens[0]?.start ?? 0, end: tokens.at(-1)?.end ?? 0, replacement });
  }

  const bind: QuerySpec['bind'] = async (context) => {
    const given: QueryEnvironment['given'] = new Map([[TARGET, (request) => ({ table: finder.table(request) })]]);
    const bindParts = (parts: readonly QueryPart[]): Promise<BoundQuery> => {
      const query = new SplicedQuery(change.sql, [change.withClause, ...parts], edits);
      return bindUserQuery(query.sql, dialect, { ...ddl.queryEnvironment(context), given }).catch(query.rethrow);
    };
    try {
      const bound = await bindParts(body);
      checkValues(bound, [target.alias, ...(source ? [source.alias] : [])]);
      for (const parts of source ? oneSidedQueries(change, clauses, target, source) : []) await bindParts(parts);
      // Other mentions of the table are resolved anew, and read the same rows only if no write comes in between.
      if (bound.places.filter(({ table }) => table.name === name).length > 1) finder.noteWholeScan();
      return bound;
    } catch (error) {
      if (isAboutAggregate(error)) throw notByRow('an aggregate');
      const qualifier = source && qualifierFor(error, clauses, target, source);
      if (!qualifier || edits.some(({ start }) => start === qualifier.start)) throw error;
      edits.push(qualifier);
      return bind(context);
    }
  };
  return { clauses, fields, bind };
}
