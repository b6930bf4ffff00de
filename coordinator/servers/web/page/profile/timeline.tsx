import type { VNode } from 'preact';
import { counted } from '../../../../../base/amounts.ts';
import { fragmentName, type TimelineSpan } from '../../../../query-trace.ts';
import type { QueryDetail } from '../../../api.ts';
import { duration, percent, ticksOf, tint } from '../format.ts';
import { SkewTable } from './skew.tsx';

const TRACK_HEIGHT = 24;

/** Each span takes the first track that is free at its start. */
function tracksOf(spans: readonly TimelineSpan[]): number[] {
  const ends: number[] = [];
  return spans.map(({ startMs, elapsedMs }) => {
    const free = ends.findIndex((end) => end <= startMs);
    const track = free < 0 ? ends.length : free;
    ends[track] = startMs + elapsedMs;
    return track;
  });
}

function labelOf({ fragment, outcome, isRetry }: TimelineSpan): string {
  return [fragmentName(fragment), isRetry ? 'retry' : [], outcome === 'done' ? [] : outcome].flat().join(' ');
}

interface LaneProps {
  readonly name: string;
  readonly spans: readonly TimelineSpan[];
  readonly totalMs: number;
}

function Lane({ name, spans, totalMs }: LaneProps): VNode {
  const tracks = tracksOf(spans);
  return (
    <section class="lane" aria-label={name}>
      <h3 title={name}>{name}</h3>
      <div style={{ height: `${(Math.max(...tracks) + 1) * TRACK_HEIGHT}px` }}>
        {spans.map((span, index) => (
          <span
            key={index}
            class={`span ${tint(span.fragment - 1)} ${span.outcome} ${span.isRetry ? 'retry' : ''}`}
            style={{
              left: percent(span.startMs, totalMs),
              width: percent(span.elapsedMs, totalMs),
              top: `${(tracks[index] ?? 0) * TRACK_HEIGHT}px`,
            }}
            title={`${labelOf(span)}: ${counted(span.rows, 'row')} in ${duration(span.elapsedMs)}, from ${duration(span.startMs)}`}
          >
            <span>{labelOf(span)}</span>
          </span>
        ))}
      </div>
    </section>
  );
}

/** A lane for each daemon, with a bar for each run of a task. */
export function Timeline({ query: { timeline, elapsedMs, costs } }: { readonly query: QueryDetail }): VNode {
  const daemons = [...new Set(timeline.map(({ daemon }) => daemon))].sort((a, b) =>
    a.localeCompare(b, 'en', { numeric: true }),
  );
  const totalMs = Math.max(elapsedMs, ...timeline.map((span) => span.startMs + span.elapsedMs));
  const firstMs = timeline[0]?.startMs ?? totalMs;
  const lead = costs && costs.queuedMs >= 10 ? 'planning and queue' : 'planning';
  const ticks = ticksOf(0, totalMs, 8).filter((tick) => tick < 0.97 * totalMs);
  return (
    <div class="timeline scrolls">
      <div class="lanes">
        <div class="axis">
          {ticks.map((tick) => (
            <span key={tick} style={{ left: percent(tick, totalMs) }}>
              {duration(tick)}
            </span>
          ))}
        </div>
        <section class="lane" aria-label="Before the first task">
          <h3 class="muted">before the tasks</h3>
          <div style={{ height: `${TRACK_HEIGHT}px` }}>
            <span
              class="span planning"
              style={{ width: percent(firstMs, totalMs) }}
              title={`${lead}: ${duration(firstMs)}`}
            >
              <span>{lead}</span>
            </span>
          </div>
        </section>
        {daemons.map((name) => (
          <Lane key={name} name={name} spans={timeline.filter(({ daemon }) => daemon === name)} totalMs={totalMs} />
        ))}
      </div>
      <SkewTable spans={timeline} daemons={daemons} />
    </div>
  );
}
