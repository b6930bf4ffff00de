import { type Column, getOrCreate, invalid, unlessInvalid } from '../../../base/index.ts';
import { type Sql, separated, sequence } from './sql.ts';

type Describe = (query: Sql) => Promise<readonly Column[]>;

const isStandIn = (piece: Sql): boolean => piece.findType !== undefined || (Boolean(piece.type) && !piece.isConstant);

/**
 * Asks the binder for types, since what Impala means by an expression often depends on them. A column's type comes
 * from its FROM clause. An expression is bound alone, over stand-ins for its columns, so grouping plays no part.
 */
export class TypeFinder {
  readonly describe: Describe;
  readonly #found = new WeakMap<Sql['parts'], Promise<string>>();
  readonly #typeOfExpression = this.batched((values) => this.#overStandIns(values));

  constructor(describe: Describe) {
    this.describe = describe;
  }

  async typeOf(value: Sql): Promise<string> {
    if (value.type) return value.type;
    return getOrCreate(this.#found, value.parts, () => value.findType?.() ?? this.#typeOfExpression(value));
  }

  /** Whether the kernel has a meaning of its own for an expression. */
  async accepts(value: Sql): Promise<boolean> {
    const bound: Promise<unknown> = value.findType?.() ?? this.describe(await this.#overStandIns([value]));
    return (await unlessInvalid(bound)) !== undefined;
  }

  /** Gathers the values that are asked about at one time into one query, which has a column for each. */
  batched(queryOf: (values: readonly Sql[]) => Promise<Sql>): (value: Sql) => Promise<string> {
    const columnsOf = async (values: readonly Sql[]): Promise<readonly Column[]> => {
      const described = await this.describe(await queryOf(values));
      if (described.length === values.length) return described;
      invalid('Name the columns here: this expression cannot take several at once');
    };
    let batch: { values: Sql[]; columns: Promise<readonly Column[]> } | undefined;
    return async (value) => {
      if (!batch) {
        const values: Sql[] = [];
        const columns = new Promise(setImmediate).then(() => {
          batch = undefined;
          return columnsOf(values);
        });
        batch = { values, columns };
      }
      const { values, columns } = batch;
      const index = values.push(value) - 1;
      // A value that does not bind fails its whole batch, though the query may do without its type.
      const found = (await unlessInvalid(columns))?.[index];
      return (found ?? ((await (values.length === 1 ? columns : columnsOf([value])))[0] as Column)).type;
    };
  }

  async #overStandIns(values: readonly Sql[]): Promise<Sql> {
    const standIns: Sql[] = [];
    const outlineOf = (piece: Sql): Sql => {
      const isReplaced = piece.outline === undefined && isStandIn(piece);
      const other = isReplaced ? `_column${standIns.push(piece)}` : piece.outline;
      const parts =
        other === undefined ? piece.parts.map((part) => (typeof part === 'object' ? outlineOf(part) : part)) : [other];
      return { ...piece, parts };
    };
    const list = separated(values.map((value, index) => sequence([outlineOf(value), ` AS _type${index}`])));
    if (standIns.length === 0) return sequence(['SELECT ', list]);
    const types = await Promise.all(standIns.map((standIn) => this.typeOf(standIn)));
    const columns = types.map((type, index) => `CAST(NULL AS ${type}) AS _column${index + 1}`);
    const names = types.map((_, index) => `_column${index + 1}`);
    return sequence(['SELECT ', list, ` FROM (SELECT ${columns.join(', ')}) GROUP BY ${names.join(', ')}`]);
  }
}
