export function sumBy<Item>(items: readonly Item[], amountOf: (item: Item) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0);
}

export const sum = (amounts: readonly number[]): number => sumBy(amounts, (amount) => amount);

/** The greatest amount, or `least`. Unlike `Math.max`, this takes any number of items. */
export function maxOf<Item>(items: readonly Item[], amountOf: (item: Item) => number, least = 0): number {
  return items.reduce((most, item) => Math.max(most, amountOf(item)), least);
}

/** A map's value for a key. A missing value is made and stored. */
export function getOrCreate<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  create: () => NoInfer<Value>,
): Value {
  const known = map.get(key);
  if (known !== undefined) return known;
  const value = create();
  map.set(key, value);
  return value;
}

export type Group<Item> = [Item, ...Item[]];

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Group<Item>> {
  const groups = new Map<Key, Group<Item>>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** Each run of neighbours that have the same key. */
export function groupAdjacent<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Group<Item>[] {
  const groups: Group<Item>[] = [];
  let lastKey: string | undefined;
  for (const item of items) {
    const key = keyOf(item);
    if (key === lastKey) groups.at(-1)?.push(item);
    else groups.push([item]);
    lastKey = key;
  }
  return groups;
}

export const unique = <Item>(items: Iterable<Item>): Item[] => [...new Set(items)];

/** The words of a text, for a long list of keywords or names. */
export const wordSet = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));
