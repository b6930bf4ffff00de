import { readFileSync } from 'node:fs';

export function springbokVersion(): string {
  // The compiled code is one folder deeper than its source.
  const manifest = new URL(import.meta.url.endsWith('.ts') ? '../package.json' : '../../package.json', import.meta.url);
  return (JSON.parse(readFileSync(manifest, 'utf8')) as { version: string }).version;
}
