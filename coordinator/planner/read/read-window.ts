import { quoteName } from '../../../base/index.ts';
import { AGGREGATE_FUNCTIONS, ORDER_SENSITIVE_AGGREGATES } from '../../sql/kernel-functions.ts';
import type { ExpressionSyntax } from '../../sql/syntax-tree.ts';
import {
  type ColumnId,
  column,
  type Expression,
  numberOf,
  operatorOf,
  orderByPieces,
  separated,
} from '../expression.ts';
import type { Frame, WindowCall } from '../plan.ts';
import {
  type ExpressionScope,
  functionNameOf,
  readArguments,
  readExpression,
  readSortKeys,
} from './read-expression.ts';
import { required, UnknownShape } from './unknown-shape.ts';

type Pieces = Array<string | Expression>;

function frameBound(bound: string, offset: ExpressionSyntax | undefined, scope: ExpressionScope): Pieces {
  const [kind, direction] = bound.split('_');
  if (kind === 'CURRENT') return ['CURRENT ROW'];
  if (kind === 'UNBOUNDED') return [`UNBOUNDED ${direction}`];
  return [readExpression(required(offset, `the window bound ${bound}`), scope), ` ${direction}`];
}

function frame(syntax: ExpressionSyntax, scope: ExpressionScope): Pieces {
  const [start, end] = [required(syntax.start, 'a window frame'), required(syntax.end, 'a window frame')];
  const excluded = (syntax.exclude_clause ?? 'NO_OTHER').replace('CURRENT_ROW', 'CURRENT ROW');
  if (start === 'UNBOUNDED_PRECEDING' && end === 'CURRENT_ROW_RANGE' && excluded === 'NO_OTHER') return [];
  const units = /_(ROWS|RANGE|GROUPS)\b/.exec(`${start} ${end}`)?.[1] ?? 'ROWS';
  return [
    ` ${units} BETWEEN `,
    ...frameBound(start, syntax.start_expr, scope),
    ' AND ',
    ...frameBound(end, syntax.end_expr, scope),
    excluded === 'NO_OTHER' ? '' : ` EXCLUDE ${excluded}`,
  ];
}

/** NaN for an offset that is no constant number of rows. */
function offsetOf(bound = '', offset: ExpressionSyntax | undefined, scope: ExpressionScope): number {
  const [kind, direction, units] = bound.split('_');
  if (kind === 'CURRENT') return 0;
  const rows = units === 'ROWS' && offset ? (numberOf(readExpression(offset, scope)) ?? -1) : -1;
  const size = kind === 'UNBOUNDED' ? Infinity : rows >= 0 ? rows : NaN;
  return direction === 'PRECEDING' ? -size : size;
}

function plainFrame(syntax: ExpressionSyntax, scope: ExpressionScope): Frame | undefined {
  const [start, end] = [offsetOf(syntax.start, syntax.start_expr, scope), offsetOf(syntax.end, syntax.end_expr, scope)];
  const units = /_(RANGE|GROUPS)\b/.test(`${syntax.start} ${syntax.end}`) ? 'RANGE' : 'ROWS';
  return Number.isNaN(start) || Number.isNaN(end) ? undefined : { units, start, end };
}

export function readWindowCall(
  id: ColumnId,
  syntax: ExpressionSyntax,
  partitionBy: readonly ColumnId[],
  scope: ExpressionScope,
): WindowCall {
  if (syntax.arguments?.some(({ name }) => name)) throw new UnknownShape('a named argument of a window function');
  const name = functionNameOf(syntax);
  const orderBy = readSortKeys(syntax.orders, scope);
  const args = readArguments(syntax, scope);
  const filter = syntax.filter_expr && readExpression(syntax.filter_expr, scope);
  const inside: Pieces = [
    ...(syntax.distinct ? ['DISTINCT '] : []),
    ...separated(args, ', '),
    ...orderByPieces(readSortKeys(syntax.arg_orders, scope)),
    ...(syntax.ignore_nulls ? [' IGNORE NULLS'] : []),
    ...(filter ? [') FILTER (WHERE ', filter] : []),
  ];
  const expression = operatorOf('WINDOW', [
    `${quoteName(name)}(`,
    ...inside,
    partitionBy.length > 0 ? ') OVER (PARTITION BY ' : ') OVER (',
    ...separated(partitionBy.map(column), ', '),
    ...orderByPieces(orderBy),
    ...frame(syntax, scope),
    ')',
  ]);
  const coversAll =
    orderBy.length === 0 &&
    syntax.start === 'UNBOUNDED_PRECEDING' &&
    /^(UNBOUNDED_FOLLOWING|CURRENT_ROW_RANGE)$/.test(syntax.end ?? '');
  const isPlain = syntax.exclude_clause === 'NO_OTHER' && !syntax.arg_orders?.length && !syntax.ignore_nulls;
  const isTotal = coversAll && isPlain && AGGREGATE_FUNCTIONS.has(name) && !ORDER_SENSITIVE_AGGREGATES.has(name);
  const asAggregate = isTotal ? { id, name, args, distinct: syntax.distinct, filter } : undefined;
  const bounds = isPlain && !syntax.distinct ? plainFrame(syntax, scope) : undefined;
  return { id, expression, orderBy, plain: bounds && { name, args, filter, frame: bounds }, asAggregate };
}
