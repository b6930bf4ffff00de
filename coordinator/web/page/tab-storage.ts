type Key = 'ticket' | 'session' | 'draft';

/** A browser may write a tab's storage to disk. */
const HOLDS_PASSWORD = /:\/\/[^\s/]*:[^\s]*@|password=/i;

/** What outlives a reload of this tab. No other tab or site can read it. */
export function remember(key: Key, value: unknown): void {
  const text = JSON.stringify(value);
  sessionStorage.removeItem(key);
  if (!HOLDS_PASSWORD.test(text) && text.length < 1e6) sessionStorage.setItem(key, text);
}

export function recall<T>(key: Key): T | undefined {
  return JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? undefined;
}
