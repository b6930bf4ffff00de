export const foldName = (name: string): string => name.normalize().toLowerCase();

/** Names that differ whatever their letter case: a repeat gets `_1`, and a blank one is named by its position. */
export function uniqueNames(wanted: readonly string[]): string[] {
  const bases = wanted.map((name, index) => name.replaceAll('\0', '') || `column${index}`);
  const reserved = new Set(bases.map(foldName));
  const repeats = new Map<string, number>();
  return bases.map((base) => {
    let repeat = repeats.get(foldName(base));
    let name = base;
    while (repeat !== undefined && reserved.has(foldName(name))) name = `${base}_${++repeat}`;
    repeats.set(foldName(base), repeat ?? 0);
    reserved.add(foldName(name));
    return name;
  });
}
