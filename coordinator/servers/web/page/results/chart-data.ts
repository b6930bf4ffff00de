import { countText } from '../../../../../base/amounts.ts';
import { isDateOrTimestamp } from '../../../../../base/data-type.ts';
import { isNumeric } from '../../../../results/csv.ts';
import type { Column } from '../../../api.ts';
import { TINTS } from '../format.ts';
import type { Result } from '../run-script.ts';

/** Columns go by their positions. */
export interface ChartChoice {
  readonly kind: 'Bar' | 'Line';
  readonly x: number;
  readonly ys: readonly number[];
  /** The column whose values name the series. -1 for none. */
  readonly split: number;
}

export interface ChartPoint {
  readonly label: string;
  /** Along the axis: a number, a time, or else its position. */
  readonly at: number;
  /** By series. */
  readonly values: Array<number | undefined>;
}

export interface ChartData {
  readonly series: readonly string[];
  readonly points: readonly ChartPoint[];
  /** What the chart leaves out or changes. */
  readonly notes: readonly string[];
}

const MAX_BAR_GROUPS = 120;

const isTime = ({ type }: Column): boolean => isDateOrTimestamp(type);

export function numericColumns(columns: readonly Column[]): number[] {
  return columns.flatMap((column, index) => (isNumeric(column) ? [index] : []));
}

/** The first column across, and the last number up. A second column of a few names splits the rows into series. */
export function suggestChart({ columns, rows }: Result): ChartChoice {
  const distinct = (index: number): number => new Set(rows.map((row) => row[index])).size;
  const numeric = numericColumns(columns);
  const isX = columns[0] && (isTime(columns[0]) || !isNumeric(columns[0]) || numeric.length > 1);
  const firstText = columns.findIndex((column) => !isNumeric(column));
  const x = isX ? 0 : Math.max(0, firstText);
  const splits = (column: Column, index: number): boolean =>
    index !== x && !isNumeric(column) && distinct(index) <= TINTS;
  const across = columns[x] as Column;
  return {
    kind: isTime(across) || (isNumeric(across) && distinct(x) > 24) ? 'Line' : 'Bar',
    x,
    ys: numeric.filter((index) => index !== x || numeric.length === 1).slice(-1),
    split: distinct(x) < rows.length ? columns.findIndex(splits) : -1,
  };
}

export function placeOf(text: string | null, column: Column): number {
  if (text === null) return Number.NaN;
  if (!isTime(column)) return Number(text);
  const iso = text.replace(' ', 'T');
  return Date.parse(/T.*[+-]\d\d$/.test(iso) ? `${iso}:00` : /T[^+-]*$/.test(iso) ? `${iso}Z` : iso);
}

export function chartData({ columns, rows, isCut }: Result, { kind, x, ys, split }: ChartChoice): ChartData {
  const across = columns[x] as Column;
  const isScaled = kind === 'Line' && (isTime(across) || isNumeric(across));
  const series = new Map<string, number>();
  const points = new Map<string | null, ChartPoint>();
  const notes = new Set(isCut ? [`Only the first ${countText(rows.length)} rows are drawn.`] : []);
  for (const row of rows) {
    const key = row[x] ?? null;
    const point = points.get(key) ?? {
      label: key ?? 'NULL',
      at: isScaled ? placeOf(key, across) : points.size,
      values: [],
    };
    if (Number.isFinite(point.at)) points.set(key, point);
    else notes.add(`Rows with no finite ${across.name} are left out.`);
    for (const y of ys) {
      const names = [
        split >= 0 ? (row[split] ?? 'NULL') : [],
        split < 0 || ys.length > 1 ? (columns[y]?.name ?? '') : [],
      ];
      const name = names.flat().join(' · ');
      const index = series.get(name) ?? series.size;
      const value = Number(row[y] ?? Number.NaN);
      if (index >= TINTS) notes.add(`Only the first ${TINTS} series are drawn.`);
      else series.set(name, index);
      if (index >= TINTS || !Number.isFinite(value)) continue;
      if (point.values[index] !== undefined) notes.add(`Rows with the same ${across.name} are added up.`);
      point.values[index] = (point.values[index] ?? 0) + value;
    }
  }
  const all = [...points.values()].sort((a, b) => a.at - b.at);
  const shown = kind === 'Bar' ? all.slice(0, MAX_BAR_GROUPS) : all;
  if (shown.length < all.length)
    notes.add(`Only the first ${shown.length} of ${countText(all.length)} bars are drawn.`);
  return { series: [...series.keys()], points: shown, notes: [...notes] };
}
