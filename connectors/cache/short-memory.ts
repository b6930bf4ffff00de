/** A bounded map whose entries expire. It uses no timers. */
export class ShortMemory<Value> {
  readonly #entries = new Map<string, { value: Value; expires: number }>();
  readonly #lifetimeMs: number;
  readonly #capacity: number;

  constructor(lifetimeMs: number, capacity: number) {
    this.#lifetimeMs = lifetimeMs;
    this.#capacity = capacity;
  }

  get(key: string): Value | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.expires > performance.now() ? entry.value : undefined;
  }

  set(key: string, value: Value): Value {
    const now = performance.now();
    this.#entries.delete(key);
    for (const [oldest, { expires }] of this.#entries) {
      if (expires > now && this.#entries.size < this.#capacity) break;
      this.#entries.delete(oldest);
    }
    this.#entries.set(key, { value, expires: now + this.#lifetimeMs });
    return value;
  }

  async getOrLoad(key: string, load: () => Promise<Value>): Promise<Value> {
    return this.get(key) ?? this.set(key, await load());
  }

  delete(key: string): void {
    this.#entries.delete(key);
  }

  clear(): void {
    this.#entries.clear();
  }
}
