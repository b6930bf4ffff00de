import { isMachineInteger, unique } from '../../../base/index.ts';
import type { Filter, ScanPlan, ScanRequest, Split } from '../../../connectors/index.ts';
import { isHashable } from '../../../impalad/index.ts';
import { columnPathOf, filtersOf, substringOf } from '../connector-filters.ts';
import { isCheapToRepeat, isCheapToStore } from '../cost/cost-model.ts';
import { estimateScan } from '../cost/estimate-scan.ts';
import { display } from '../display.ts';
import { type ColumnId, columnsOf, renameColumns, toSql } from '../expression.ts';
import { gather } from '../fragments/exchanges.ts';
import type { Relation, ScanTask } from '../fragments/relation.ts';
import { isReplicable, replicate } from '../fragments/replicate.ts';
import type { Scan } from '../plan.ts';
import { idsOf } from '../plan-tree.ts';
import type { Demand, Planning, Stretch } from './planning.ts';
import { ScanTasks } from './scan-tasks.ts';

function requestOf(scan: Scan, runtimeFilters: readonly Filter[], pushdown: boolean): ScanRequest {
  const columns = scan.columns.map(({ source }) => source);
  if (!pushdown) return { columns, filters: [], predicates: [] };
  const nameById = new Map(scan.columns.map(({ id, source }) => [id, source.name]));
  const predicates = scan.predicates.map((predicate) => {
    const named = renameColumns(predicate, (id) => nameById.get(id) ?? id);
    return { sql: toSql(named), columns: unique(columnsOf(named)), substring: substringOf(predicate) };
  });
  const { filters, isComplete } = filtersOf(scan);
  return { columns, filters: [...filters, ...runtimeFilters], predicates, limit: isComplete ? scan.limit : undefined };
}

/** The splits that hold a stretch of rows, and how many rows come before them. Undefined unless all splits are counted. */
function splitsOfStretch(
  { splits }: ScanPlan,
  { rows, offset }: Stretch,
): { splits: Split[]; skipped: number } | undefined {
  if (splits.some((split) => split.rows === undefined)) return undefined;
  let [end, skipped] = [0, 0];
  const kept = splits.filter(({ rows: count = 0 }) => {
    end += count;
    if (end <= offset) skipped = end;
    return end > offset && end - count < offset + rows;
  });
  return { splits: kept, skipped };
}

const opensQuickly = ({ isQuickToRepeat, splits }: ScanPlan): boolean =>
  Boolean(isQuickToRepeat) && splits.every(({ cacheBytes }) => cacheBytes === 0);

function withoutIdentities(plan: ScanPlan): ScanPlan {
  return { ...plan, splits: plan.splits.map((split) => ({ ...split, identity: undefined })) };
}

export async function distributeScan(scan: Scan, demand: Demand, planning: Planning): Promise<Relation> {
  const { runner, onePlace, smallScanSite } = planning;
  const { table, predicates } = scan;
  const { pushdown, joinDistribution } = runner.settings;
  const reaching = demand.filters.flatMap(({ probe, keys }) => {
    const path = pushdown ? columnPathOf(probe, scan) : undefined;
    return path && keys.mayPrune(runner, table, path) ? [{ path, keys }] : [];
  });
  const runtimeFilters = await Promise.all(reaching.map(({ path, keys }) => keys.filterOn(runner, table, path)));
  const keepsOrder = demand.keepsOrder || onePlace !== undefined;
  const mayUseRanges = runner.daemons.length > 1 && !keepsOrder && pushdown && joinDistribution === 'auto';
  const keys = scan.columns.filter(
    ({ id, source }) => mayUseRanges && isMachineInteger(source.type) && planning.isKey(id),
  );
  const present = runtimeFilters.filter((filter) => filter !== undefined);
  const request = { ...requestOf(scan, present, pushdown), bounded: keys.map(({ source }) => source.name) };
  const found = await table.planScan(request, runner.planContext);
  const planned = runner.hot ? found : withoutIdentities(found);
  const stretch = pushdown && demand.stretch ? splitsOfStretch(planned, demand.stretch) : undefined;
  const scanPlan = stretch ? { ...planned, splits: stretch.splits } : planned;
  const placed = await runner.placeSplits(scanPlan, keepsOrder);
  // Under a limit, a daemon opens a few splits at a time and stores their rows.
  const hasLargeLimit = scan.limit?.orderBy.length === 0 && !isCheapToStore(scan.limit.rows);
  const opensAll = stretch || (hasLargeLimit && opensQuickly(scanPlan));
  const tasks = new ScanTasks(opensAll ? { ...scan, limit: undefined } : scan, scanPlan, placed);

  const columnNames = scan.columns.map(({ source }) => source.name).join(', ') || 'none';
  const lines = [
    `SCAN ${table.name}`,
    `columns: ${columnNames} (${scan.columns.length} of ${table.columns.length})`,
    ...predicates.map((predicate) => `${pushdown ? 'pushed filter' : 'filter'}: ${display(predicate)}`),
    ...reaching.map(({ path, keys }) => `runtime filter: ${path.join('.')} in ${keys.description}`),
    ...(scan.limit ? [`limit: ${scan.limit.rows}`] : []),
    ...(stretch?.skipped ? [`offset: ${stretch.skipped} rows are not read`] : []),
    ...scanPlan.notes,
  ];
  // A scan that stops at a limit reads too little of its splits to earn their keeping.
  const stopsEarly = stretch !== undefined || scan.limit?.orderBy.length === 0;
  const hot = !stopsEarly && scanPlan.splits[0]?.identity ? runner.hot : undefined;
  const isEverywhere = hot?.holdsEverywhere(table, request.columns, scanPlan.splits) ?? false;
  const whole = tasks.whole(lines, isEverywhere);
  const isCopied = whole !== undefined && isCheapToRepeat(tasks.coldCost);
  const isLargeAndEverywhere =
    whole && (!isCopied || !runner.settings.shortcuts) && placed.length === runner.daemons.length;
  const ranged = isLargeAndEverywhere ? keys.map((key) => tasks.byRangesOf(key)).find(Boolean) : undefined;
  const mayBucket = mayUseRanges && !isCopied && placed[0]?.dataNodeByDaemon !== undefined;
  const joinKeys = scan.columns.filter(({ id, source }) => mayBucket && planning.isKey(id) && isHashable(source.type));
  const noted = { table, request, plan: scanPlan, keys: new Map(joinKeys.map(({ id, source }) => [id, source.name])) };
  const bucketed = ranged ? undefined : joinKeys.find(({ source }) => hot?.holdsBuckets(noted, source.name));
  const divided = ranged ?? (bucketed && tasks.byBucketsOf(bucketed, runner.daemons));
  const everywhere = (): ScanTask[] =>
    runner.daemons.map((site) => ({ site, splits: scanPlan.splits, dataNode: undefined }));
  if (bucketed) hot?.noteJoin(noted, bucketed.source.name);
  else hot?.noteScan(noted, isCopied ? everywhere() : (divided?.readers ?? placed));
  const noteUse = (key?: ColumnId): void => {
    if (key && noted.keys.has(key)) hot?.noteJoin(noted, noted.keys.get(key) as string);
    else if (!isCopied) hot?.noteScan(noted, everywhere());
  };
  const relation: Relation = {
    plan: {
      kind: 'input',
      outputs: idsOf(scan.columns),
      selects: divided?.selects ?? tasks.asPlaced(),
      lines: [...lines, ...(divided?.lines ?? tasks.placementLines)],
      whole: whole && { ...whole, noteUse },
    },
    sites: bucketed ? runner.daemons : placed.map(({ site }) => site),
    partitioning: divided?.partitioning,
    rows: estimateScan(scan),
    skippedRows: stretch?.skipped,
    unfilteredRows: Math.max(1, table.estimatedRows),
  };
  if (onePlace) return gather(runner, relation, { to: onePlace });
  // The little that pruning leaves of a large table is not worth an exchange, unless daemons read it beside its replicas.
  const isRemnant = placed.length > 1 && tasks.isRemnant && scanPlan.splits.every(({ dataNodes }) => !dataNodes);
  const site = smallScanSite ?? (isRemnant ? runner.home : undefined);
  return site && isReplicable(runner, relation) ? replicate(relation, [site]) : relation;
}
