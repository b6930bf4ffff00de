import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { maxOf } from '../../../../../base/collections.ts';
import { isOf, isZonedTimestamp } from '../../../../../base/data-type.ts';
import { isNumeric } from '../../../../results/csv.ts';
import type { Column, TextRow } from '../../../api.ts';
import { shortened } from '../format.ts';
import { useSize } from '../hooks.ts';
import type { Result } from '../run-script.ts';
import { Inspector } from '../widgets.tsx';
import { placeOf } from './chart-data.ts';

/** As in the style sheet. */
const ROW_HEIGHT = 28;
const SPARE_ROWS = 12;
const MEASURED_ROWS = 1000;
const MAX_CELL_LENGTH = 60;

/** The text of these types sorts as their values do, in the years that have four digits. */
const sortsAsText = ({ type }: Column): boolean =>
  type === 'TIME' || isOf(type, 'varchar', 'boolean', 'uuid', 'date', 'timestamp');

interface Sort {
  readonly index: number;
  readonly sign: 1 | -1;
}

const compareText = (a: string, b: string): number => Number(a > b) - Number(a < b);

/** Long numbers that round to one double differ in their digits. */
function compareNumbers(a: string, b: string): number {
  const numberOf = (text: string): number => Number(text.replace('inf', 'Infinity').replace(/-?nan/, 'Infinity'));
  const [x, y] = [numberOf(a), numberOf(b)];
  return x === y ? Math.sign(x) * (a.length - b.length || compareText(a, b)) : x - y;
}

function comparerFor(column: Column): (a: string, b: string) => number {
  if (isNumeric(column)) return compareNumbers;
  if (!isZonedTimestamp(column.type)) return compareText;
  // When the clocks go back, a later instant has an earlier time of day.
  return (a, b) => placeOf(a, column) - placeOf(b, column) || compareText(a, b);
}

function sorted({ columns, rows }: Result, sort: Sort | undefined): readonly TextRow[] {
  if (!sort) return rows;
  const compare = comparerFor(columns[sort.index] as Column);
  return rows.toSorted((first, second) => {
    const [a, b] = [first[sort.index] ?? null, second[sort.index] ?? null];
    return a === null || b === null ? Number(a === null) - Number(b === null) : sort.sign * compare(a, b);
  });
}

/** In characters. A number is never cut, and East Asian letters are twice as wide. */
function widthOf(column: Column, index: number, rows: readonly TextRow[]): number {
  const lengthOf = (text: string): number => text.slice(0, MAX_CELL_LENGTH).replace(/[\u1100-\ud7ff]/g, '..').length;
  const measured = isNumeric(column) ? rows : rows.slice(0, MEASURED_ROWS);
  const least = Math.max(4, lengthOf(column.name) + 2, Math.min(column.type.length, 14));
  const longest = maxOf(measured, (row) => lengthOf(row[index] ?? ''), least);
  return Math.min(MAX_CELL_LENGTH, longest);
}

/** Control characters show as their pictures, so that none is hidden. */
function visible(text: string): string {
  return shortened(text, 4 * MAX_CELL_LENGTH).replace(/[^ -\u{10ffff}]/gu, (found) =>
    found === '\n' ? '↵' : String.fromCharCode(0x2400 + found.charCodeAt(0)),
  );
}

/** Draws only the rows that are in view. */
export function Grid({ result }: { readonly result: Result }): VNode {
  const { columns, isCut } = result;
  const [viewport, { height }] = useSize();
  const [scrollTop, setScrollTop] = useState(0);
  const [sort, setSort] = useState<Sort>();
  const [picked, setPicked] = useState<{ readonly row: TextRow; readonly index: number }>();
  const rows = useMemo(() => sorted(result, sort), [result, sort]);
  const widths = useMemo(() => columns.map((column, index) => widthOf(column, index, result.rows)), [result]);
  const aligns = columns.map((column) => (isNumeric(column) ? 'number' : ''));
  const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const shown = rows.slice(first, first + Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS);
  const sortBy = (index: number): void =>
    setSort(sort?.index !== index ? { index, sign: 1 } : sort.sign === 1 ? { index, sign: -1 } : undefined);
  const pickedValue = picked?.row[picked.index] ?? 'NULL';
  return (
    <>
      <div class="grid scrolls" ref={viewport} onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}>
        <table aria-rowcount={rows.length + 1}>
          <thead>
            <tr>
              <td style={{ width: `${String(rows.length).length}ch` }} />
              {columns.map((column, index) => (
                <th
                  key={index}
                  class={aligns[index]}
                  style={{ width: `${widths[index]}ch` }}
                  title={`${column.name} ${column.type}`}
                >
                  {/* Sorting only the first rows would show a wrong top. */}
                  <button
                    type="button"
                    disabled={isCut || !(aligns[index] || sortsAsText(column))}
                    onClick={() => sortBy(index)}
                  >
                    {column.name}
                    {sort?.index === index && (sort.sign === 1 ? ' ↑' : ' ↓')}
                    <small>{column.type.toLowerCase()}</small>
                  </button>
                </th>
              ))}
              <td class="rest" />
            </tr>
          </thead>
          <tbody
            style={{
              '--above': `${first * ROW_HEIGHT}px`,
              '--below': `${Math.max(0, rows.length - first - shown.length) * ROW_HEIGHT}px`,
            }}
          >
            {shown.map((row, offset) => (
              <tr key={first + offset}>
                <th scope="row">{first + offset + 1}</th>
                {row.map((value, index) => (
                  <td
                    key={index}
                    class={`${aligns[index]} ${value === null ? 'null' : ''} ${picked?.row === row && picked.index === index ? 'picked' : ''}`}
                    onPointerUp={() => setPicked({ row, index })}
                  >
                    {value === null ? 'NULL' : visible(value)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
        {rows.length === 0 && <p class="note">No rows</p>}
      </div>
      {picked && (
        <Inspector title={columns[picked.index]?.name} text={pickedValue} close={() => setPicked(undefined)} />
      )}
    </>
  );
}
