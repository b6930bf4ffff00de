import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { counted, countText } from '../../../../../base/amounts.ts';
import { duration, shortened } from '../format.ts';
import { LiveProfile } from '../profile/live-profile.tsx';
import type { Run } from '../run-script.ts';
import { Empty, Problem, ProgressBar, Tabs } from '../widgets.tsx';
import { Chart } from './chart.tsx';
import { Downloads } from './downloads.tsx';
import { Grid } from './grid.tsx';

const TABS = ['Table', 'Chart', 'Plan', 'Timeline'] as const;
const CLOCK_INTERVAL_MS = 100;
const EXAMPLE = `SELECT CAST(day AS DATE) AS day, round(15 + 10 * sin(dayofyear(day) / 58), 1) AS degrees
FROM range(DATE '2026-01-01', DATE '2027-01-01', INTERVAL 1 DAY) AS days(day);`;

function Clock({ since }: { readonly since: number }): VNode {
  const [now, setNow] = useState(since);
  useEffect(() => {
    const timer = setInterval(() => setNow(performance.now()), CLOCK_INTERVAL_MS);
    return () => clearInterval(timer);
  }, []);
  return <span class="clock">{(Math.max(0, now - since) / 1000).toFixed(1)} s</span>;
}

function outcomeOf({ result, error }: Run): string {
  if (error) return error.code === 'CANCELLED' ? 'Cancelled' : 'Failed';
  if (!result) return 'Done';
  return result.isCut ? `Only the first ${countText(result.rows.length)} rows` : counted(result.rows.length, 'row');
}

function Status({ run }: { readonly run: Run }): VNode {
  const { position, isLast, elapsedMs, progress, startedAt } = run;
  return (
    <span class={run.result?.isCut ? 'status cut' : 'status'} role="status">
      {(position > 1 || !isLast) && `Statement ${position}: `}
      {elapsedMs === undefined ? (
        <>
          <ProgressBar progress={progress} />
          <Clock since={startedAt} />
        </>
      ) : (
        `${outcomeOf(run)} · ${duration(elapsedMs)}`
      )}
    </span>
  );
}

function Rows({ run, asChart }: { readonly run: Run; readonly asChart: boolean }): VNode {
  const { result, error, elapsedMs, isLast, sql } = run;
  if (error) {
    return (
      <div class="scrolls">
        <Problem error={error} />
        {!isLast && <p class="note">The script stopped at “{shortened(sql, 120)}”, and the rest of it did not run.</p>}
      </div>
    );
  }
  if (!result)
    return <Empty>{elapsedMs === undefined ? 'Running…' : 'The statement is done, and has no rows to show.'}</Empty>;
  if (result.isPlan) return <pre class="scrolls plan-text">{result.rows.map(([line]) => line).join('\n')}</pre>;
  return asChart ? <Chart result={result} /> : <Grid result={result} />;
}

export function ResultPane({ run, tryOut }: { readonly run: Run | undefined; tryOut(sql: string): void }): VNode {
  const [chosen, setTab] = useState<(typeof TABS)[number]>('Table');
  useEffect(() => {
    if (run?.error) setTab('Table');
  }, [run?.error]);
  if (!run) {
    return (
      <Empty>
        <h2>Query a file, a table or a database</h2>
        <p>
          Pick one on the left, or type its name. <kbd>Ctrl+Space</kbd> suggests tables, columns and paths, and{' '}
          <kbd>Tab</kbd> takes one.
        </p>
        <button type="button" onClick={() => tryOut(EXAMPLE)}>
          Run an example
        </button>
      </Empty>
    );
  }
  const showsRows = chosen === 'Table' || chosen === 'Chart';
  return (
    <section class="results" aria-label="Result">
      <div class="toolbar">
        <Tabs names={TABS} chosen={chosen} choose={setTab} />
        <Status run={run} />
        {!showsRows && (
          <a class="link" href={`#/queries/${run.id}`}>
            Full page
          </a>
        )}
        {run.result && <Downloads key={run.id} run={run} result={run.result} />}
      </div>
      {run.notes.map((note) => (
        <p key={note} class="banner">
          {note}
        </p>
      ))}
      {showsRows && <Rows key={run.id} run={run} asChart={chosen === 'Chart'} />}
      {!showsRows && run.id && <LiveProfile key={`${run.id} ${run.elapsedMs}`} id={run.id} view={chosen} />}
    </section>
  );
}
