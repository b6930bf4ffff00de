import { isWord } from '../../lexer.ts';
import type { ListItem } from '../../long-lists.ts';
import { startsQuery } from '../../spellings.ts';
import type { Source, Span } from '../source.ts';

/** Syntax with no rewrite of its own is `other`. Its tokens are copied, around the expressions that it holds. */
export type ExpressionNode = Span &
  (
    | { readonly kind: 'literal' | 'name' | 'query' }
    | { readonly kind: 'other'; readonly children: readonly ExpressionNode[] }
    | { readonly kind: 'brackets'; readonly child: ExpressionNode }
    | { readonly kind: 'longList'; readonly items: ReadonlyArray<ListItem | null> }
    | SortKeyDetails
    | CaseDetails
    | { readonly kind: 'lambda'; readonly parameters: readonly string[]; readonly body: ExpressionNode }
    | { readonly kind: 'interval'; readonly amount: ExpressionNode; readonly unit: string }
    | OperatorDetails
    | CastDetails
    | CallDetails
  );

interface OperatorDetails {
  readonly kind: 'operator';
  /** In capitals, and without its NOT. A subscript is `[]`. */
  readonly operator: string;
  readonly isNegated: boolean;
  readonly operands: readonly ExpressionNode[];
  /** For Impala's `||`, which binds loosest: the same tokens, with `||` binding as it does between strings. */
  readonly asConcatenation?: () => ExpressionNode;
}

/** Only in the impala dialect. */
interface SortKeyDetails {
  readonly kind: 'sortKey';
  readonly key: ExpressionNode;
  readonly isDescending: boolean;
  readonly hasNullsFirst: boolean;
}

interface CaseDetails {
  readonly kind: 'case';
  /** Whether the first child is a value that each WHEN is compared with. */
  readonly hasSubject: boolean;
  readonly children: readonly ExpressionNode[];
}

interface CastDetails {
  readonly kind: 'cast';
  readonly operand: ExpressionNode;
  readonly type: Span;
  readonly isTry: boolean;
  /** The position of the string after FORMAT. */
  readonly format?: number | undefined;
}

interface CallDetails {
  readonly kind: 'call';
  /** In lower case. */
  readonly name: string;
  readonly isDistinct: boolean;
  readonly args: readonly ExpressionNode[];
  /** What follows the arguments in the brackets, such as ORDER BY. */
  readonly inner: ExpressionNode | undefined;
  /** WITHIN GROUP, FILTER and the like. */
  readonly outer: ExpressionNode | undefined;
  readonly over: ExpressionNode | undefined;
}

export type NodeOf<Kind extends ExpressionNode['kind']> = ExpressionNode & { readonly kind: Kind };

/** What the parts of the grammar need of the parser that calls them. */
export interface Parser {
  readonly source: Source;
  readonly end: number;
  expression(start: number): ExpressionNode | undefined;
  above(level: number, start: number): ExpressionNode | undefined;
  /** The expressions in another span, with any keywords and punctuation between them. */
  run(span: Span): ExpressionNode;
}

/** Whether a span in brackets is a query, and not an expression or a join that starts with one. */
export function holdsQuery(source: Source, span: Span): boolean {
  if (!source.is(span.start, '(')) return span.start < span.end && startsQuery(source.tokens[span.start]);
  const first = source.inside(span.start);
  const goesOn = source.is(first.end + 1, 'UNION', 'EXCEPT', 'INTERSECT', 'MINUS', 'ORDER', 'LIMIT');
  return (first.end + 1 >= span.end || goesOn) && holdsQuery(source, first);
}

export function mayBeSeveral({ tokens }: Source, { start, end }: Span): boolean {
  return tokens[end - 1]?.text === '*' || tokens.slice(start, end).some((token) => isWord(token, 'COLUMNS'));
}

/** The position of the alias that follows an expression to the end of an item, with or without AS. */
export function aliasAfter(expression: Span, item: Span, source: Source): number | undefined {
  const at = expression.end + Number(source.is(expression.end, 'AS'));
  const kind = at === item.end - 1 && !source.is(at, 'ISNULL', 'NOTNULL') ? source.tokens[at]?.kind : undefined;
  return kind === 'word' || kind === 'name' || (kind === 'string' && source.isImpala) ? at : undefined;
}
