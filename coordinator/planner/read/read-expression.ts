import { quoteName } from '../../../base/index.ts';
import { AGGREGATE_FUNCTIONS } from '../../sql/kernel-functions.ts';
import type { ExpressionSyntax, OrderSyntax } from '../../sql/syntax-tree.ts';
import {
  type ColumnId,
  cast,
  column,
  constant,
  type Expression,
  infix,
  NULL_SAFE_EQUAL,
  operator,
  operatorOf,
  type SortKey,
  separated,
} from '../expression.ts';
import { withExactFractions } from '../quantile-fractions.ts';
import { readLiteral, readType } from './read-type.ts';
import { required, UnknownShape } from './unknown-shape.ts';

export interface ExpressionScope {
  /** By `alias.name`, or by a bare name. */
  readonly columns: ReadonlyMap<string, ColumnId>;
  readonly lambdaVariables?: ReadonlySet<string>;
  /** Told of every collation that is not byte order. */
  onCollation(): void;
  /** Each takes a call out of the expression and gives the column that holds its result. */
  readonly takeAggregate?: (syntax: ExpressionSyntax) => Expression;
  readonly takeWindow?: (syntax: ExpressionSyntax) => Expression;
}

const INFIX_OPERATORS: Readonly<Record<string, string>> = {
  COMPARE_EQUAL: '=',
  COMPARE_NOTEQUAL: '<>',
  COMPARE_LESSTHAN: '<',
  COMPARE_LESSTHANOREQUALTO: '<=',
  COMPARE_GREATERTHAN: '>',
  COMPARE_GREATERTHANOREQUALTO: '>=',
  COMPARE_DISTINCT_FROM: 'IS DISTINCT FROM',
  COMPARE_NOT_DISTINCT_FROM: NULL_SAFE_EQUAL,
  CONJUNCTION_AND: 'AND',
  CONJUNCTION_OR: 'OR',
};

function readColumn(syntax: ExpressionSyntax, scope: ExpressionScope): Expression {
  const name = syntax.column_names?.join('.') ?? '';
  if (syntax.column_names?.length === 1 && scope.lambdaVariables?.has(name))
    return operator('VARIABLE', quoteName(name));
  return column(required(scope.columns.get(name), `the column ${name}`));
}

function readCast(syntax: ExpressionSyntax, scope: ExpressionScope): Expression {
  const type = readType(required(syntax.type_expr, 'a cast'));
  const child = required(syntax.child, 'a cast');
  if (child.class !== 'CONSTANT' || syntax.try_cast) return cast(readExpression(child, scope), type, syntax.try_cast);
  const { kind = '', text = '' } = child.literal ?? {};
  const literal = ['STRING', 'INTEGER', 'NUMERIC', 'BOOLEAN'].includes(kind) ? { type, text } : undefined;
  return { kind: 'constant', sql: `CAST(${readLiteral(child)} AS ${type})`, literal };
}

function readOperator(syntax: ExpressionSyntax, scope: ExpressionScope): Expression {
  if (syntax.type === 'GROUPING_FUNCTION') return required(scope.takeAggregate, 'GROUPING')(syntax);
  const args = (syntax.children ?? []).map((child) => readExpression(child, scope));
  const first = required(args[0], 'an operator without operands');
  const rest = separated(args.slice(1), ', ');
  switch (syntax.type) {
    case 'COMPARE_IN':
      return operatorOf('IN', ['(', first, ' IN (', ...rest, '))']);
    case 'COMPARE_NOT_IN':
      return operator('NOT', '(NOT ', operatorOf('IN', ['(', first, ' IN (', ...rest, '))']), ')');
    case 'OPERATOR_NOT':
      return operator('NOT', '(NOT ', first, ')');
    case 'OPERATOR_IS_NULL':
      return operator('IS NULL', '(', first, ' IS NULL)');
    case 'OPERATOR_IS_NOT_NULL':
      return operator('IS NOT NULL', '(', first, ' IS NOT NULL)');
    case 'OPERATOR_TRY':
      return operator('TRY', 'TRY(', first, ')');
    case 'OPERATOR_COALESCE':
      return operatorOf('COALESCE', ['COALESCE(', ...separated(args, ', '), ')']);
    case 'ARRAY_CONSTRUCTOR':
      return operatorOf('ARRAY', ['(ARRAY[', ...separated(args, ', '), '])']);
    case 'ARRAY_EXTRACT':
      return operatorOf('[]', ['(', first, ')[', ...rest, ']']);
    case 'ARRAY_SLICE': {
      // The parser stands an empty list in for a bound that is left out.
      const isOpen = (bound: Expression): boolean => bound.kind === 'call' && bound.args.length === 0;
      const bounds = args
        .slice(1)
        .map((bound, i) => (!isOpen(bound) ? bound : i === 1 && args.length === 4 ? '-' : ''));
      return operatorOf('[:]', ['(', first, ')[', ...separated(bounds, ' : '), ']']);
    }
    default:
      throw new UnknownShape(`the operator ${syntax.type}`);
  }
}

export function functionNameOf(syntax: ExpressionSyntax): string {
  return required(syntax.function_name, 'a call').toLowerCase();
}

export function readArguments(syntax: ExpressionSyntax, scope: ExpressionScope): Expression[] {
  const args = (syntax.arguments ?? []).map(({ expression }) => readExpression(expression, scope));
  return withExactFractions(functionNameOf(syntax), args);
}

export function readCall(syntax: ExpressionSyntax, scope: ExpressionScope): Expression {
  const name = functionNameOf(syntax);
  if (syntax.distinct || syntax.filter || syntax.export_state || syntax.order_bys?.orders) {
    throw new UnknownShape(`a modifier on ${name}`);
  }
  const argumentNames = syntax.arguments?.map((argument) => argument.name) ?? [];
  return { kind: 'call', name, args: readArguments(syntax, scope), argumentNames };
}

function readLambda(syntax: ExpressionSyntax, scope: ExpressionScope): Expression {
  const head = required(syntax.lhs, 'a lambda');
  const parameters = head.class === 'COLUMN_REF' ? [head] : (head.arguments ?? []).map(({ expression }) => expression);
  const names = parameters.map((parameter) => required(parameter.column_names?.[0], 'a lambda parameter'));
  const lambdaVariables = new Set([...(scope.lambdaVariables ?? []), ...names]);
  const body = readExpression(required(syntax.expr, 'a lambda'), { ...scope, lambdaVariables });
  return operator('LAMBDA', `lambda ${names.map(quoteName).join(', ')}: `, body);
}

export function readExpression(syntax: ExpressionSyntax, scope: ExpressionScope): Expression {
  const read = (part: ExpressionSyntax | undefined): Expression => readExpression(required(part, syntax.class), scope);
  switch (syntax.class) {
    case 'COLUMN_REF':
      return readColumn(syntax, scope);
    case 'CONSTANT':
      return constant(readLiteral(syntax).replace(/^-.*/s, '($&)'));
    case 'CAST':
      return readCast(syntax, scope);
    case 'COMPARISON':
      return infix(required(INFIX_OPERATORS[syntax.type], syntax.type), [read(syntax.left), read(syntax.right)]);
    case 'CONJUNCTION':
      return infix(required(INFIX_OPERATORS[syntax.type], syntax.type), (syntax.children ?? []).map(read));
    case 'BETWEEN': {
      const [value, lower, upper] = [read(syntax.input), read(syntax.lower), read(syntax.upper)];
      return operator('BETWEEN', '(', value, ' BETWEEN ', lower, ' AND ', upper, ')');
    }
    case 'CASE': {
      const checks = syntax.case_checks ?? [];
      const arms = checks.flatMap((check) => [' WHEN ', read(check.when_expr), ' THEN ', read(check.then_expr)]);
      return operatorOf('CASE', ['CASE', ...arms, ' ELSE ', read(syntax.else_expr), ' END']);
    }
    case 'COLLATE': {
      const collation = required(syntax.collation, 'a collation');
      if (collation.toUpperCase() !== 'C') scope.onCollation();
      const clause = ` COLLATE ${quoteName(collation)})`;
      return operator(`COLLATE ${collation.toUpperCase()}`, '(', read(syntax.child), clause);
    }
    case 'OPERATOR':
      return readOperator(syntax, scope);
    case 'LAMBDA':
      return readLambda(syntax, scope);
    case 'WINDOW':
      return required(scope.takeWindow, 'a window function')(syntax);
    case 'FUNCTION':
      if (!AGGREGATE_FUNCTIONS.has(functionNameOf(syntax))) return readCall(syntax, scope);
      return required(scope.takeAggregate, 'an aggregate')(syntax);
    default:
      throw new UnknownShape(`an expression of class ${syntax.class}`);
  }
}

export function readSortKeys(orders: readonly OrderSyntax[] | undefined, scope: ExpressionScope): SortKey[] {
  return (orders ?? []).map((order) => {
    if (order.expression.class === 'CONSTANT') throw new UnknownShape('an order by position');
    const expression = readExpression(order.expression, scope);
    return { expression, descending: order.type === 'DESCENDING', nullsFirst: /FIRST/.test(order.null_order) };
  });
}
