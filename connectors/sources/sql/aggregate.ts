import { isInteger, isOf, MAX_PRECISION, scalarOf } from '../../../base/index.ts';
import type { AggregateRequest } from '../../contracts/connector.ts';
import { translateFilters } from './conditions.ts';
import type { Dialect } from './dialect.ts';
import { columnNamed, type Relation, referenceTo, withDistinctNames } from './relation.ts';
import { type RemoteType, unchanged } from './remote-type.ts';
import { sql, whereClause } from './statement.ts';

const GUESSED_ROWS_PER_GROUP = 10;

interface Output {
  readonly name: string;
  readonly expression: string;
  readonly type: RemoteType;
}

/** A column's key, with the type of a subquery's column that holds it. */
function keyOutput(name: string, relation: Relation): Output | undefined {
  const column = columnNamed(relation, name);
  const { kernelType, comparing } = column.type;
  if (!comparing?.sorts) return undefined;
  const type = {
    kernelType,
    value: comparing.fromKey ?? unchanged,
    comparing: { ...comparing, key: unchanged, lookup: undefined },
  };
  return { name, expression: comparing.key(referenceTo(column, relation.dialect)), type };
}

function groupOutput(name: string, relation: Relation): Output | undefined {
  const key = keyOutput(name, relation);
  // Servers differ on whether 0 and -0 are one group.
  return key && !isOf(key.type.kernelType, 'float') ? key : undefined;
}

/** A sum of floats depends on the order of its terms, so the engine keeps it. */
function sumType({ kernelType, comparing }: RemoteType, dialect: Dialect): RemoteType | undefined {
  if (isInteger(kernelType)) return dialect.totalType('HUGEINT', 0);
  const scale = scalarOf(kernelType, 'decimal')?.scale;
  if (scale === undefined) return undefined;
  return dialect.totalType(`DECIMAL(${MAX_PRECISION},${scale})`, comparing?.range?.scale ?? scale);
}

function aggregateOutput(aggregate: AggregateRequest['aggregates'][number], relation: Relation): Output | undefined {
  const { function: operation, column } = aggregate;
  const { dialect } = relation;
  const name = `${operation}(${column ?? '*'})`;
  if (operation === 'count') {
    const counted = column === undefined ? '*' : referenceTo(columnNamed(relation, column), dialect);
    return { name, expression: `count(${counted})`, type: dialect.totalType('BIGINT', 0) };
  }
  const key = column === undefined ? undefined : keyOutput(column, relation);
  if (!key?.type.comparing?.hasMinMax) return undefined;
  const type = operation === 'sum' ? sumType(key.type, dialect) : key.type;
  return type && { name, expression: `${operation}(${key.expression})`, type };
}

/** Undefined unless the server gives exactly the engine's groups, each in one row. */
export function aggregateRelation(relation: Relation, request: AggregateRequest): Relation | undefined {
  const { conditions, exact } = translateFilters(request.filters, relation);
  const groups = request.groupBy.flatMap((name) => groupOutput(name, relation) ?? []);
  const totals = request.aggregates.flatMap((aggregate) => aggregateOutput(aggregate, relation) ?? []);
  const outputs = [...groups, ...totals];
  if (!exact || outputs.length === 0 || outputs.length < request.groupBy.length + request.aggregates.length) {
    return undefined;
  }
  const list = outputs.map(({ expression }, index) => `${expression} AS c${index}`).join(', ');
  const groupBy = groups.length === 0 ? '' : ` GROUP BY ${groups.map(({ expression }) => expression).join(', ')}`;
  return {
    name: `aggregate of ${relation.name}`,
    dialect: relation.dialect,
    from: sql`(SELECT ${list} FROM ${relation.from} t${whereClause(conditions)}${groupBy})`,
    columns: withDistinctNames(
      outputs.map(({ name, type }, index) => ({ name, remoteName: `c${index}`, type, nullable: true, indexed: false })),
    ),
    liveTables: relation.liveTables,
    estimatedRows: groups.length === 0 ? 1 : Math.ceil(relation.estimatedRows / GUESSED_ROWS_PER_GROUP),
  };
}
