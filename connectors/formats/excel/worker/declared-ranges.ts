import { posix } from 'node:path';
import { type Area, parseRange } from '../options.ts';
import { attributesOf } from './marks.ts';

/** Where a workbook says that a table is: an Excel table, or the range of a filter. */
export interface DeclaredRange {
  /** Such as `B4:F20`. */
  readonly ref: string;
  readonly area: Area;
  readonly hasHeader: boolean;
  readonly totalRows: number;
}

export const rangeOf = (ref: string): Pick<DeclaredRange, 'ref' | 'area'> => ({ ref, area: parseRange(ref) });

/** For each sheet of an xlsx file, its tables, which SheetJS does not read. */
export function declaredTables(parts: ReadonlyMap<string, Buffer>): DeclaredRange[][] {
  const elements = (part: string, name: string): Array<Record<string, string | undefined>> => {
    const tags = (parts.get(part)?.toString() ?? '').matchAll(new RegExp(`<(?:\\w+:)?${name}(\\s[^<>]*)>`, 'g'));
    return [...tags].map(([, tag = '']) => attributesOf(tag));
  };
  const related = (part: string, matches: (relation: Record<string, string | undefined>) => boolean): string[] => {
    const folder = posix.dirname(part);
    const relations = elements(`${folder}/_rels/${posix.basename(part)}.rels`, 'Relationship').filter(matches);
    return relations.map(({ Target = '' }) => posix.resolve('/', folder, Target).slice(1));
  };
  return elements('xl/workbook.xml', 'sheet').map((sheet) => {
    const id = Object.entries(sheet).find(([name]) => name.endsWith(':id'))?.[1];
    return related('xl/workbook.xml', ({ Id }) => Id === id)
      .flatMap((part) => related(part, ({ Type = '' }) => Type.endsWith('/table')))
      .flatMap((part) => elements(part, 'table'))
      .map(({ ref = '', headerRowCount, totalsRowCount }) => ({
        ...rangeOf(ref),
        hasHeader: headerRowCount !== '0',
        totalRows: Number(totalsRowCount ?? 0),
      }));
  });
}
