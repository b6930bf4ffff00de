import type { Column } from '../../base/index.ts';
import type { Table } from '../../connectors/index.ts';
import type { Edit } from './edited-sql.ts';
import type { Slots } from './parameters/slots.ts';
import type { QuerySyntax } from './syntax-tree.ts';

/** A place in the query's text where a placeholder stands for a table. */
export interface TablePlace extends Edit {
  readonly placeholder: number;
  readonly table: Table;
  /** ` AS name`, unless the query gives an alias. */
  readonly alias: string;
}

export interface BoundQuery {
  readonly sql: string;
  readonly syntax: QuerySyntax;
  readonly places: readonly TablePlace[];
  readonly columns: readonly Column[];
  /** The values of the slots in `sql`, which the planner fills. */
  readonly slotValues?: Slots['values'];
}

/** A query whose tables are resolved, though it may not bind. */
export type PlacedQuery = Pick<BoundQuery, 'sql' | 'syntax' | 'places'>;

export interface KernelQuery {
  /** With its tables still named as the user named them. */
  readonly kernelSql: string;
  readonly bound: BoundQuery;
}
