import {
  type Column,
  getOrCreate,
  invalid,
  quoteText,
  SpringbokError,
  sizedCache,
  throwIfCancelled,
  untilAborted,
} from '../../base/index.ts';
import { Kernel, type StatementOptions } from '../../kernel/index.ts';
import { applyEdits, type Edit, positionBeforeEdits, positionOfByte } from './edited-sql.ts';
import { bindsAlike, VOLATILE_CALL } from './kernel-functions.ts';
import { NO_PIVOT_VALUES } from './pivot-values.ts';
import { type Complaint, PlacedError } from './placed-error.ts';
import type { QuerySyntax } from './syntax-tree.ts';

const DISABLED_OPTIMIZERS = [
  // Turns a long IN list into a join, which no source can be asked for.
  'in_clause',
  // Rewrites that suit one node only. The planner has its own forms of them.
  'distinct_aggregate_rewrite',
  'grouping_sets',
  'partial_aggregate_pushdown',
  'aggregate_function_rewriter',
  // Rewrites that need statistics or row ids, which a placeholder lacks. Each fragment's kernel may apply them.
  'compressed_materialization',
  'late_materialization',
  'row_group_pruner',
  'join_filter_pushdown',
  'sampling_pushdown',
];

/**
 * The optimiser takes `n * 10 = 27` for false if `n` is a whole number, and reads no row. This makes `*` stand for the same
 * function by another name, which that rule does not know.
 */
const KEEP_PRODUCTS = 'CREATE MACRO "*"(a, b) AS multiply(a, b)';

/** Any star but those of `count(*)` and `SELECT * FROM`. */
const PRODUCT = /\*(?!\s*(\)|FROM\b))/i;

/** Entries are sized by the length of their SQL. A tree takes some fifty times as much. */
const parsed = sizedCache<QuerySyntax>(1 << 19);
const described = sizedCache<readonly Column[]>(4 << 20);

const DESCRIBE = 'DESCRIBE ';

export type ParsedSql = { readonly sql: string; readonly syntax: QuerySyntax };

interface KernelComplaint {
  readonly exception_type?: string;
  readonly exception_message?: string;
  readonly position?: string;
}

interface SerializedSql {
  readonly error: boolean;
  readonly error_type?: string;
  readonly error_message?: string;
  readonly position?: string;
  readonly statements?: readonly { readonly node: QuerySyntax }[];
}

function complaintOf(error: SpringbokError): KernelComplaint | undefined {
  try {
    return JSON.parse(error.message.slice(error.message.indexOf('{'))) as KernelComplaint;
  } catch {
    return undefined;
  }
}

/** The kernel tells these faults apart only in its text, which is read here and nowhere else. */
const REASONS: ReadonlyArray<readonly [RegExp, Complaint['reason']]> = [
  [/^Parser Error: syntax error/, 'syntax'],
  [/^Binder Error: .*(not found|does not have a column|does not exist|Could not find key)/, 'unknownColumn'],
  [/^Binder Error: (No function matches|Could not choose a best candidate)/, 'noOverload'],
  [/^Binder Error: column .* must appear in the GROUP BY/, 'ungrouped'],
];

const reasonFor = (problem: string): Complaint['reason'] => REASONS.find(([pattern]) => pattern.test(problem))?.[1];

/** A fault that the binder gives no place for. */
export class UnplacedError extends SpringbokError {
  readonly reason = reasonFor(this.problem);
}

function syntaxOf(sql: string, serialized: string): QuerySyntax {
  const { error, error_type, error_message, position, statements }: SerializedSql = JSON.parse(serialized);
  if (!error && statements?.length === 1 && statements[0]) return statements[0].node;
  if (error_type === 'not implemented' || !error) {
    throw new SpringbokError('UNSUPPORTED', `This kind of statement is not supported: ${sql.slice(0, 60)}`);
  }
  const problem = `Parser Error: ${error_message}`;
  if (position === undefined) invalid(problem);
  const place = positionOfByte(sql, Number(position));
  throw new PlacedError(sql, { code: 'INVALID_QUERY', problem, reason: reasonFor(problem), position: place });
}

/** The rewrites that a query must be spared. They can only be turned off for a whole kernel. */
interface Caution {
  /** A subquery's `random() < 0.5` stays below a join. */
  readonly isVolatile?: boolean;
  readonly keepsProducts?: boolean;
}

function openKernel({ isVolatile, keepsProducts }: Caution = {}): Promise<Kernel> {
  const disabledOptimizers = [...DISABLED_OPTIMIZERS, ...(isVolatile ? ['filter_pullup'] : [])];
  return Kernel.open({
    threads: 1,
    bindsPlaceholders: true,
    setUp: [`CREATE TYPE ${NO_PIVOT_VALUES} AS ENUM ()`, ...(keepsProducts ? [KEEP_PRODUCTS] : [])],
    settings: { enable_external_access: 'false', disabled_optimizers: disabledOptimizers.join() },
  });
}

/**
 * A kernel with no data and no file access, which parses, binds and optimises queries over placeholder tables.
 * Binding, folding constants and laying SQL out cannot be interrupted, so a cancelled query leaves them to end alone.
 */
export class Binder {
  readonly #kernel: Kernel;
  readonly #cautiousKernels = new Map<string, Promise<Kernel>>();

  private constructor(kernel: Kernel) {
    this.#kernel = kernel;
  }

  static async open(): Promise<Binder> {
    return new Binder(await openKernel());
  }

  async parse(sql: string, options: StatementOptions): Promise<QuerySyntax> {
    throwIfCancelled(options.signal);
    const syntax = parsed.get(sql) ?? syntaxOf(sql, await this.#serialize(sql, options));
    parsed.set(sql, syntax, { size: sql.length });
    return syntax;
  }

  /** The columns of `sql` with the edits made. An error points into `sql` as it was written. */
  async describe(sql: string, edits: readonly Edit[], options: StatementOptions): Promise<readonly Column[]> {
    const edited = applyEdits(sql, edits);
    const key = `${JSON.stringify(options.settings)} ${edited}`;
    try {
      throwIfCancelled(options.signal);
      const known = described.get(key);
      if (known) return known;
      const columns = await untilAborted(this.#kernel.describe(edited, options), options.signal);
      const syntax = parsed.get(sql);
      if (syntax && bindsAlike(syntax)) described.set(key, columns, { size: key.length + 50 * columns.length });
      return columns;
    } catch (bindError) {
      throwIfCancelled(options.signal);
      // Only a statement that is run has its error's position reported, and DESCRIBE binds it in the same way.
      const settings = { ...options.settings, errors_as_json: 'true' };
      const error = await this.#kernel.run(DESCRIBE + edited, { ...options, settings }).catch((cause) => cause);
      const complaint = error instanceof SpringbokError ? complaintOf(error) : undefined;
      if (!complaint?.exception_message) throw bindError;
      const byte = Number(complaint.position) - DESCRIBE.length;
      const problem = `${complaint.exception_type} Error: ${complaint.exception_message}`;
      const code = complaint.exception_type === 'Permission' ? 'ACCESS_DENIED' : 'INVALID_QUERY';
      if (!(byte >= 0)) throw new UnplacedError(code, problem);
      const position = positionBeforeEdits(positionOfByte(edited, byte), edits);
      throw new PlacedError(sql, { code, problem, reason: reasonFor(problem), position });
    }
  }

  /** The optimised plan as SQL: every name bound, every cast explicit, subqueries turned into joins, joins ordered. */
  async optimize(query: string, options: StatementOptions, hasSampledTypes = false): Promise<ParsedSql> {
    const kernel = await this.#kernelFor({
      isVolatile: VOLATILE_CALL.test(query),
      keepsProducts: hasSampledTypes && PRODUCT.test(query),
    });
    const exported = kernel.rows<{ explain_value: string }>(`EXPLAIN (SQL) ${query}`, options);
    const sql = (await untilAborted(exported, options.signal))[0]?.explain_value ?? '';
    return { sql, syntax: syntaxOf(sql, await this.#serialize(sql, options)) };
  }

  /** The value of a constant expression, as text. */
  async evaluate(expression: string, options: StatementOptions): Promise<string> {
    const [row] = await this.#kernel.rows<{ value: string }>(`SELECT CAST(${expression} AS VARCHAR) AS value`, options);
    return row?.value ?? 'null';
  }

  async close(): Promise<void> {
    await Promise.all([this.#kernel, ...this.#cautiousKernels.values()].map(async (kernel) => (await kernel).close()));
  }

  async #kernelFor(caution: Caution): Promise<Kernel> {
    if (!Object.values(caution).includes(true)) return this.#kernel;
    return getOrCreate(this.#cautiousKernels, JSON.stringify(caution), () => openKernel(caution));
  }

  async #serialize(sql: string, options: StatementOptions): Promise<string> {
    if (sql.includes('\0')) invalid('The SQL text holds a NUL character');
    return this.evaluate(`json_serialize_sql(${quoteText(sql)}, skip_null := true, skip_empty := true)`, options);
  }
}
