import { LRUCache } from 'lru-cache';

const fileCaches = new Set<Pick<LRUCache<string, object>, 'keys' | 'delete'>>();

/** Empties this process's caches of all that they know of the files at or below some locations, or of everything. */
export function forgetCached(locations?: readonly string[]): void {
  for (const cache of fileCaches) {
    for (const key of [...cache.keys()]) {
      if (locations?.some((location) => key.includes(location)) ?? true) cache.delete(key);
    }
  }
}

/** A cache for the life of the process, which `forgetCached` empties. An entry's size is 1 unless `set` gives one. */
export function sizedCache<Value extends NonNullable<unknown>>(maxSize: number): LRUCache<string, Value> {
  const cache = new LRUCache<string, Value>({ maxSize, sizeCalculation: () => 1 });
  fileCaches.add(cache);
  return cache;
}

/** Entries expire without timers. */
export class TtlCache<Value extends NonNullable<unknown>> extends LRUCache<string, Value> {
  constructor(ttl: number, maxEntries: number) {
    super({ ttl, ttlResolution: 0, maxSize: maxEntries, sizeCalculation: () => 1 });
  }

  /** Callers do not share a load, as each load follows its own caller's signal. */
  async getOrLoad(key: string, load: () => Promise<Value>): Promise<Value> {
    const known = this.get(key);
    if (known !== undefined) return known;
    const value = await load();
    this.set(key, value);
    return value;
  }
}
