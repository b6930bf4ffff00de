import type { VNode } from 'preact';
import { useId, useMemo, useState } from 'preact/hooks';
import { counted, sizeText } from '../../../../../base/amounts.ts';
import { fragmentName, type PlanGraph as Graph, type GraphOperator } from '../../../../query-trace.ts';
import { duration, percent, shortPath, tint } from '../format.ts';
import { useSize } from '../hooks.ts';
import { Inspector } from '../widgets.tsx';
import { type Card, layOut, NODE } from './plan-layout.ts';

const MARGIN = 20;
const LEAST_FITTED_ZOOM = 0.6;
const ZOOM_STEP = 1.25;

/** The capitals at the start of a title say what the operator is. */
function wordsOf(operator: GraphOperator): [kind: string, subject: string, figures: string] {
  const { title, details, scanned, received } = operator;
  const [, kind = title, rest = ''] =
    /^((?:SCAN|FILTER|PROJECT|SORT|GENERATE|LATERAL|EXCHANGE|READ|DISTINCT ON)) (.*)$/s.exec(title) ?? [];
  const subject = kind === 'SCAN' ? shortPath(rest) : rest || (details[0] ?? '');
  const amount = scanned ?? received;
  if (!amount) return [kind, subject, rest ? '' : (details[1] ?? '')];
  const { rows, bytes, rowsHot } = amount;
  const figures = [
    counted(rows, 'row'),
    bytes > 0 && sizeText(bytes),
    rowsHot && `${Math.floor((100 * rowsHot) / rows)}% hot`,
  ];
  return [kind, subject, figures.filter(Boolean).join(' · ')];
}

interface CardProps {
  readonly card: Card;
  readonly slowestMs: number;
  readonly picked: string | undefined;
  pick(key: string): void;
}

function FragmentCard({ card, slowestMs, picked, pick }: CardProps): VNode {
  const { id, tasks, rows, bytesSent, elapsedMs } = card.fragment;
  const box = { left: `${card.x}px`, top: `${card.y}px`, width: `${card.width}px`, height: `${card.height}px` };
  return (
    <section class={`fragment ${tint(id - 1)}`} style={box} aria-label={`Fragment ${fragmentName(id)}`}>
      {card.nodes.map(({ operator, x, y }, index) => {
        const [kind, subject, figures] = wordsOf(operator);
        const place = { left: `${x}px`, top: `${y}px`, width: `${NODE.width}px`, height: `${NODE.height}px` };
        const key = `${id}/${index}`;
        return (
          <button
            key={key}
            type="button"
            class="operator"
            style={place}
            aria-pressed={key === picked}
            onClick={() => pick(key)}
          >
            <strong>{kind}</strong>
            <span>{subject}</span>
            <span class={operator.scanned || operator.received ? 'figures' : ''}>{figures}</span>
          </button>
        );
      })}
      <footer>
        <strong title={counted(tasks, 'task')}>
          {fragmentName(id)}
          {tasks > 1 && ` ×${tasks}`}
        </strong>
        <span class="meter" title="Its time on its slowest daemon, against that of the slowest fragment">
          <span style={{ width: percent(elapsedMs, slowestMs) }} />
        </span>
        <b>{duration(elapsedMs)}</b>
        <span class="output">
          {counted(rows, 'row')} · {sizeText(bytesSent)} sent
        </span>
      </footer>
    </section>
  );
}

/** A card for each fragment, with its operators inside and what it gave at its foot. */
export function PlanGraph({ graph }: { readonly graph: Graph }): VNode {
  const { width, height, cards, edges } = useMemo(() => layOut(graph), [graph]);
  const arrow = useId();
  const [frame, room] = useSize();
  const [chosenZoom, setZoom] = useState<number>();
  const [picked, setPicked] = useState<string>();
  const fitted = Math.min(1, (room.width - 2 * MARGIN) / width, (room.height - 2 * MARGIN) / height);
  const zoom = chosenZoom ?? Math.max(LEAST_FITTED_ZOOM, fitted);
  const slowestMs = Math.max(...graph.map(({ elapsedMs }) => elapsedMs));
  const [pickedId, pickedIndex = 0] = picked?.split('/').map(Number) ?? [];
  const operator = graph.find(({ id }) => id === pickedId)?.operators[pickedIndex];
  return (
    <>
      <div class="plan" ref={frame}>
        <div class="scrolls">
          <div class="canvas" style={{ width: `${width * zoom}px`, height: `${height * zoom}px` }}>
            <div style={{ transform: `scale(${zoom})` }}>
              <svg width={width} height={height} aria-hidden="true">
                <marker
                  id={arrow}
                  viewBox="0 0 8 8"
                  refX="8"
                  refY="4"
                  markerWidth="7"
                  markerHeight="7"
                  markerUnits="userSpaceOnUse"
                  orient="auto"
                >
                  <path d="M0 0l8 4-8 4z" />
                </marker>
                {edges.map(({ path, from }) => (
                  <path
                    key={path}
                    d={path}
                    class={from ? `edge between ${tint(from - 1)}` : 'edge'}
                    marker-end={`url(#${arrow})`}
                  />
                ))}
              </svg>
              {cards.map((card) => (
                <FragmentCard
                  key={card.fragment.id}
                  {...{ card, slowestMs, picked }}
                  pick={(key) => setPicked(key === picked ? undefined : key)}
                />
              ))}
            </div>
          </div>
        </div>
        <div class="zoom">
          <button type="button" aria-label="Zoom out" onClick={() => setZoom(zoom / ZOOM_STEP)}>
            −
          </button>
          <button type="button" onClick={() => setZoom(fitted)}>
            Fit
          </button>
          <button type="button" aria-label="Zoom in" onClick={() => setZoom(zoom * ZOOM_STEP)}>
            +
          </button>
        </div>
      </div>
      {operator && (
        <Inspector text={[operator.title, ...operator.details].join('\n')} close={() => setPicked(undefined)} />
      )}
    </>
  );
}
