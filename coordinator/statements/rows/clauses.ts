import { type Column, counted, invalid, sameLetters } from '../../../base/index.ts';
import { backticked, isName, isWord, type Token, unquote } from '../../sql/lexer.ts';
import type { RowChange, WhenClause } from '../../sql/parser/row-changes.ts';
import { PlacedError } from '../../sql/placed-error.ts';
import type { QueryPart } from '../../sql/spliced-query.ts';
import { findColumn } from '../writes/assign-columns.ts';

/** A WHEN clause whose columns have been found in the table. */
export interface Clause extends Omit<WhenClause, 'assignments'> {
  /** From 1. */
  readonly number: number;
  /** By the column's position in the table. Undefined stands for NULL, which would have no type of its own. */
  readonly values: ReadonlyMap<number, QueryPart | undefined>;
}

export interface Side {
  readonly alias: string;
  readonly columns: readonly Column[];
}

export const columnOf = ({ alias }: Pick<Side, 'alias'>, { name }: Pick<Column, 'name'>): string =>
  `${backticked(alias)}.${backticked(name)}`;

/** Impala takes the source's columns by position, and Spark by name. Where only one of the two can be meant, that counts. */
function allFromSource(target: Side, source: Side, isImpala: boolean): Column[] {
  const named = target.columns.flatMap(({ name }) => findColumn(source.columns, name) ?? []);
  const hasAllNames = named.length === target.columns.length;
  const isAsWide = source.columns.length === target.columns.length;
  if (hasAllNames && !(isImpala && isAsWide)) return named;
  const isInPlace = (column: Column): boolean =>
    sameLetters(column.name, target.columns[source.columns.indexOf(column)]?.name ?? '');
  if (isAsWide && (isImpala || named.every(isInPlace))) return [...source.columns];
  const missing = target.columns.find(({ name }) => !findColumn(source.columns, name));
  return invalid(`* needs a value for each column of the table, and the source has no column '${missing?.name}'`);
}

export function clausesOf(change: RowChange, target: Side, source: Side | undefined, isImpala: boolean): Clause[] {
  const refuse = (token: Token | undefined, problem: string): never => {
    throw new PlacedError(change.sql, { code: 'INVALID_QUERY', problem, position: token?.start ?? 0 });
  };
  const name = change.table.join('.');
  return change.clauses.map(({ assignments, ...clause }, index): Clause => {
    const values = new Map<number, QueryPart | undefined>();
    const numbered = { ...clause, number: index + 1, values };
    if (assignments === '*') {
      const all = allFromSource(target, source as Side, isImpala);
      return { ...numbered, values: new Map(all.map((column, at) => [at, columnOf(source as Side, column)])) };
    }
    const [first] = assignments;
    if (first && !first.column && assignments.length !== target.columns.length) {
      const needed = `${counted(target.columns.length, 'value')} (${target.columns.map((one) => one.name).join(', ')})`;
      refuse(first.value[0], `The INSERT into ${name} needs ${needed}, and has ${assignments.length}`);
    }
    for (const [position, { column: token, value }] of assignments.entries()) {
      const column = token ? findColumn(target.columns, unquote(token)) : target.columns[position];
      if (!column) return refuse(token, `Table ${name} has no column '${unquote(token as Token)}'`);
      const at = target.columns.indexOf(column);
      if (values.has(at)) refuse(token, `Column '${column.name}' is given twice`);
      const only = value.length === 1 ? value[0] : undefined;
      const own = source && clause.side === 'source' && isName(only) && findColumn(source.columns, unquote(only));
      values.set(at, isWord(only, 'NULL', 'DEFAULT') ? undefined : own ? columnOf(source, own) : value);
    }
    return numbered;
  });
}
