import { getOrCreate, invalid, SpringbokError } from '../../base/index.ts';
import { type Source, sourceFactory } from '../../connectors/index.ts';
import type { SourceUrls } from '../request.ts';
import { CATALOG_NAME } from './definitions.ts';

export function checkSource(name: string, url: string): void {
  if (!/^[\p{L}_][\p{L}\d_-]*$/u.test(name) || ['dfs', CATALOG_NAME].includes(name.toLowerCase())) {
    invalid('A source needs a name of letters, digits and underscores, other than dfs and springbok');
  }
  sourceFactory(name, url);
}

/** The source's name as it was declared. Letter case does not matter. */
export function findSourceName(urls: SourceUrls, name: string): string | undefined {
  return Object.keys(urls).find((declared) => declared.toLowerCase() === name.toLowerCase());
}

/** Keeps each source's connections open from one query to the next. */
export class SourcePool {
  readonly #sources = new Map<string, Promise<Source>>();

  open(name: string, url: string): Promise<Source> {
    return getOrCreate(this.#sources, JSON.stringify([name, url]), () => sourceFactory(name, url)());
  }

  async named(urls: SourceUrls, name: string): Promise<Source> {
    const declared = findSourceName(urls, name);
    if (declared) return this.open(declared, urls[declared] ?? '');
    const known = Object.keys(urls).join(', ');
    const hint = known ? `The sources are ${known}` : "Add one with --source NAME=URL or ATTACH 'url' AS name";
    throw new SpringbokError('NOT_FOUND', `There is no source named '${name}'. ${hint}`);
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#sources.values()].map(async (source) => (await source).close()));
    this.#sources.clear();
  }
}
