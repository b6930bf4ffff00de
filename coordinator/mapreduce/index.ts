import { SpringbokError } from '../../kernel/index.ts';
import type { BoundQuery } from '../planner/plan-query.ts';
import type { Execution } from '../scheduler/execution.ts';
import type { QueryScope } from '../scheduler/query-scope.ts';

/** Whether YARN is configured and the query reads HDFS. */
export async function canFallBackToMapReduce(_query: BoundQuery): Promise<boolean> {
  return false;
}

export async function startMapReduce(
  _scope: QueryScope,
  _query: BoundQuery,
  _onlyExplains: boolean,
): Promise<Execution> {
  throw new SpringbokError('UNSUPPORTED', 'The MapReduce engine is not available');
}
