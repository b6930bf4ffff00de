import { quoteName } from '../../base/index.ts';
import type { Literal } from '../../connectors/index.ts';
import { VOLATILE_FUNCTIONS } from '../sql/kernel-functions.ts';

/**
 * Names one value throughout a plan, as `label#number`. A column keeps its id until something computes a new value from
 * it, so no rule has to follow renames, and fragments need no table aliases.
 */
export type ColumnId = string;

/** The planner inspects and rearranges expressions, and only the kernel evaluates them. */
export type Expression = ColumnReference | Constant | Call | Cast | Operator;

export interface ColumnReference {
  readonly kind: 'column';
  readonly id: ColumnId;
}

export interface Constant {
  readonly kind: 'constant';
  readonly sql: string;
  /** Set unless it is NULL or has no plain text. */
  readonly literal?: Literal | undefined;
}

export interface Call {
  readonly kind: 'call';
  readonly name: string;
  readonly args: readonly Expression[];
  readonly argumentNames?: readonly (string | undefined)[];
}

export interface Cast {
  readonly kind: 'cast';
  readonly type: string;
  readonly isTry: boolean;
  readonly args: readonly [Expression];
}

/** Any other form. Its SQL is `glue` with `args` in between. */
export interface Operator {
  readonly kind: 'operator';
  /** Such as `=`, `AND`, `IN`, `IS NULL` or `CASE`. */
  readonly op: string;
  readonly args: readonly Expression[];
  readonly glue: readonly string[];
}

export interface SortKey {
  readonly expression: Expression;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export const NULL_SAFE_EQUAL = 'IS NOT DISTINCT FROM';

export function column(id: ColumnId): ColumnReference {
  return { kind: 'column', id };
}

export function constant(sql: string | number): Constant {
  return { kind: 'constant', sql: String(sql) };
}

/** The value of a constant number, as the optimiser writes one. */
export function numberOf(expression: Expression): number | undefined {
  if (expression.kind === 'cast') return expression.type === 'DOUBLE' ? numberOf(expression.args[0]) : undefined;
  if (expression.kind === 'call') {
    const negated =
      expression.name === '-' && expression.args.length === 1 ? numberOf(expression.args[0] as Expression) : undefined;
    return negated && -negated;
  }
  const value = expression.kind === 'constant' ? Number(expression.literal?.text ?? expression.sql) : NaN;
  return Number.isFinite(value) ? value : undefined;
}

export function call(name: string, ...args: Expression[]): Call {
  return { kind: 'call', name, args };
}

export function cast(expression: Expression, type: string, isTry = false): Cast {
  return { kind: 'cast', type, isTry, args: [expression] };
}

/** Builds an operator from its text and its operands, in the order in which they are written. */
export function operator(op: string, ...pieces: ReadonlyArray<string | Expression>): Operator {
  return operatorOf(op, pieces);
}

export function operatorOf(op: string, pieces: ReadonlyArray<string | Expression>): Operator {
  const args: Expression[] = [];
  const glue = [''];
  for (const piece of pieces) {
    if (typeof piece === 'string') {
      glue[args.length] += piece;
    } else {
      args.push(piece);
      glue.push('');
    }
  }
  return { kind: 'operator', op, args, glue };
}

export function separated<T>(items: readonly T[], separator: string): Array<string | T> {
  return items.flatMap((item, index) => (index === 0 ? [item] : [separator, item]));
}

export function infix(op: string, args: readonly Expression[]): Expression {
  return args.length === 1 && args[0] ? args[0] : operatorOf(op, ['(', ...separated(args, ` ${op} `), ')']);
}

export function conjunctsOf(expression: Expression): Expression[] {
  return expression.kind === 'operator' && expression.op === 'AND'
    ? expression.args.flatMap(conjunctsOf)
    : [expression];
}

export function argumentsOf(expression: Expression): readonly Expression[] {
  return 'args' in expression ? expression.args : [];
}

export function columnsOf(expression: Expression): ColumnId[] {
  return expression.kind === 'column' ? [expression.id] : argumentsOf(expression).flatMap(columnsOf);
}

export function contains(expression: Expression, test: (part: Expression) => boolean): boolean {
  return test(expression) || argumentsOf(expression).some((argument) => contains(argument, test));
}

export function isDeterministic(expression: Expression): boolean {
  return !contains(expression, (part) => part.kind === 'call' && VOLATILE_FUNCTIONS.has(part.name));
}

/** Replaces the outermost parts for which `replace` gives something. */
export function rewrite(expression: Expression, replace: (part: Expression) => Expression | undefined): Expression {
  const replacement = replace(expression);
  if (replacement || !('args' in expression)) return replacement ?? expression;
  return { ...expression, args: expression.args.map((argument) => rewrite(argument, replace)) } as Expression;
}

export function renameColumns(expression: Expression, rename: (id: ColumnId) => ColumnId): Expression {
  return rewrite(expression, (part) => (part.kind === 'column' ? column(rename(part.id)) : undefined));
}

export function toSql(expression: Expression): string {
  switch (expression.kind) {
    case 'column':
      return quoteName(expression.id);
    case 'constant':
      return expression.sql;
    case 'cast':
      return `${expression.isTry ? 'TRY_CAST' : 'CAST'}(${toSql(expression.args[0])} AS ${expression.type})`;
    case 'call': {
      const args = expression.args.map((argument, index) => {
        const name = expression.argumentNames?.[index];
        return name ? `${quoteName(name)} := ${toSql(argument)}` : toSql(argument);
      });
      return `${quoteName(expression.name)}(${args.join(', ')})`;
    }
    case 'operator':
      return expression.args.reduce(
        (sql, argument, index) => sql + toSql(argument) + expression.glue[index + 1],
        expression.glue[0] ?? '',
      );
  }
}

/** A sort key without the mark of byte order, which changes nothing in a query that has no other collation. */
export function bareKey({ expression }: SortKey): Expression {
  return (expression.kind === 'operator' && expression.op === 'COLLATE C' && expression.args[0]) || expression;
}

export function directionOf({ descending, nullsFirst }: SortKey): string {
  return `${descending ? 'DESC' : 'ASC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`;
}

/** ` ORDER BY ...` as pieces of an operator, or nothing. */
export function orderByPieces(keys: readonly SortKey[]): Array<string | Expression> {
  return keys.flatMap((key, index) => [index === 0 ? ' ORDER BY ' : ', ', key.expression, ` ${directionOf(key)}`]);
}

export function labelOf(id: ColumnId): string {
  return id.slice(0, id.lastIndexOf('#'));
}

/** Gives the ids of one plan. */
export class ColumnIds {
  #next = 1;

  create(label: string): ColumnId {
    return `${label}#${this.#next++}`;
  }

  copy(): ColumnIds {
    const copy = new ColumnIds();
    copy.#next = this.#next;
    return copy;
  }

  like(id: ColumnId): ColumnId {
    return this.create(labelOf(id));
  }
}
