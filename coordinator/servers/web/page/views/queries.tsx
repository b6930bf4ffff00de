import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { countText, sizeText } from '../../../../../base/amounts.ts';
import type { QuerySummary } from '../../../api.ts';
import { cancelQuery } from '../client.ts';
import { duration } from '../format.ts';
import { usePolled } from '../hooks.ts';
import { isLive } from '../profile/live-profile.tsx';
import { Problem, ProgressBar, StateBadge } from '../widgets.tsx';

export function startOf({ started }: QuerySummary): string {
  const date = new Date(started);
  return date.toDateString() === new Date().toDateString() ? date.toLocaleTimeString() : date.toLocaleString();
}

export function CancelButton({ id }: { readonly id: string }): VNode {
  const [isSent, setSent] = useState(false);
  const cancel = (): void => {
    setSent(true);
    cancelQuery(id).catch(() => setSent(false));
  };
  return (
    <button type="button" class="danger" disabled={isSent} onClick={cancel}>
      Cancel
    </button>
  );
}

interface QueryTableProps {
  readonly title: 'Running' | 'Past';
  readonly queries: readonly QuerySummary[];
  readonly showsUsers: boolean;
}

function QueryTable({ title, queries, showsUsers }: QueryTableProps): VNode {
  const isPast = title === 'Past';
  return (
    <section aria-label={title}>
      <h2>
        {title} <span class="muted">{countText(queries.length)}</span>
      </h2>
      {queries.length === 0 ? (
        <p class="card note">{isPast ? 'None has ended yet.' : 'Nothing is running.'}</p>
      ) : (
        <table class="list card queries">
          <thead>
            <tr>
              <th>State</th>
              <th class="wide">Statement</th>
              {showsUsers && <th>User</th>}
              <th>Started</th>
              <th class="number">Time</th>
              <th class={isPast ? 'number' : ''}>{isPast ? 'Rows' : 'Progress'}</th>
              <th class="number">{isPast && 'Read'}</th>
            </tr>
          </thead>
          <tbody>
            {queries.map((query) => (
              <tr key={query.id}>
                <td>
                  <StateBadge state={query.state} />
                </td>
                <td class="wide">
                  <a href={`#/queries/${query.id}`}>{query.sql}</a>
                </td>
                {showsUsers && <td>{query.user ?? 'operator'}</td>}
                <td>{startOf(query)}</td>
                <td class="number">{duration(query.elapsedMs)}</td>
                <td class={isPast ? 'number' : ''}>
                  {isPast ? countText(query.rows) : <ProgressBar progress={query.progress} />}
                </td>
                <td class="number">{isPast ? sizeText(query.progress.bytesRead) : <CancelButton id={query.id} />}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}

export function Queries(): VNode {
  const { value, failure } = usePolled<QuerySummary[]>('queries');
  const [filter, setFilter] = useState('');
  const matches = ({ sql, user, state }: QuerySummary): boolean =>
    `${state} ${user ?? ''} ${sql}`.toLowerCase().includes(filter.toLowerCase());
  const queries = value?.filter(matches) ?? [];
  const showsUsers = new Set(value?.map(({ user }) => user)).size > 1;
  return (
    <main class="page scrolls">
      <input
        type="search"
        class="corner"
        placeholder="Filter"
        aria-label="Filter queries"
        onInput={(event) => setFilter(event.currentTarget.value)}
      />
      {failure && <Problem error={failure} />}
      {value && <QueryTable title="Running" queries={queries.filter(isLive)} showsUsers={showsUsers} />}
      {value && <QueryTable title="Past" queries={queries.filter((query) => !isLive(query))} showsUsers={showsUsers} />}
    </main>
  );
}
