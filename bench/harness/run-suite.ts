import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { version } from '@duckdb/node-api';
import { run } from '../../test/services/support/tools.ts';
import type { Entry } from './entrant.ts';
import { measure } from './measure.ts';
import { ratiosOf } from './ratios.ts';
import type { SuiteResult } from './results.ts';
import { Scope } from './scope.ts';
import type { Suite } from './suite.ts';

export interface Selection {
  readonly engines?: readonly string[];
  readonly queries?: readonly string[];
  readonly runs?: number;
  readonly warmups?: number;
  readonly timeout: number;
}

function hardware(): string {
  const processor = `${availableParallelism()} ${process.arch} cores (${cpus()[0]?.model.trim()})`;
  return `${processor}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}, DuckDB ${version()}`;
}

function pick<T extends { name: string }>(all: readonly T[], names: readonly string[], kind: string): T[] {
  const known = all.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`It has no ${kind} "${unknown}", only ${known.join(', ')}`);
  return all.filter(({ name }) => names.includes(name));
}

export function runSuite(name: string, suite: Suite, scale: number, selection: Selection): Promise<SuiteResult> {
  const [start, [load]] = [Date.now(), loadavg()];
  return Scope.run(async (scope) => {
    const commit = await run(['git', 'describe', '--always', '--dirty'], { cwd: import.meta.dirname }).catch(() => '?');
    const plan = await suite.plan(scale, scope);
    const { engines, runs = plan.runs } = selection;
    const queries = selection.queries ? pick(plan.queries, selection.queries, 'query') : plan.queries;
    const chosen = engines
      ? pick(plan.contenders, engines, 'engine')
      : plan.contenders.filter((one) => !one.isOptional);
    const entries = chosen.flatMap((contender): Entry[] => {
      const own = queries.filter((query) => query.name === (contender.only ?? query.name));
      const warmups = selection.warmups ?? contender.warmups ?? plan.warmups;
      const passes = contender.runsOnce ? { warmups: 0, runs: 0 } : { warmups, runs };
      return own.length > 0 ? [{ contender, queries: own, ...passes }] : [];
    });
    console.error(`${plan.title}: ${entries.map(({ contender }) => contender.name).join(', ')}`);
    const contenders = await measure({ ...plan, queries }, entries, selection.timeout);
    return {
      suite: name,
      scale,
      title: plan.title,
      isTrial: !suite.scales.includes(scale) || queries.length < plan.queries.length,
      restarts: plan.restarts ?? false,
      command: ['npm run bench', ...(process.argv.length > 2 ? ['--'] : []), ...process.argv.slice(2)].join(' '),
      finishedAt: new Date().toISOString().replace(/\.\d+/, ''),
      seconds: Math.round((Date.now() - start) / 1000),
      commit: commit.trim(),
      hardware: hardware(),
      load,
      contenders,
      ratios: ratiosOf(plan.targets, contenders),
    };
  });
}
