import type { ComponentChild, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { countText, sizeText } from '../../../../../base/amounts.ts';
import { highlightsOf } from '../../../../client/editing/highlight.ts';
import { tokenize } from '../../../../sql/lexer.ts';
import type { QueryDetail } from '../../../api.ts';
import { duration } from '../format.ts';
import { isLive, Profile, type ProfileTab, useQuery } from '../profile/live-profile.tsx';
import { Problem, ProgressBar, StateBadge, Tabs } from '../widgets.tsx';
import { CancelButton, startOf } from './queries.tsx';
import { editorEvents } from './workbench.tsx';

const TABS = ['Plan', 'Timeline'] as const;

function Sql({ sql }: { readonly sql: string }): VNode {
  const parts: ComponentChild[] = [];
  let done = 0;
  for (const { start, end, kind } of highlightsOf(sql, tokenize(sql))) {
    parts.push(sql.slice(done, start), <span class={`sql-${kind}`}>{sql.slice(start, end)}</span>);
    done = end;
  }
  return <pre class="sql">{[...parts, sql.slice(done)]}</pre>;
}

function factsOf(query: QueryDetail): Array<[name: string, value: string]> {
  const { user, elapsedMs, rows, progress, costs } = query;
  const facts = {
    User: user,
    Started: startOf(query),
    Time: duration(elapsedMs),
    Queued: costs && costs.queuedMs >= 10 && duration(costs.queuedMs),
    Rows: countText(rows),
    'Rows scanned': countText(progress.rowsScanned),
    'Hot rows': costs?.rowsHot && countText(costs.rowsHot),
    Read: sizeText(progress.bytesRead),
    Shuffled: costs && sizeText(costs.bytesShuffled),
    Retries: costs?.retries && countText(costs.retries),
    Engine: costs?.engine === 'mapreduce' && 'MapReduce',
  };
  return Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : []));
}

export function QueryPage({ id }: { readonly id: string }): VNode {
  const { value: query, failure } = useQuery(id);
  const [view, setView] = useState<ProfileTab>('Plan');
  if (!query) return <main class="page">{failure && <Problem error={failure} />}</main>;
  const edit = (): void => {
    location.hash = '#/';
    editorEvents.dispatchEvent(new CustomEvent('open', { detail: query.sql }));
  };
  return (
    <main class="query results">
      <div class="facts">
        <StateBadge state={query.state} />
        <dl>
          {factsOf(query).map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        {isLive(query) && <CancelButton id={id} />}
        {!query.isSqlCut && (
          <button type="button" onClick={edit}>
            Open in the editor
          </button>
        )}
      </div>
      <Sql sql={query.isSqlCut ? `${query.sql} …` : query.sql} />
      {query.error && <Problem error={query.error} />}
      {query.notes.slice(-5).map((note, index) => (
        <p key={index} class="banner">
          {note}
        </p>
      ))}
      <div class="toolbar">
        <Tabs names={TABS} chosen={view} choose={setView} />
        <span class="status">{isLive(query) ? <ProgressBar progress={query.progress} /> : id}</span>
      </div>
      <Profile query={query} view={view} />
    </main>
  );
}
