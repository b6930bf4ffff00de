import { createHash } from 'node:crypto';

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

/** JSON behind its checksum, for files that must be ignored when they are damaged. */
export function seal(value: unknown): string {
  const json = JSON.stringify(value);
  return `${digest(json)}\n${json}`;
}

export function unseal<T>(text: string): T | undefined {
  const cut = text.indexOf('\n');
  const json = text.slice(cut + 1);
  return text.slice(0, cut) === digest(json) ? (JSON.parse(json) as T) : undefined;
}
