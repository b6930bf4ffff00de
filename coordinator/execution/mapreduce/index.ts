import type { BoundQuery } from '../../sql/bound-query.ts';
import type { Execution } from '../execution.ts';
import type { QueryScope } from '../query-scope.ts';

export async function hasYarn(): Promise<boolean> {
  const { isYarnConfigured } = await import('./hadoop/settings.ts');
  return isYarnConfigured();
}

export async function startMapReduce(scope: QueryScope, query: BoundQuery, onlyExplains: boolean): Promise<Execution> {
  const { readHadoopSettings } = await import('./hadoop/settings.ts');
  const { MapReduceExecution } = await import('./execution.ts');
  return new MapReduceExecution(scope, query, await readHadoopSettings(), onlyExplains);
}
