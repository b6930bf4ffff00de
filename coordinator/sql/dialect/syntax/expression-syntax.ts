import type { ListItem } from '../../long-lists.ts';
import type { Span } from '../source.ts';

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
