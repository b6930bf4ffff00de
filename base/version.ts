import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A path within this package, whether the code runs from its source or from one of the bundles in `dist`. */
export function packagePath(path: string): string {
  return join(dirname(createRequire(import.meta.url).resolve('springbok/package.json')), path);
}

export function springbokVersion(): string {
  return (JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as { version: string }).version;
}
