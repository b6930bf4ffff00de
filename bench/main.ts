import { join, relative } from 'node:path';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { wholeNumber } from '../shell/flag-values.ts';
import type { SuiteResult } from './harness/results.ts';
import { runSuite, type Selection } from './harness/run-suite.ts';
import { Scope } from './harness/scope.ts';
import { save } from './report/save.ts';
import { remarksOn, suiteReport, targetsTable } from './report/tables.ts';
import { SUITES } from './suites/index.ts';

const list = (text: string): string[] => text.split(',');

function positive(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('It must be a number above 0.');
}

const allNames = Object.keys(SUITES);
const program = new Command('npm run bench --')
  .description('Measures Springbok beside other engines. docs/benchmarks.md has the method.')
  .addArgument(new Argument('[suites...]', 'by default, all').choices(allNames))
  .option('--scale <n>', "the size of the data (default: those of each suite's targets)", positive)
  .option('--engines <names>', 'only these, such as duckdb,embedded,daemons', list)
  .option('--queries <names>', 'only these, such as q05,q09', list)
  .option('--runs <n>', 'passes that count', wholeNumber(1, 1e6))
  .option('--warmups <n>', 'passes between the first and those that count', wholeNumber(0, 1e6))
  .option('--timeout <seconds>', 'for one query', wholeNumber(1, 86_400), 300)
  .option('--out <folder>', 'where to save (default: bench/results, or for a part of a suite bench/results/trials)')
  .parse();
const options = program.opts<Selection & { scale?: number; out?: string }>();
if (process.platform !== 'linux') program.error('The benchmark needs Linux, whose /proc gives CPU time and memory.');

let isStopping = false;
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.on(signal, () => {
    if (!isStopping) void Scope.closeAll().then(() => process.exit(130));
    isStopping = true;
  });
}

const results: SuiteResult[] = [];
const failures: string[] = [];
const folders = new Set<string>();
for (const name of program.args.length > 0 ? program.args : allNames) {
  for (const scale of options.scale ? [options.scale] : SUITES[name].scales) {
    if (isStopping) break;
    try {
      const result = await runSuite(name, SUITES[name], scale, options);
      if (isStopping) break;
      console.log(`\n${suiteReport(result)}`);
      // A run for tuning must not replace a whole suite's figures.
      const folder =
        options.out ?? join(import.meta.dirname, 'results', result.isTrial || options.engines ? 'trials' : '');
      save(folder, result, allNames);
      folders.add(relative('.', folder));
      results.push(result);
      const remarks = result.contenders.flatMap(remarksOn).filter((line) => line.includes('FAILED'));
      failures.push(...remarks.map((line) => `- ${result.title}: ${line.slice(2)}`));
    } catch (error) {
      failures.push(`- ${name} at scale ${scale} did not run. ${error instanceof Error ? error.message : error}`);
      console.error(failures.at(-1));
    }
  }
}
if (results.length > 1 && results.some(({ ratios }) => ratios.length > 0))
  console.log(`## Targets\n\n${targetsTable(results)}\n`);
if (failures.length > 0) console.log(`## Failures\n\n${failures.join('\n')}\n`);
for (const folder of folders) console.log(`Saved results.md, results.json and chart.svg in ${folder}`);
process.exitCode = failures.length > 0 ? 1 : 0;
