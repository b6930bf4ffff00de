import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { quoteName, SpringbokError } from '../../base/index.ts';
import { openFileCache } from '../../connectors/cache/open-cache.ts';
import type { ScanPlan, ScanRequest, Split, Table } from '../../connectors/contracts/connector.ts';
import type { PlanContext } from '../../connectors/contracts/context.ts';
import { createReadContext, withOwnCleanUps } from '../../connectors/contracts/read-context.ts';
import { inspectFile, resolveFiles } from '../../connectors/index.ts';
import { closeConnectors, connectorNamed } from '../../connectors/sources/registry.ts';
import { emptyScanMetrics, type ScanMetrics } from '../../connectors/storage/scan-metrics.ts';
import { Kernel, type Row } from '../../kernel/index.ts';

export interface TestScan extends Partial<Omit<ScanRequest, 'columns'>> {
  /** Names, or columns. By default all. */
  readonly columns?: readonly (string | ScanRequest['columns'][number])[];
  /** Opens each split alone, as separate daemons would. By default all are opened at once. */
  readonly oneByOne?: boolean;
  /** A query over the scan, which it calls `scan`. Filters are not checked again unless this does so. */
  readonly sql?: string;
  readonly metrics?: ScanMetrics;
  readonly signal?: AbortSignal;
}

const asJson = <T>(value: T): T => JSON.parse(JSON.stringify(value) ?? 'null');

/** A real kernel, cache and temporary folder, on which connectors run without the planner. */
export class Harness {
  directory!: string;
  kernel!: Kernel;
  context!: PlanContext;
  #cleanUp!: () => Promise<void>;
  #root!: string;

  async open({ capacityBytes = 1 << 30, timeZone = 'UTC' } = {}) {
    this.#root = mkdtempSync(join(tmpdir(), 'springbok-test-'));
    this.directory = join(this.#root, 'work');
    mkdirSync(this.directory);
    this.kernel = await Kernel.open({ threads: 2 });
    const { context, cleanUp } = createReadContext({
      kernel: this.kernel,
      cache: openFileCache({ directory: join(this.#root, 'cache'), capacityBytes }),
      scratchDirectory: join(this.#root, 'scratch'),
      signal: new AbortController().signal,
      access: 'unrestricted',
      settings: { TimeZone: timeZone },
    });
    this.#cleanUp = cleanUp;
    this.context = {
      ...context,
      workingDirectory: this.directory,
      stateDirectory: join(this.#root, 'state'),
      async inspectOnDaemons(inspections) {
        return asJson(await Promise.all(asJson(inspections).map((inspection) => inspectFile(inspection, context))));
      },
    };
    return this;
  }

  async close() {
    await this.#cleanUp();
    await closeConnectors();
    await this.context.cache.close();
    await this.kernel.close();
    rmSync(this.#root, { recursive: true, force: true });
  }

  /** Writes a file under the working directory, and gives its path. */
  write(name: string, content: string | Uint8Array) {
    const path = join(this.directory, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  /** Resolves files, folders or globs as a table. */
  async files(
    locations: string | string[],
    options: Record<string, unknown> = {},
    { format, mentionedNames = [] }: { format?: string; mentionedNames?: string[] } = {},
  ) {
    const request = { locations: [locations].flat(), format, options, mentionedNames: new Set(mentionedNames) };
    return resolveFiles(request, this.context);
  }

  /** The plan as a daemon gets it: through JSON. By default it is a query of its own, which ends with the harness. */
  async plan(table: Table, scan: TestScan = {}, query: PlanContext = { ...this.context }): Promise<ScanPlan> {
    const { filters = [], predicates = [], limit } = scan;
    return asJson(await table.planScan({ columns: columnsOf(table, scan), filters, predicates, limit }, query));
  }

  /** Plans a scan, opens its splits, checks their column types and gives the rows. */
  scanRows(table: Table, scan: TestScan = {}): Promise<Row[]> {
    return this.inQuery(async (query) => {
      const plan = await this.plan(table, scan, query);
      const groups = scan.oneByOne ? plan.splits.map((split) => [split]) : [plan.splits];
      const rows: Row[][] = [];
      for (const splits of groups) {
        if (splits.length > 0) rows.push(await this.readSplits(table, plan, splits, scan));
      }
      return rows.flat();
    });
  }

  /** What `work` plans with the given context is one query, whose snapshots are freed when it ends. */
  inQuery<T>(work: (query: PlanContext) => Promise<T>): Promise<T> {
    return withOwnCleanUps(this.context, ({ onCleanUp }) => work({ ...this.context, onCleanUp }));
  }

  readSplits(table: Table, plan: ScanPlan, splits: readonly Split[], scan: TestScan = {}): Promise<Row[]> {
    const { metrics = emptyScanMetrics(), signal = this.context.signal, sql = 'FROM scan' } = scan;
    const statement = { ...this.context.statement, signal };
    return withOwnCleanUps({ ...this.context, metrics, signal, statement }, async (context) => {
      const parts = splits.map((split) => split.part);
      const select = await (await connectorNamed(plan.connector)).open(plan.scan, parts, context);
      const columns = columnsOf(table, scan);
      if (columns.length === 0) return this.kernel.rows(`WITH scan AS (${select}) ${sql}`, statement);
      const wanted = await this.#typesOf(`SELECT ${columns.map(({ type }) => `CAST(NULL AS ${type})`).join(', ')}`);
      const given = await this.#typesOf(select);
      if (given !== wanted) throw new SpringbokError('INTERNAL', `The scan gives (${given}), not (${wanted})`);
      const names = columns.map(({ name }) => quoteName(name)).join(', ');
      return this.kernel.rows(`WITH scan(${names}) AS (${select}) ${sql}`, statement);
    });
  }

  async #typesOf(select: string) {
    return (await this.kernel.describe(select, this.context.statement)).map(({ type }) => type).join(', ');
  }
}

function columnsOf(table: Table, { columns = table.columns }: TestScan) {
  return columns.map((wanted) => {
    const column = typeof wanted === 'string' ? table.columns.find(({ name }) => name === wanted) : wanted;
    if (!column) throw new Error(`${table.name} has no column ${wanted}`);
    return column;
  });
}

/** A harness that is open for all tests of the calling file or suite. */
export function useHarness(options?: Parameters<Harness['open']>[0]) {
  const harness = new Harness();
  beforeAll(async () => void (await harness.open(options)));
  afterAll(() => harness.close());
  return harness;
}
