import { type Column, groupBy, sumBy } from '../../../base/index.ts';
import type { ScanPlan, Split } from '../../../connectors/index.ts';
import { boundsSql, inputSplitOf, type ScanInput, type SqlPart } from '../../../impalad/index.ts';
import { hotScanCost, scanCost } from '../cost/cost-model.ts';
import { columnsOf, isDeterministic, labelOf, separated, toSql } from '../expression.ts';
import { findKeyRanges } from '../fragments/key-ranges.ts';
import type { KeyRange, Partitioning, ScanTask } from '../fragments/relation.ts';
import type { Scan, ScanColumn, Site, WholeScan } from '../plan.ts';

const SHOWN_SPLITS = 12;
const REMNANT_SHARE = 0.01;

const splitCount = ({ length }: readonly Split[]): string => `${length} ${length === 1 ? 'split' : 'splits'}`;

/** A way to read a scan by which all rows with one value of a column are in one task. */
interface Divided {
  readonly selects: SqlPart[][];
  readonly partitioning: Partitioning;
  /** The splits that each daemon reads whole. */
  readonly readers: readonly ScanTask[];
  readonly lines: readonly string[];
}

/** The ways in which daemons can read a scan whose splits have been placed. */
export class ScanTasks {
  readonly #scan: Scan;
  readonly #plan: ScanPlan;
  readonly #tasks: readonly ScanTask[];

  constructor(scan: Scan, plan: ScanPlan, tasks: readonly ScanTask[]) {
    this.#scan = scan;
    this.#plan = plan;
    this.#tasks = tasks;
  }

  /** Each task reads its own splits. */
  asPlaced(): SqlPart[][] {
    return this.#tasks.map(({ splits, dataNode }) => [this.#input(splits, dataNode)]);
  }

  /** Whether pruning has left a small part of the table. */
  get isRemnant(): boolean {
    return this.#rows <= REMNANT_SHARE * this.#scan.table.estimatedRows;
  }

  /** Of reading all splits from their files. */
  get coldCost(): number {
    return scanCost(
      this.#values,
      sumBy(this.#plan.splits, ({ bytes }) => bytes),
    );
  }

  /** Undefined unless any daemon could read all splits, and get the same rows. `isHot`: each holds them all. */
  whole(lines: readonly string[], isHot: boolean): WholeScan | undefined {
    const { table, columns, predicates, limit } = this.#scan;
    const { splits, isQuickToRepeat } = this.#plan;
    const dataNodes = this.#tasks[0]?.dataNodeByDaemon;
    if (!dataNodes || !isQuickToRepeat || limit?.orderBy.length === 0 || !predicates.every(isDeterministic))
      return undefined;
    const [rows, bytes] = [this.#rows, sumBy(splits, (split) => split.bytes)];
    const filtered = predicates.flatMap(columnsOf);
    const searchesText = columns.some(({ id, source }) => source.type === 'VARCHAR' && filtered.includes(id));
    return {
      cost: isHot ? hotScanCost(rows, this.#values) : this.coldCost,
      ...((table.readsInPlace || isHot) && {
        inPlace: { rows, searchedBytes: searchesText ? bytes : 0, columns: this.#columns },
      }),
      lines: [...lines, `read whole by each task: ${splitCount(splits)}`],
      selectOn: (daemon) => [this.#input(splits, dataNodes.get(daemon))],
    };
  }

  /** If the files are sorted by the column, no value of it need be in two tasks. Any daemon must be able to read any split. */
  byRangesOf({ id, source }: ScanColumn): Divided | undefined {
    const found = findKeyRanges(this.#tasks, source.name);
    if (!found) return undefined;
    const { ranges, straddlers } = found;
    const selects = this.#tasks.map(({ splits, dataNode }, task) => {
      const own = splits.filter((split) => !straddlers.some((straddler) => straddler.split === split));
      const shared = straddlers.flatMap(({ split, below, above }) =>
        [below, above]
          .filter((range) => range.task === task)
          .map((range) => this.#input([split], dataNode, { id, range })),
      );
      return separated([...(own.length > 0 ? [this.#input(own, dataNode)] : []), ...shared], ' UNION ALL ');
    });
    const readers = this.#tasks.map((own, task) => {
      const shared = straddlers.filter(({ below }) => below.task === task).map(({ split }) => split);
      return { ...own, splits: [...own.splits, ...shared] };
    });
    const lines = [`tasks hold ranges of ${labelOf(id)}`, ...this.placementLines];
    return { selects, partitioning: { keys: [[id]], types: [source.type], ranges }, readers, lines };
  }

  /** Each daemon takes its hash bucket of all splits, which its hot tier holds. Else it would read them all, and drop the rest. */
  byBucketsOf(key: ScanColumn, daemons: readonly Site[]): Divided {
    const [column, buckets] = [this.#scan.columns.indexOf(key), daemons.length];
    const selects = daemons.map(({ address }, bucket) => [
      {
        ...this.#input(this.#plan.splits, this.#tasks[0]?.dataNodeByDaemon?.get(address)),
        bucket: { column, bucket, buckets },
      },
    ]);
    const lines = [`tasks hold hot buckets of ${labelOf(key.id)}: ${splitCount(this.#plan.splits)}`];
    return { selects, partitioning: { keys: [[key.id]], types: [key.source.type] }, readers: [], lines };
  }

  get placementLines(): string[] {
    return [...groupBy(this.#tasks, ({ site }) => site)].flatMap(([site, own]) => {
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

  get #rows(): number {
    return Math.min(
      this.#scan.table.estimatedRows,
      sumBy(this.#plan.splits, ({ rows }) => rows ?? Infinity),
    );
  }

  get #values(): number {
    return this.#rows * Math.max(1, this.#scan.columns.length);
  }

  get #columns(): Column[] {
    return this.#scan.columns.map(({ id, source }) => ({ name: id, type: source.type }));
  }

  #input(splits: readonly Split[], dataNode: string | undefined, part?: { id: string; range: KeyRange }): ScanInput {
    const { predicates, limit } = this.#scan;
    return {
      kind: 'scan',
      connector: this.#plan.connector,
      scan: this.#plan.scan,
      splits: splits.map(inputSplitOf),
      columns: this.#columns,
      where: [...predicates.map(toSql), ...(part ? [boundsSql(part.id, part.range)] : [])].join(' AND '),
      limit: limit?.orderBy.length === 0 ? limit.rows : undefined,
      dataNode,
    };
  }
}
