import { isNumber, isOf, scalarOf } from '../../base/index.ts';
import type { ColumnPath, Comparison, Filter, Literal } from '../../connectors/index.ts';
import { argumentsOf, type Expression, infix, NULL_SAFE_EQUAL } from './expression.ts';
import type { Scan } from './plan.ts';

const COMPARISONS: Readonly<Record<Comparison, { negated: Comparison; mirrored: Comparison }>> = {
  '=': { negated: '<>', mirrored: '=' },
  '<>': { negated: '=', mirrored: '<>' },
  '<': { negated: '>=', mirrored: '>' },
  '<=': { negated: '>', mirrored: '>=' },
  '>': { negated: '<=', mirrored: '<' },
  '>=': { negated: '<', mirrored: '<=' },
};

export function isLiteralType(type: string): boolean {
  return isNumber(type) || isOf(type, 'boolean', 'uuid', 'date', 'timestamp') || type === 'VARCHAR' || type === 'TIME';
}

/** Whether a cast leaves every value as it is, or else fails. */
function keepsValues(from: string, to: string): boolean {
  if (from === to || (from === 'DATE' && to === 'TIMESTAMP') || (from === 'FLOAT' && to === 'DOUBLE')) return true;
  if (!isOf(from, 'integer', 'decimal') || !isNumber(to) || to === 'FLOAT') return false;
  const { precision = 0, scale = 0 } = scalarOf(from, 'decimal') ?? {};
  // A DOUBLE holds whole numbers of 15 digits.
  if (to === 'DOUBLE') return scale === 0 && precision <= 15 && (scalarOf(from, 'integer')?.bits ?? 0) <= 32;
  return scale <= (scalarOf(to, 'decimal')?.scale ?? 0);
}

/** The column or struct field that an expression gives unchanged. The type of a field is known only from its cast. */
function operandOf(expression: Expression, scan: Scan): { path: ColumnPath; type: string } | undefined {
  if (expression.kind === 'column') {
    const source = scan.columns.find(({ id }) => id === expression.id)?.source;
    return source && { path: [source.name], type: source.type };
  }
  const [inner, field] = argumentsOf(expression);
  const operand = inner && operandOf(inner, scan);
  if (!operand) return undefined;
  if (expression.kind === 'cast') {
    // The optimised SQL states a field's own type in a cast around it, inside any cast that changes it.
    const isField = operand.type === '';
    return isField || keepsValues(operand.type, expression.type) ? { ...operand, type: expression.type } : undefined;
  }
  const name = expression.kind === 'call' && expression.name === 'struct_extract' && literalOf(field);
  return name && name.type === 'VARCHAR' ? { path: [...operand.path, name.text], type: '' } : undefined;
}

function literalOf(expression: Expression | undefined): Literal | undefined {
  const literal = expression?.kind === 'constant' ? expression.literal : undefined;
  return literal && isLiteralType(literal.type) ? literal : undefined;
}

export function columnPathOf(expression: Expression, scan: Scan): ColumnPath | undefined {
  return operandOf(expression, scan)?.path;
}

function comparisonFilter(op: string, args: readonly Expression[], negated: boolean, scan: Scan): Filter | undefined {
  const isMirrored = args[0]?.kind === 'constant';
  const [subject, bound] = isMirrored ? args.toReversed() : args;
  const [column, value] = [subject && columnPathOf(subject, scan), literalOf(bound)];
  if (!column || !value) return undefined;
  if (op in COMPARISONS) {
    const comparison = isMirrored ? COMPARISONS[op as Comparison].mirrored : (op as Comparison);
    return { kind: 'compare', column, op: negated ? COMPARISONS[comparison].negated : comparison, value };
  }
  if (op !== NULL_SAFE_EQUAL && op !== 'IS DISTINCT FROM') return undefined;
  if ((op === NULL_SAFE_EQUAL) !== negated) return { kind: 'compare', column, op: '=', value };
  const isUnequal: Filter = { kind: 'compare', column, op: '<>', value };
  return { kind: 'or', filters: [isUnequal, { kind: 'isNull', column }] };
}

/** The filter that holds exactly where the predicate is true, or, if `negated`, exactly where it is false. */
export function filterOf(predicate: Expression, scan: Scan, negated = false): Filter | undefined {
  if (predicate.kind !== 'operator') {
    const operand = operandOf(predicate, scan);
    const value = { type: 'BOOLEAN', text: String(!negated) };
    return operand?.type === 'BOOLEAN' ? { kind: 'compare', column: operand.path, op: '=', value } : undefined;
  }
  const { op, args } = predicate;
  const [first, second, third] = args as [Expression, Expression, Expression];
  switch (op) {
    case 'NOT':
      return filterOf(first, scan, !negated);
    case 'AND':
    case 'OR': {
      const filters = args.flatMap((argument) => filterOf(argument, scan, negated) ?? []);
      return filters.length === args.length ? { kind: (op === 'AND') !== negated ? 'and' : 'or', filters } : undefined;
    }
    case 'BETWEEN':
      return filterOf(infix('AND', [infix('>=', [first, second]), infix('<=', [first, third])]), scan, negated);
    case 'IS NULL':
    case 'IS NOT NULL': {
      const column = columnPathOf(first, scan);
      return column && { kind: (op === 'IS NULL') !== negated ? 'isNull' : 'isNotNull', column };
    }
    case 'IN': {
      const column = columnPathOf(first, scan);
      const values = args.slice(1).flatMap((argument) => literalOf(argument) ?? []);
      if (!column || values.length < args.length - 1) return undefined;
      return { kind: negated ? 'notIn' : 'in', column, values };
    }
    default:
      return args.length === 2 ? comparisonFilter(op, args, negated, scan) : undefined;
  }
}

/** As `Predicate.substring`. The kernel has already turned `LIKE '%text%'` into `contains`. */
export function substringOf(predicate: Expression): string | undefined {
  if (predicate.kind !== 'call' || predicate.name !== 'contains') return undefined;
  const [subject, wanted] = predicate.args;
  const literal = literalOf(wanted);
  return subject?.kind === 'column' && literal?.type === 'VARCHAR' ? literal.text : undefined;
}

/** A scan's predicates as a connector's filters, and whether those say everything. */
export function filtersOf(scan: Scan): { filters: Filter[]; isComplete: boolean } {
  const filters = scan.predicates.flatMap((predicate) => filterOf(predicate, scan) ?? []);
  const flat = filters.flatMap((filter) => (filter.kind === 'and' ? filter.filters : [filter]));
  return { filters: flat, isComplete: filters.length === scan.predicates.length };
}
