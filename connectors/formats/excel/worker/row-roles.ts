import { type Area, parseRange } from '../options.ts';
import { attributesOf, elementsOf } from './marks.ts';

/** What a pivot table's definition says of its rows. */
export interface PivotRows {
  /** Without the header. */
  readonly area: Area;
  /** For each row, whether it is a total or the heading of a group. */
  readonly sumsOthers: readonly boolean[];
}

/** An item repeats `r` labels of the one before it and adds one for each `x`. See ECMA-376, 18.10.1.44. */
export function pivotRows(definition: string): PivotRows[] {
  const [{ ref, firstDataRow } = {}] = elementsOf(definition, 'location');
  const [, list = ''] = definition.split(/<\/?(?:\w+:)?rowItems\b[^<>]*>/);
  const items = list
    .split(/<(?:\w+:)?i(?=[\s/>])/)
    .slice(1)
    .map((item) => {
      const { t: type = 'data', r = 0 } = attributesOf(item.slice(0, item.indexOf('>')));
      return { type, repeated: Number(r), labels: Number(r) + item.split(/<(?:\w+:)?x[\s/>]/).length - 1 };
    });
  if (!ref) return [];
  const whole = parseRange(ref);
  const area = { ...whole, top: whole.top + Number(firstDataRow) };
  // Some programs leave the items for Excel to work out when it opens the file.
  if (area.bottom - area.top + 1 !== items.length) return [];
  const sumsOthers = items.map(({ type, labels }, at) => {
    const next = items[at + 1];
    return type !== 'data' || (next?.type === 'data' && next.repeated >= labels);
  });
  return [{ area, sumsOthers }];
}

/** The indent of each style of cells. */
export function indentsOf(styles: string): number[] {
  const [, list = ''] = styles.split(/<\/?(?:\w+:)?cellXfs\b[^<>]*>/);
  const formats = list.split(/<(?:\w+:)?xf[\s/>]/).slice(1);
  return formats.map((format) => Number(elementsOf(format, 'alignment')[0]?.indent ?? 0));
}

/** By row number: the row's outline level, or else the indent of its first cell that has content. */
export function levelsOf(slices: Iterable<string>, indents: readonly number[]): Map<number, number> {
  const levels = new Map<number, number>();
  let line = 0;
  for (const xml of slices) {
    for (const row of xml.split(/<(?:\w+:)?row(?=[\s/>])/).slice(1)) {
      const { r = line + 1, outlineLevel } = attributesOf(row.slice(0, row.indexOf('>')));
      const [cell = ''] = /<(?:\w+:)?c(?:\s[^<>]*)?(?<!\/)>/.exec(row) ?? [];
      const level = Number(outlineLevel ?? 0) || indents[Number(attributesOf(cell).s ?? 0)];
      line = Number(r);
      if (level) levels.set(line, level);
    }
  }
  return levels;
}
