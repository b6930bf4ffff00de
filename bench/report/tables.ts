import { type ContenderResult, type QueryResult, type Ratio, type SuiteResult, sum } from '../harness/results.ts';

type Figure = Exclude<keyof QueryResult, 'runsMs' | 'failure' | 'isReordered'>;

export function duration(ms: number | undefined): string {
  if (ms === undefined) return '';
  return ms >= 999.5 ? `${(ms / 1000).toFixed(ms >= 1e4 ? 1 : 2)} s` : `${ms.toFixed(ms >= 100 ? 0 : 1)} ms`;
}

const megabytes = (bytes: number | undefined): string => (bytes === undefined ? '' : `${(bytes / 1e6).toFixed(1)} MB`);
const times = (ratio: number | undefined): string => (ratio === undefined ? '' : `${ratio.toFixed(2)}x`);

/** Markdown that also reads well in a terminal. Empty columns are left out. */
function table(rows: ReadonlyArray<Record<string, string>>): string {
  const names = Object.keys(rows[0] ?? {}).filter((name) => rows.some((row) => row[name]));
  const widths = names.map((name) => Math.max(3, name.length, ...rows.map((row) => row[name].length)));
  const isText = (at: number): boolean => rows.some((row) => /^[a-z]/i.test(row[names[at]].replace('failed', '')));
  const line = (cells: string[]): string =>
    `| ${cells.map((cell, at) => (isText(at) ? cell.padEnd(widths[at]) : cell.padStart(widths[at]))).join(' | ')} |`;
  const rule = widths.map((width, at) => '-'.repeat(width - 1) + (isText(at) ? '-' : ':'));
  return names.length > 0
    ? [names, rule, ...rows.map((row) => names.map((name) => row[name]))].map(line).join('\n')
    : '';
}

function totalOf({ queries }: ContenderResult, figure: Figure): number | undefined {
  const values = Object.values(queries).flatMap((query) => (query.failure ? [] : (query[figure] ?? [])));
  return values.length > 0 ? sum(values) : undefined;
}

function engineRow(contender: ContenderResult, { restarts }: SuiteResult): Record<string, string> {
  const { label, queries, runs, throughput, peakMb } = contender;
  const all = Object.values(queries);
  const isWarm = !restarts && runs > 0;
  return {
    Engine: label,
    Right: `${all.filter(({ failure }) => !failure).length} of ${all.length}`,
    'First pass': restarts ? '' : duration(totalOf(contender, 'firstMs')),
    'Hot (medians)': isWarm ? duration(totalOf(contender, 'medianMs')) : '',
    'New process (medians)': restarts ? duration(totalOf(contender, 'medianMs')) : '',
    Runs: String(Math.max(runs, 1)),
    'Queries/s': throughput?.toFixed(1) ?? '',
    CPU: duration(totalOf(contender, 'cpuMs')),
    "Busiest daemon's CPU": duration(totalOf(contender, 'busiestCpuMs')),
    'Peak memory': peakMb ? `${peakMb} MB` : '',
    Shuffled: megabytes(totalOf(contender, 'bytesShuffled')),
    'From cache': megabytes(totalOf(contender, 'bytesFromCache') || undefined),
  };
}

/** Beside each median is its ratio to the first engine's, which shows where to tune. */
function queryRows({ contenders }: SuiteResult): Array<Record<string, string>> {
  const names = new Set(contenders.flatMap(({ queries }) => Object.keys(queries)));
  return [...names].map((query) => {
    const row: Record<string, string> = { Query: query };
    const baseMs = contenders[0].queries[query]?.medianMs;
    for (const [at, { name, queries, isPeer }] of contenders.entries()) {
      const { medianMs, failure, bytesShuffled } = queries[query] ?? {};
      row[name] = failure ? 'failed' : duration(medianMs);
      row[`${name} / ${contenders[0].name}`] = at > 0 && !isPeer && medianMs && baseMs ? times(medianMs / baseMs) : '';
      row[`${name} shuffled`] = megabytes(bytesShuffled || undefined);
    }
    return row;
  });
}

function ratioRow({ title, value, atMost, atLeast, isReached, note }: Ratio): Record<string, string> {
  const verdict = isReached === undefined ? undefined : isReached ? 'reached' : 'MISSED';
  return {
    Ratio: title,
    Measured: times(value),
    Target: atMost ? `at most ${atMost}x` : atLeast ? `at least ${atLeast}x` : '',
    Verdict: [verdict, note].filter(Boolean).join(', '),
  };
}

/** Queries with the same fault share a line. */
export function remarksOn({ label, queries }: ContenderResult): string[] {
  const names = new Map<string, string[]>();
  for (const [name, { failure, isReordered }] of Object.entries(queries)) {
    const remark = failure ? `FAILED. ${failure}` : isReordered && "DuckDB's rows in another order, as ties may be";
    if (remark) names.set(remark, [...(names.get(remark) ?? []), name]);
  }
  return [...names].map(([remark, list]) => `- ${label}, ${list.join(' ')}: ${remark}`);
}

const headingOf = ({ title, isTrial }: SuiteResult): string => (isTrial ? `${title} (a trial)` : title);

export function suiteReport(result: SuiteResult): string {
  const { command, commit, finishedAt, seconds, hardware, load, contenders, ratios } = result;
  const rows = queryRows(result);
  const parts = [
    `## ${headingOf(result)}`,
    `\`${command}\` at ${commit}, ${finishedAt}, took ${seconds} s.\n${hardware}. Load before it: ${load.toFixed(1)}.`,
    // Where each engine has one query, the engines' table says it all.
    contenders.some(({ queries }) => Object.keys(queries).length > 1) ? table(rows) : '',
    table(contenders.map((contender) => engineRow(contender, result))),
    table(ratios.map(ratioRow)),
    contenders.flatMap(remarksOn).join('\n'),
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

export function targetsTable(results: readonly SuiteResult[]): string {
  return table(
    results.flatMap((result) => result.ratios.map((ratio) => ({ Work: headingOf(result), ...ratioRow(ratio) }))),
  );
}
