import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { tint } from '../format.ts';
import type { Result } from '../run-script.ts';
import { Empty, Tabs } from '../widgets.tsx';
import { type ChartChoice, chartData, numericColumns, suggestChart } from './chart-data.ts';
import { Plot } from './plot.tsx';

const KINDS = ['Bar', 'Line'] as const;

/** A query that runs again keeps its chart. */
const choicesByShape = new Map<string, ChartChoice>();

export function Chart({ result }: { readonly result: Result }): VNode {
  const { columns, rows } = result;
  const shape = JSON.stringify(columns);
  const [choice, setChoice] = useState(() => choicesByShape.get(shape) ?? suggestChart(result));
  const data = useMemo(() => chartData(result, choice), [result, choice]);
  const numeric = numericColumns(columns);
  if (numeric.length === 0 || rows.length === 0) return <Empty>A chart needs rows, and a column of numbers.</Empty>;

  const change = (changes: Partial<ChartChoice>): void => {
    const next = { ...choice, ...changes };
    choicesByShape.set(shape, next);
    setChoice(next);
  };
  const toggle = (y: number): void =>
    change({ ys: numeric.filter((index) => choice.ys.includes(index) !== (index === y)) });
  const options = columns.map(({ name }, index) => (
    <option key={index} value={index}>
      {name}
    </option>
  ));
  return (
    <div class="chart">
      <div class="controls">
        <Tabs names={KINDS} chosen={choice.kind} choose={(kind) => change({ kind })} />
        <label>
          Across
          <select value={choice.x} onChange={(event) => change({ x: Number(event.currentTarget.value) })}>
            {options}
          </select>
        </label>
        <label>
          Split by
          <select value={choice.split} onChange={(event) => change({ split: Number(event.currentTarget.value) })}>
            <option value={-1}>nothing</option>
            {options}
          </select>
        </label>
        {numeric.map((index) => (
          <label key={index} class="value">
            <input type="checkbox" checked={choice.ys.includes(index)} onChange={() => toggle(index)} />
            {columns[index]?.name}
          </label>
        ))}
      </div>
      <Plot data={data} hasBars={choice.kind === 'Bar'} />
      <div class="legend">
        {data.series.map((name, index) => (
          <span key={name} class={`key ${tint(index)}`}>
            {name}
          </span>
        ))}
        <span class="caveat">{data.notes.join(' ')}</span>
      </div>
    </div>
  );
}
