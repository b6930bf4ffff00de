import type { Column } from '../../../base/index.ts';
import type {
  AggregateRequest,
  JoinRequest,
  ScanPlan,
  ScanRequest,
  SortColumn,
  Table,
} from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { aggregateRelation } from './aggregate.ts';
import { translateFilters } from './conditions.ts';
import { type SqlScan, scanStatement } from './connector.ts';
import { joinRelations } from './join.ts';
import { findKeyRanges, isWorthSplitting, type KeyRange, WHOLE_TABLE } from './key-ranges.ts';
import { columnNamed, type Relation, referenceTo } from './relation.ts';
import type { SessionPool } from './session-pool.ts';
import { snapshotOf } from './snapshot.ts';
import { describeStatement, sql } from './statement.ts';

const GUESSED_VALUE_BYTES = 16;
/** Stands in when only the rows are counted. */
const NO_COLUMNS: readonly Column[] = [{ name: 'nothing', type: 'VARCHAR' }];

export class SqlTable implements Table {
  readonly name: string;
  readonly columns: readonly Column[];
  readonly estimatedRows: number;
  readonly #pool: SessionPool;
  readonly #relation: Relation;
  readonly #query: PlanContext | undefined;

  constructor(pool: SessionPool, relation: Relation, query: PlanContext | undefined) {
    this.name = relation.name;
    this.columns = relation.columns.map(({ name, type }) => ({ name, type: type.kernelType }));
    this.estimatedRows = relation.estimatedRows;
    this.#pool = pool;
    this.#relation = relation;
    this.#query = query;
  }

  async planScan(request: ScanRequest, context: PlanContext): Promise<ScanPlan<SqlScan, KeyRange>> {
    const { dialect } = this.#pool;
    const relation = this.#relation;
    const { conditions, exact } = translateFilters(request.filters, relation);
    const list = request.columns.map(({ name }) => {
      const column = columnNamed(relation, name);
      return column.type.value(referenceTo(column, dialect));
    });
    const snapshot = await snapshotOf(this.#pool, this.#query ?? context);
    const staysOnCoordinator = 'held' in snapshot;
    const scan: SqlScan = {
      server: this.#pool.server,
      snapshot,
      table: this.name,
      liveTables: relation.liveTables,
      columns: list.length > 0 ? request.columns : NO_COLUMNS,
      selectFrom: sql`SELECT ${list.join(', ') || 'NULL'} FROM ${relation.from} t`,
      conditions,
      ending: exact && request.limit ? this.#limitClause(request.limit) : '',
    };
    const ranges =
      !staysOnCoordinator && scan.ending === '' && isWorthSplitting(relation, request.filters)
        ? await this.#pool.inquire(context.signal, (ask) => findKeyRanges(relation, request.filters, ask))
        : WHOLE_TABLE;
    const bytes = Math.ceil((this.estimatedRows * scan.columns.length * GUESSED_VALUE_BYTES) / ranges.length);
    const splitNote = `split into ${ranges.length} ranges of ${relation.key?.name}, whose bounds are added to the SQL`;
    return {
      connector: dialect.connector,
      scan,
      staysOnCoordinator,
      splits: ranges.map((part) => ({ part, label: part.label, bytes, cacheBytes: 0 })),
      notes: [...describeStatement(scanStatement(scan, {}, dialect)), ...(ranges.length > 1 ? [splitNote] : [])],
    };
  }

  pushAggregate(request: AggregateRequest): Table | undefined {
    return this.#derive(aggregateRelation(this.#relation, request));
  }

  pushJoin(request: JoinRequest): Table | undefined {
    const other = request.right.table;
    if (!(other instanceof SqlTable) || other.#pool !== this.#pool) return undefined;
    return this.#derive(joinRelations(this.#relation, other.#relation, request));
  }

  #derive(relation: Relation | undefined): Table | undefined {
    return relation && new SqlTable(this.#pool, relation, this.#query);
  }

  #limitClause({ rows, orderBy }: NonNullable<ScanRequest['limit']>): string {
    const terms = orderBy.flatMap((sort) => this.#sortTerm(sort) ?? []);
    if (terms.length < orderBy.length || !Number.isSafeInteger(rows)) return '';
    return `${terms.length > 0 ? ` ORDER BY ${terms.join(', ')}` : ''} LIMIT ${rows}`;
  }

  #sortTerm({ column: name, descending, nullsFirst, isNanLeast }: SortColumn): string | undefined {
    const { dialect } = this.#pool;
    const column = columnNamed(this.#relation, name);
    if (!column.type.comparing?.sorts) return undefined;
    const key = column.type.comparing.key(referenceTo(column, dialect));
    if (isNanLeast && dialect.hasNan) return dialect.sortTerm(`- (${key})`, !descending, nullsFirst);
    // Saying where NULLs go can keep the server from using an index.
    return column.nullable ? dialect.sortTerm(key, descending, nullsFirst) : `${key}${descending ? ' DESC' : ''}`;
  }
}
