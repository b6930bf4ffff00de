import { sizedCache } from '../../base/caches.ts';
import { getOrCreate, SpringbokError, throwIfCancelled } from '../../base/index.ts';
import type { Table } from '../../connectors/index.ts';
import type { StatementOptions } from '../../kernel/index.ts';
import type { Binder, ParsedSql } from '../sql/binder.ts';
import type { BoundQuery, PlacedQuery } from '../sql/bound-query.ts';
import { applyEdits, type Edit } from '../sql/edited-sql.ts';
import { bindsAlike } from '../sql/kernel-functions.ts';
import { SLOT_MARK } from '../sql/parameters/slots.ts';
import { expressionDepthOf } from '../sql/syntax-tree.ts';
import { ColumnIds } from './expression.ts';
import type { Branch } from './plan.ts';
import { rewriteBottomUp } from './plan-tree.ts';
import { readQuery } from './read/read-query.ts';
import { UnknownShape } from './read/unknown-shape.ts';
import { dropOverriddenSorts } from './rules/drop-overridden-sorts.ts';
import { fillSlots } from './rules/fill-slots.ts';
import { matchTextKeysWithNumbers } from './rules/match-text-keys-with-numbers.ts';
import { pruneColumns } from './rules/prune-columns.ts';
import { pushFiltersIntoScans } from './rules/push-filters-into-scans.ts';
import { marksOfWrittenCasts } from './written-casts.ts';

export interface Optimized extends Branch {
  readonly hasCollations: boolean;
  /** Gives ids that the plan does not have yet. */
  readonly ids: ColumnIds;
}

/** A plan over stand-ins, each named by its placeholder, so that it holds on to no query's files. */
interface Template extends Optimized {
  /** The length of the plan's SQL. */
  readonly weight: number;
}

/** The time that the kernel takes to write a plan as SQL grows with the cube of the depth. At 200 it is seconds. */
const MAX_EXPRESSION_DEPTH = 150;
const MAX_REMEMBERED_WEIGHT = 1 << 20;

const templates = sizedCache<Template>(16 * MAX_REMEMBERED_WEIGHT);

const hasSampledTypes = ({ places }: PlacedQuery): boolean => places.some(({ table }) => table.hasSampledTypes);

function standIn(placeholder: number, { columns, estimatedRows }: Table): Table {
  const planScan = (): Promise<never> => Promise.reject(new SpringbokError('INTERNAL', 'A stand-in was scanned'));
  return { name: String(placeholder), columns, estimatedRows, planScan };
}

async function readPlan(
  query: PlacedQuery,
  marks: Edit[],
  binder: Binder,
  options: StatementOptions,
): Promise<Template> {
  const sql = applyEdits(query.sql, [...query.places, ...marks]);
  let optimized: ParsedSql;
  try {
    optimized = await binder.optimize(sql, options, hasSampledTypes(query));
  } catch (error) {
    throwIfCancelled(options.signal);
    if (!(error instanceof SpringbokError) || error.code === 'CANCELLED') throw error;
    // The query binds, so either its plan has no SQL form, or it fails again when it runs and says why.
    throw new UnknownShape(error.message.split('\n', 1)[0]);
  }
  const ids = new ColumnIds();
  let hasCollations = false;
  const { plan, columns } = readQuery(optimized.syntax, {
    ids,
    tables: new Map(query.places.map(({ placeholder, table }) => [placeholder, standIn(placeholder, table)])),
    ctes: new Map(),
    subquery: readQuery,
    onCollation: () => {
      hasCollations = true;
    },
  });
  return { plan, columns, hasCollations, ids, weight: sql.length + optimized.sql.length };
}

async function readTemplate(query: PlacedQuery, binder: Binder, options: StatementOptions): Promise<Template> {
  if (expressionDepthOf(query.syntax) > MAX_EXPRESSION_DEPTH) throw new UnknownShape('a very deep expression');
  let read = await readPlan(query, [], binder, options);
  let plan = matchTextKeysWithNumbers(read.plan);
  // Only a join of text with numbers needs to know which casts the user wrote.
  const marks = plan === read.plan ? [] : marksOfWrittenCasts(query.sql, query.syntax);
  if (marks.length > 0) {
    read = await readPlan(query, marks, binder, options);
    plan = matchTextKeysWithNumbers(read.plan);
  }
  return { ...read, ...pruneColumns({ ...read, plan: pushFiltersIntoScans(dropOverriddenSorts(plan)) }) };
}

/** By a query's places, which are its own. */
const asked = new WeakMap<PlacedQuery['places'], Promise<Template>>();

/** A template is remembered by the query's text. */
function templateOf(query: PlacedQuery, binder: Binder, options: StatementOptions): Promise<Template> {
  return getOrCreate(asked, query.places, async () => {
    const key = `${JSON.stringify(options.settings)} ${hasSampledTypes(query)} ${applyEdits(query.sql, query.places)}`;
    const known = templates.get(key);
    if (known) return known;
    const template = await readTemplate(query, binder, options);
    if (template.weight < MAX_REMEMBERED_WEIGHT && bindsAlike(query.syntax))
      templates.set(key, template, { size: template.weight });
    return template;
  });
}

/** Starts to optimise a query while it is still being bound. A fault is reported by the binding. */
export function optimizeEarly(query: PlacedQuery, binder: Binder, options: StatementOptions): void {
  if (query.places.length > 0) templateOf(query, binder, options).catch(() => undefined);
}

/** The kernel's optimised plan as a tree, with filters and columns in its scans. */
export async function readOptimized(query: BoundQuery, binder: Binder, options: StatementOptions): Promise<Optimized> {
  const template = await templateOf(query, binder, options);
  const filled = query.slotValues ? fillSlots(template.plan, query.slotValues) : template.plan;
  const tables = new Map(query.places.map(({ placeholder, table }) => [String(placeholder), table]));
  const plan = rewriteBottomUp(filled, (node) =>
    node.kind === 'scan' ? { ...node, table: tables.get(node.table.name) as Table } : node,
  );
  return { ...template, plan, ids: template.ids.copy() };
}

/** Whether the plan has each slot where its value would be. A subquery's slot may also show in a column's name. */
export async function canFillSlots(query: BoundQuery, binder: Binder, options: StatementOptions): Promise<boolean> {
  if (query.places.length === 0 || query.columns.some(({ name }) => name.includes(SLOT_MARK))) return false;
  return readOptimized(query, binder, options).then(
    () => true,
    (error: unknown) => (error instanceof UnknownShape ? false : Promise.reject(error)),
  );
}
