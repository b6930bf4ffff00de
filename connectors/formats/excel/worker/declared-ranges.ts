import { posix } from 'node:path';
import { type Area, parseRange } from '../options.ts';
import { elementsOf } from './marks.ts';
import { indentsOf, levelsOf, type PivotRows, pivotRows } from './row-roles.ts';
import { slicesOf } from './xlsx-repairs.ts';

/** Where a workbook says that a table is: an Excel table, or the range of a filter. */
export interface DeclaredRange {
  /** Such as `B4:F20`. */
  readonly ref: string;
  readonly area: Area;
  readonly hasHeader: boolean;
  readonly totalRows: number;
}

export const rangeOf = (ref: string): Pick<DeclaredRange, 'ref' | 'area'> => ({ ref, area: parseRange(ref) });

/** What an xlsx file says of a sheet's rows, which SheetJS does not read. */
export interface Declarations {
  readonly tables: readonly DeclaredRange[];
  readonly pivots: readonly PivotRows[];
  /** As `levelsOf`. It reads the whole sheet. */
  levels(): ReadonlyMap<number, number>;
}

/** For each sheet. */
export function declarationsOf(parts: ReadonlyMap<string, Buffer>): Declarations[] {
  const textOf = (part: string): string => parts.get(part)?.toString() ?? '';
  const elements = (part: string, name: string): ReturnType<typeof elementsOf> => elementsOf(textOf(part), name);
  const indents = indentsOf(textOf('xl/styles.xml'));
  const related = (part: string, matches: (relation: Record<string, string | undefined>) => boolean): string[] => {
    const folder = posix.dirname(part);
    const relations = elements(`${folder}/_rels/${posix.basename(part)}.rels`, 'Relationship').filter(matches);
    return relations.map(({ Target = '' }) => posix.resolve('/', folder, Target).slice(1));
  };
  return elements('xl/workbook.xml', 'sheet').map((sheet) => {
    const id = Object.entries(sheet).find(([name]) => name.endsWith(':id'))?.[1];
    const [own = ''] = related('xl/workbook.xml', ({ Id }) => Id === id);
    const partsOf = (type: string): string[] => related(own, ({ Type = '' }) => Type.endsWith(`/${type}`));
    const tables = partsOf('table')
      .flatMap((part) => elements(part, 'table'))
      .map(({ ref = '', headerRowCount, totalsRowCount }) => ({
        ...rangeOf(ref),
        hasHeader: headerRowCount !== '0',
        totalRows: Number(totalsRowCount ?? 0),
      }));
    const cells = parts.get(own);
    const levels: Declarations['levels'] = () =>
      levelsOf(cells && (indents.some(Boolean) || cells.includes(' outlineLevel=')) ? slicesOf(cells) : [], indents);
    return { tables, pivots: partsOf('pivotTable').map(textOf).flatMap(pivotRows), levels };
  });
}
