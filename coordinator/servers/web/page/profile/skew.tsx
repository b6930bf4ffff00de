import type { VNode } from 'preact';
import { countText } from '../../../../../base/amounts.ts';
import { sum, sumBy } from '../../../../../base/collections.ts';
import { busyMs, fragmentName, type TimelineSpan } from '../../../../query-trace.ts';
import { duration, percent, tint } from '../format.ts';

const SKEWED_RATIO = 1.5;
/** Below these amounts, a difference is noise. */
const NOTABLE = { rows: 1000, elapsedMs: 100 };

interface SpreadProps {
  /** One fragment's, in the order of the daemons. */
  readonly byDaemon: ReadonlyArray<readonly [daemon: string, spans: readonly TimelineSpan[]]>;
  readonly measure: 'rows' | 'elapsedMs';
}

/** A column for each daemon, and how far the largest is above their mean. */
function Spread({ byDaemon, measure }: SpreadProps): VNode {
  const amounts = byDaemon.map(([, spans]) => (measure === 'rows' ? sumBy(spans, ({ rows }) => rows) : busyMs(spans)));
  const most = Math.max(0, ...amounts);
  const ratio = (most * amounts.length) / sum(amounts);
  const text = measure === 'rows' ? countText : duration;
  const least = Math.min(most, ...amounts);
  return (
    <td>
      <span class="spread">
        {amounts.map((amount, index) => (
          <span
            key={index}
            style={{ height: percent(amount, most) }}
            title={`${byDaemon[index]?.[0]}: ${text(amount)}`}
          />
        ))}
      </span>
      {least === most ? text(most) : `${text(least)} to ${text(most)}`}
      {ratio >= SKEWED_RATIO && most >= NOTABLE[measure] && (
        <span class="badge skewed" title="The largest, against the mean">
          skew {ratio.toFixed(1)}× on {byDaemon[amounts.indexOf(most)]?.[0]}
        </span>
      )}
    </td>
  );
}

interface SkewTableProps {
  readonly spans: readonly TimelineSpan[];
  readonly daemons: readonly string[];
}

export function SkewTable({ spans, daemons }: SkewTableProps): VNode {
  const ids = [...new Set(spans.map(({ fragment }) => fragment))].sort((a, b) => a - b);
  return (
    <table class="list skew">
      <thead>
        <tr>
          <th>Fragment</th>
          <th>Rows out, by daemon</th>
          <th>Time, by daemon</th>
          <th class="number">Retries</th>
        </tr>
      </thead>
      <tbody>
        {ids.map((id) => {
          const own = spans.filter(({ fragment }) => fragment === id);
          const counting = own.filter(({ outcome }) => outcome !== 'failed' && outcome !== 'lost');
          const byDaemon = daemons
            .map((name) => [name, counting.filter(({ daemon }) => daemon === name)] as const)
            .filter(([, runs]) => runs.length > 0);
          return (
            <tr key={id} class={tint(id - 1)}>
              <td>
                <span class="key">{fragmentName(id)}</span>
              </td>
              <Spread byDaemon={byDaemon} measure="rows" />
              <Spread byDaemon={byDaemon} measure="elapsedMs" />
              <td class="number">{own.filter(({ isRetry }) => isRetry).length || '–'}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
