const caches = new Set<{ forget(isStale: (key: string) => boolean): void }>();

/** Empties this process's caches of all that they know of the files at or below some locations, or of everything. */
export function forgetCached(locations?: readonly string[]): void {
  for (const cache of caches) cache.forget((key) => locations?.some((location) => key.includes(location)) ?? true);
}

/** A map that forgets its least recently used values once their weights pass a limit. It lives as long as the process. */
export class MemoryCache<Value> {
  readonly #entries = new Map<string, { readonly value: Value; readonly weight: number }>();
  readonly #limit: number;
  #weight = 0;

  constructor(limit: number) {
    this.#limit = limit;
    caches.add(this);
  }

  forget(isStale: (key: string) => boolean): void {
    for (const key of this.#entries.keys()) if (isStale(key)) this.#delete(key);
  }

  get(key: string): Value | undefined {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    return entry.value;
  }

  set(key: string, value: Value, weight = 1): void {
    this.#delete(key);
    this.#entries.set(key, { value, weight });
    this.#weight += weight;
    for (const oldest of this.#weight > this.#limit ? this.#entries.keys() : []) {
      this.#delete(oldest);
      if (this.#weight <= this.#limit) break;
    }
  }

  #delete(key: string): void {
    this.#weight -= this.#entries.get(key)?.weight ?? 0;
    this.#entries.delete(key);
  }
}
