import { hideSecrets } from '../../../access/secrets.ts';

type Key = 'ticket' | 'user' | 'session' | 'draft';

/** Keeps a value over a reload of this tab. No other tab or site can read the value. */
export function remember(key: Key, value: unknown): void {
  const text = JSON.stringify(value);
  sessionStorage.removeItem(key);
  // A browser may write a tab's storage to disk.
  if (text.length < 1e6 && (key !== 'draft' || hideSecrets(String(value)) === value)) sessionStorage.setItem(key, text);
}

export function recall<T>(key: Key): T | undefined {
  return JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? undefined;
}

/** Forgets whatever another user has left in the tab. The operator is null. */
export function claimTab(user: string | null): void {
  if (sessionStorage.getItem('user') !== JSON.stringify(user)) sessionStorage.clear();
  remember('user', user);
}
