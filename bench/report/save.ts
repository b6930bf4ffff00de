import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SuiteResult } from '../harness/results.ts';
import { chartOf } from './chart.ts';
import { suiteReport, targetsTable } from './tables.ts';

/** The suites that set whole engines side by side. */
const CHARTED = ['tpch', 'tpcds', 'star'];

const inHundredths = (_: string, value: unknown): unknown =>
  typeof value === 'number' && value > 10 ? Math.round(value * 100) / 100 : value;

/** Replaces what the folder holds for this suite at this scale, and keeps the rest. */
export function save(folder: string, result: SuiteResult, suiteOrder: readonly string[]): void {
  const write = (name: string, content: string): void => {
    writeFileSync(join(folder, `${name}.new`), content);
    renameSync(join(folder, `${name}.new`), join(folder, name));
  };
  const file = join(folder, 'results.json');
  const earlier: SuiteResult[] = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : [];
  const results = [...earlier.filter(({ suite, scale }) => suite !== result.suite || scale !== result.scale), result];
  results.sort((a, b) => suiteOrder.indexOf(a.suite) - suiteOrder.indexOf(b.suite) || a.scale - b.scale);
  mkdirSync(folder, { recursive: true });
  write('results.json', `${JSON.stringify(results, inHundredths, 2)}\n`);
  write('results.md', [`# Benchmark results\n\n${targetsTable(results)}\n`, ...results.map(suiteReport)].join('\n'));
  write('chart.svg', chartOf(results.filter(({ suite }) => CHARTED.includes(suite))));
}
