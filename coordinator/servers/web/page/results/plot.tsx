import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { maxOf } from '../../../../../base/collections.ts';
import { shortened, shortNumber, ticksOf, tint } from '../format.ts';
import { useSize } from '../hooks.ts';
import type { ChartData, ChartPoint } from './chart-data.ts';

const MARGIN = { top: 12, right: 24, bottom: 28, left: 68 };
const CHARACTER_WIDTH = 7;
const MAX_LABEL_LENGTH = 20;
const MAX_BAR_WIDTH = 72;
const MAX_DOTS = 60;
const VALUE = new Intl.NumberFormat('en', { maximumSignificantDigits: 15 });

/** Short, unless that would print two ticks alike. */
function tickLabels(ticks: readonly number[]): string[] {
  const labels = ticks.map(shortNumber);
  return new Set(labels).size === ticks.length ? labels : ticks.map(String);
}

/** As many as fit side by side. */
function spacedOut(points: readonly ChartPoint[], xOf: (point: ChartPoint) => number, gap: number): ChartPoint[] {
  let free = -Infinity;
  return points.filter((point) => {
    if (xOf(point) < free) return false;
    free = xOf(point) + gap;
    return true;
  });
}

export function Plot({ data: { series, points }, hasBars }: Readonly<{ data: ChartData; hasBars: boolean }>): VNode {
  const [frame, { width, height }] = useSize();
  const [pointerX, setPointerX] = useState<number>();
  const values = points.flatMap((point) => point.values).filter((value) => value !== undefined);
  if (hasBars || values.length === 0) values.push(0);
  const ticks = ticksOf(
    values.reduce((a, b) => Math.min(a, b)),
    values.reduce((a, b) => Math.max(a, b)),
    Math.max(2, height / 60),
  );
  const [low = 0, high = 1] = [ticks[0], ticks.at(-1)];
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const yOf = (value: number): number => bottom - ((value - low) / (high - low)) * (bottom - MARGIN.top);

  const [first = 0, last = 0] = [points[0]?.at, points.at(-1)?.at];
  const slot = (right - MARGIN.left) / Math.max(1, points.length);
  const inset = hasBars || first === last ? slot / 2 : 16;
  const xOf = ({ at }: ChartPoint): number =>
    MARGIN.left + inset + ((at - first) / (last - first || 1)) * (right - MARGIN.left - 2 * inset);
  const longest = maxOf(points, ({ label }) => Math.min(label.length, MAX_LABEL_LENGTH), 1);
  const fitting = Math.floor(slot / CHARACTER_WIDTH) - 1;
  const labelLength = hasBars && fitting >= Math.min(longest, 6) ? fitting : longest;
  const labelled = spacedOut(points, xOf, (labelLength + (hasBars ? 0.9 : 4)) * CHARACTER_WIDTH);
  const barWidth = Math.min(MAX_BAR_WIDTH, (0.8 * slot) / Math.max(1, series.length));
  const distance = (point: ChartPoint): number => Math.abs(xOf(point) - (pointerX ?? 0));
  const hovered =
    pointerX === undefined || points.length === 0
      ? undefined
      : points.reduce((a, b) => (distance(b) < distance(a) ? b : a));

  const clearance = 12 + (hasBars ? (series.length * barWidth) / 2 : 0);

  const marksOf = (index: number): VNode[] => {
    const drawn = points.flatMap((point) => {
      const value = point.values[index];
      return value === undefined ? [] : [{ point, x: xOf(point), y: yOf(value) }];
    });
    if (hasBars) {
      const offset = (index - series.length / 2) * barWidth;
      const size = (y: number): object => ({
        y: Math.min(y, yOf(0)),
        width: Math.max(1, barWidth - 2),
        height: Math.abs(y - yOf(0)),
      });
      return drawn.map(({ x, y }) => <rect key={x} class="bar" x={x + offset + 1} rx={2} {...size(y)} />);
    }
    const dots = drawn.filter(({ point }) => drawn.length <= MAX_DOTS || point === hovered);
    const line = <polyline key="line" class="line" points={drawn.map(({ x, y }) => `${x},${y}`).join(' ')} />;
    return [line, ...dots.map(({ x, y }) => <circle key={x} cx={x} cy={y} r={3} />)];
  };
  return (
    <div class="plot" ref={frame}>
      <svg
        width={width}
        height={height}
        role="img"
        aria-label={`${hasBars ? 'Bar' : 'Line'} chart of ${series.join(', ')}`}
        onPointerMove={(event) => setPointerX(event.clientX - event.currentTarget.getBoundingClientRect().left)}
        onPointerLeave={() => setPointerX(undefined)}
      >
        {tickLabels(ticks).map((label, index) => (
          <g
            key={index}
            class={ticks[index] === 0 ? 'tick zero' : 'tick'}
            transform={`translate(0 ${yOf(ticks[index] ?? 0)})`}
          >
            <line x1={MARGIN.left} x2={right} />
            <text x={MARGIN.left - 8} dy="0.32em" text-anchor="end">
              {label}
            </text>
          </g>
        ))}
        {labelled.map((point) => (
          <text key={point.at} x={xOf(point)} y={bottom + 18} text-anchor="middle">
            {shortened(point.label, labelLength)}
          </text>
        ))}
        {hovered && (
          <line
            class="cursor"
            x1={xOf(hovered)}
            x2={xOf(hovered)}
            y1={MARGIN.top}
            y2={bottom}
            stroke-width={hasBars ? slot : 2}
          />
        )}
        {series.map((name, index) => (
          <g key={name} class={`series ${tint(index)}`}>
            {marksOf(index)}
          </g>
        ))}
      </svg>
      {hovered && (
        <div
          class="tooltip"
          style={
            xOf(hovered) < width / 2
              ? { left: `${xOf(hovered) + clearance}px` }
              : { right: `${width - xOf(hovered) + clearance}px` }
          }
        >
          <strong>{shortened(hovered.label, 80)}</strong>
          {series.map((name, index) => {
            const value = hovered.values[index];
            return (
              <span key={name} class={`key ${tint(index)}`}>
                {shortened(name, 40)} <b>{value === undefined ? '–' : VALUE.format(value)}</b>
              </span>
            );
          })}
        </div>
      )}
    </div>
  );
}
