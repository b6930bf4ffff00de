import { isOf } from '../../../base/index.ts';
import type { JoinRequest, JoinSide } from '../../contracts/connector.ts';
import { MAX_PARAMETERS, translateFilters } from './conditions.ts';
import type { Dialect } from './dialect.ts';
import { columnNamed, type Relation, type RelationColumn, referenceTo, withDistinctNames } from './relation.ts';
import { parametersOf, type Sql, sql, whereClause } from './statement.ts';

/** How many pairs of rows a server without hash joins may compare one by one. */
const MAX_NESTED_LOOP_PAIRS = 1_000_000;

interface KeyMatch {
  readonly condition: string;
  /** The sides whose rows an index can find. */
  readonly indexed: { readonly left: boolean; readonly right: boolean };
}

function matchKeys(left: RelationColumn, right: RelationColumn, dialect: Dialect): KeyMatch | undefined {
  const [a, b] = [left.type, right.type];
  const isComparable =
    a.kernelType === b.kernelType ||
    (isOf(a.kernelType, 'integer', 'decimal') && isOf(b.kernelType, 'integer', 'decimal'));
  if (!a.comparing || !b.comparing || !isComparable || isOf(a.kernelType, 'float')) return undefined;
  const [l, r] = [referenceTo(left, dialect, 'l'), referenceTo(right, dialect, 'r')];
  const [leftKey, rightKey] = [a.comparing.key(l), b.comparing.key(r)];
  const byKey = `${leftKey} = ${rightKey}`;
  const [leftLookup, rightLookup] = [a.comparing.lookup, b.comparing.lookup];
  if (!leftLookup || leftLookup.family !== rightLookup?.family) {
    const indexed = { left: left.indexed && leftKey === l, right: right.indexed && rightKey === r };
    return { condition: byKey, indexed };
  }
  const byIndex = `${leftLookup.column(l)} = ${rightLookup.column(r)}`;
  return {
    condition: leftLookup.exact ? byIndex : `${byIndex} AND ${byKey}`,
    indexed: { left: left.indexed, right: right.indexed },
  };
}

function filteredSide(relation: Relation, side: JoinSide): Sql | undefined {
  const { conditions, exact } = translateFilters(side.filters, relation);
  if (!exact) return undefined;
  if (conditions.length === 0) return relation.from;
  const names = [...new Set([...side.columns, ...side.keys])];
  const list = names.map((name) => referenceTo(columnNamed(relation, name), relation.dialect)).join(', ');
  return sql`(SELECT ${list} FROM ${relation.from} t${whereClause(conditions)})`;
}

/** Undefined unless the server gives exactly the engine's rows, in less than quadratic time. */
export function joinRelations(left: Relation, right: Relation, request: JoinRequest): Relation | undefined {
  const { dialect } = left;
  const matches = request.left.keys.flatMap((name, index) => {
    const other = columnNamed(right, request.right.keys[index] as string);
    return matchKeys(columnNamed(left, name), other, dialect) ?? [];
  });
  if (matches.length === 0 || matches.length < request.left.keys.length) return undefined;
  const isInner = request.type === 'inner';
  const hasIndex = matches.some(({ indexed }) => indexed.right || (isInner && indexed.left));
  if (!dialect.hasHashJoins && !hasIndex && left.estimatedRows * right.estimatedRows > MAX_NESTED_LOOP_PAIRS) {
    return undefined;
  }
  const leftFrom = filteredSide(left, request.left);
  const rightFrom = filteredSide(right, request.right);
  if (!leftFrom || !rightFrom) return undefined;

  const outputs = [
    ...request.left.columns.map((name) => ({ alias: 'l', column: columnNamed(left, name) })),
    ...request.right.columns.map((name) => ({ alias: 'r', column: columnNamed(right, name) })),
  ];
  // A table needs a column, even when only its rows are counted.
  if (outputs.length === 0) outputs.push({ alias: 'l', column: columnNamed(left, request.left.keys[0] as string) });
  const list = outputs.map(({ alias, column }, index) => `${referenceTo(column, dialect, alias)} AS c${index}`);
  const on = matches.map(({ condition }) => condition).join(' AND ');
  const join = isInner ? 'JOIN' : 'LEFT JOIN';
  const from = sql`(SELECT ${list.join(', ')} FROM ${leftFrom} l ${join} ${rightFrom} r ON ${on})`;
  if (parametersOf(from).length > MAX_PARAMETERS) return undefined;
  const columns = outputs.map(({ alias, column }, index) => {
    const isOptional = !isInner && alias === 'r';
    const remoteName = `c${index}`;
    return { ...column, remoteName, nullable: column.nullable || isOptional, indexed: column.indexed && !isOptional };
  });
  return {
    name: `${left.name} ${join} ${right.name}`,
    dialect,
    from,
    columns: withDistinctNames(columns),
    liveTables: [...left.liveTables, ...right.liveTables],
    estimatedRows: Math.max(left.estimatedRows, right.estimatedRows),
  };
}
