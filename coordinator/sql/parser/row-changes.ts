import type { Edit } from '../edited-sql.ts';
import type { Token } from '../lexer.ts';

// What DELETE, UPDATE and MERGE have in common. Their expressions stay tokens of the statement, from which the handler
// makes a query once it knows the table's columns.

export type Tokens = readonly Token[];

/** A value, and the token that names its column. Without one, the column is the table's at the same position. */
export interface Assignment {
  readonly column: Token | undefined;
  readonly value: Tokens;
}

/** Which rows of the join a WHEN clause is for. */
export type Side = 'both' | 'source' | 'target';

export interface WhenClause {
  readonly side: Side;
  readonly condition?: Tokens | undefined;
  readonly action: 'update' | 'delete' | 'insert' | 'nothing';
  /** `*` takes every column from the source. */
  readonly assignments: readonly Assignment[] | '*';
}

export interface RowChange {
  /** The statement's text, which the tokens lie in. */
  readonly sql: string;
  readonly withClause: Tokens;
  readonly table: readonly string[];
  /** What the statement calls the table. */
  readonly alias: string;
  /** The tables after FROM or USING. It is empty if there are none. */
  readonly from: Tokens;
  /** The table's name, if that is within `from`. */
  readonly tableInFrom?: { readonly name: Tokens; readonly hasAlias: boolean } | undefined;
  /** For MERGE: what the statement calls its source, unless that is a path or a subquery without an alias. */
  readonly sourceAlias?: string | undefined;
  /** WHERE, or a MERGE's ON. It is empty if there is none. */
  readonly condition: Tokens;
  readonly clauses: readonly WhenClause[];
  /** To be made wherever the tokens are used. */
  readonly edits: readonly Edit[];
}
