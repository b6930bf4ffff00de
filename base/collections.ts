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
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) getOrCreate(groups, keyOf(item), () => []).push(item);
  return groups;
}

export const unique = <Item>(items: Iterable<Item>): Item[] => [...new Set(items)];

/** The words of a text, for a long list of keywords or names. */
export const wordSet = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));
