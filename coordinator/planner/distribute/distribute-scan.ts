import type { ScanRequest, Split } from '../../../connectors/connector.ts';
import type { Filter } from '../../../connectors/filter.ts';
import type { ScanInput } from '../../../impalad/index.ts';
import { columnPathOf, filtersOf } from '../connector-filters.ts';
import { display } from '../display.ts';
import { columnsOf, isDeterministic, renameColumns, toSql } from '../expression.ts';
import type { Scan, WholeScan } from '../plan.ts';
import { idsOf, unique } from '../plan-tree.ts';
import { estimateScan } from './estimate-scan.ts';
import { gather } from './exchanges.ts';
import type { Demand, Planning, Relation, ScanTask, Site } from './relation.ts';
import { costOfReading, isReplicable, replicate } from './replicate.ts';

const SHOWN_SPLITS = 12;

function requestOf(scan: Scan, runtimeFilters: readonly Filter[], pushdown: boolean): ScanRequest {
  const columns = scan.columns.map(({ source }) => source);
  if (!pushdown) return { columns, filters: [], predicates: [] };
  const nameById = new Map(scan.columns.map(({ id, source }) => [id, source.name]));
  const predicates = scan.predicates.map((predicate) => {
    const named = renameColumns(predicate, (id) => nameById.get(id) ?? id);
    return { sql: toSql(named), columns: unique(columnsOf(named)) };
  });
  const { filters, isComplete } = filtersOf(scan);
  return { columns, filters: [...filters, ...runtimeFilters], predicates, limit: isComplete ? scan.limit : undefined };
}

const splitCount = ({ length }: readonly Split[]): string => `${length} ${length === 1 ? 'split' : 'splits'}`;

function placementLines(tasks: readonly ScanTask[]): string[] {
  return unique(tasks.map(({ site }) => site)).flatMap((site) => {
    const own = tasks.filter((task) => task.site === site);
    const splits = own.flatMap((task) => task.splits);
    const dataNode = own[0]?.dataNode;
    const beside = splits.filter(({ dataNodes }) => dataNode && dataNodes?.includes(dataNode)).length;
    const locality = splits.some(({ dataNodes }) => dataNodes?.length)
      ? `, ${beside} beside a replica${dataNode ? ` on DataNode ${dataNode}` : ''}`
      : '';
    return [
      `${site.address.name}: ${splitCount(splits)}${locality}`,
      ...splits.slice(0, SHOWN_SPLITS).map(({ label }) => `  ${label}`),
      ...(splits.length > SHOWN_SPLITS ? [`  and ${splits.length - SHOWN_SPLITS} more`] : []),
    ];
  });
}

export async function distributeScan(scan: Scan, demand: Demand, planning: Planning): Promise<Relation> {
  const { runner } = planning;
  const { table, predicates } = scan;
  const { pushdown } = runner.settings;
  const reaching = demand.filters.flatMap(({ probe, keys }) => {
    const path = pushdown ? columnPathOf(probe, scan) : undefined;
    return path && (keys.isEmpty || (table.mayPruneBy?.(path) ?? true)) ? [{ path, keys }] : [];
  });
  const runtimeFilters = await Promise.all(reaching.map(({ path, keys }) => keys.filterOn(runner, path)));
  const request = requestOf(
    scan,
    runtimeFilters.flatMap((filter) => filter ?? []),
    pushdown,
  );
  const scanPlan = await table.planScan(request, runner.planContext);
  const tasks = await runner.placeSplits(scanPlan, demand.keepsOrder || planning.staysInOnePlace);

  const inputOf = ({ splits, dataNode }: Pick<ScanTask, 'splits' | 'dataNode'>): ScanInput => ({
    kind: 'scan',
    connector: scanPlan.connector,
    scan: scanPlan.scan,
    splits: splits.map(({ part, label, cacheBytes }) => ({ part, label, cacheBytes })),
    columns: scan.columns.map(({ id, source }) => ({ name: id, type: source.type })),
    where: predicates.map(toSql).join(' AND '),
    limit: scan.limit?.orderBy.length === 0 ? scan.limit.rows : undefined,
    dataNode,
  });
  const columnNames = scan.columns.map(({ source }) => source.name).join(', ') || 'none';
  const lines = [
    `SCAN ${table.name}`,
    `columns: ${columnNames} (${scan.columns.length} of ${table.columns.length})`,
    ...predicates.map((predicate) => `${pushdown ? 'pushed filter' : 'filter'}: ${display(predicate)}`),
    ...reaching.map(({ path, keys }) => `runtime filter: ${path.join('.')} in ${keys.description}`),
    ...(scan.limit ? [`limit: ${scan.limit.rows}`] : []),
    ...scanPlan.notes,
  ];
  const { splits } = scanPlan;
  const dataNodes = tasks[0]?.dataNodeByDaemon;
  const bytes = splits.reduce((sum, split) => sum + split.bytes, 0);
  const mayReadWhole = dataNodes && scanPlan.isQuickToRepeat && !scan.limit && predicates.every(isDeterministic);
  const whole: WholeScan | undefined = mayReadWhole
    ? {
        cost: costOfReading(table.estimatedRows * scan.columns.length, bytes),
        lines: [...lines, `read whole by each task: ${splitCount(splits)}`],
        selectOn: (daemon) => [inputOf({ splits, dataNode: dataNodes.get(daemon) })],
      }
    : undefined;
  const selects = tasks.map((task) => [inputOf(task)]);
  const relation: Relation = {
    plan: { kind: 'input', outputs: idsOf(scan.columns), selects, lines: [...lines, ...placementLines(tasks)], whole },
    sites: tasks.map(({ site }) => site),
    rows: estimateScan(scan),
    unfilteredRows: Math.max(1, table.estimatedRows),
  };
  if (planning.staysInOnePlace) return gather(runner, relation, { to: runner.daemons[0] as Site });
  const { smallScanSite } = planning;
  return smallScanSite && isReplicable(runner, relation) ? replicate(relation, [smallScanSite]) : relation;
}
