import { type Group, groupBy } from '../../../base/index.ts';

export const foldText = (name: string): string => name.normalize().toLowerCase();

export const byFoldedName = <Named extends { readonly name: string }>(
  all: readonly Named[],
): Map<string, Group<Named>> => groupBy(all, ({ name }) => foldText(name));

/** Names that differ whatever their letter case: a repeat gets `_1`, and a blank one is named by its position. */
export function uniqueNames(wanted: readonly string[]): string[] {
  const bases = wanted.map((name, index) => name.replaceAll('\0', '') || `column${index}`);
  const reserved = new Set(bases.map(foldText));
  const repeats = new Map<string, number>();
  return bases.map((base) => {
    let repeat = repeats.get(foldText(base));
    let name = base;
    while (repeat !== undefined && reserved.has(foldText(name))) name = `${base}_${++repeat}`;
    repeats.set(foldText(base), repeat ?? 0);
    reserved.add(foldText(name));
    return name;
  });
}

/** A slice would keep all of its window's text alive. */
export const copyOf = (text: string): string => Buffer.from(text).toString();
