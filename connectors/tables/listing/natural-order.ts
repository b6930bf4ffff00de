/** Sorts paths folder by folder, with numbers by value (`part-2` before `part-10`), the same in every locale. */
export function sortNaturally<T>(items: readonly T[], pathOf: (item: T) => string): T[] {
  const compare = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
  return items
    .map((item) => {
      const path = pathOf(item);
      const key = path.replaceAll('/', '\0').replace(/\d+/g, (digits) => digits.padStart(24, '0'));
      return { item, path, key };
    })
    .sort((a, b) => compare(a.key, b.key) || compare(a.path, b.path))
    .map(({ item }) => item);
}
