import type { VNode } from 'preact';
import type { QueryDetail, QuerySummary } from '../../../api.ts';
import { type Loaded, usePolled } from '../hooks.ts';
import { Empty, Problem } from '../widgets.tsx';
import { PlanGraph } from './plan-graph.tsx';
import { Timeline } from './timeline.tsx';

export type ProfileTab = 'Plan' | 'Timeline';

export const isLive = ({ state }: QuerySummary): boolean => state === 'running' || state === 'queued';

export function useQuery(id: string): Loaded<QueryDetail> {
  return usePolled<QueryDetail>(`queries/${id}`, isLive);
}

export function Profile({ query, view }: { readonly query: QueryDetail; readonly view: ProfileTab }): VNode {
  if (query.graph.length === 0)
    return <Empty>{isLive(query) ? 'It has no plan yet.' : 'This statement ran no plan.'}</Empty>;
  return view === 'Plan' ? <PlanGraph graph={query.graph} /> : <Timeline query={query} />;
}

export function LiveProfile({ id, view }: { readonly id: string; readonly view: ProfileTab }): VNode | null {
  const { value, failure } = useQuery(id);
  if (failure) return <Problem error={failure} />;
  return value ? <Profile query={value} view={view} /> : null;
}
