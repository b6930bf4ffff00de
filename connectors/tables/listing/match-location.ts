import { unescape as decodePercents } from 'node:querystring';
import { hasCode, invalid, mapBounded, quoteText, SpringbokError } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { CommittedView } from '../../storage/commit/view.ts';
import { absoluteLocation, displayLocation, isLocal, storageFor } from '../../storage/index.ts';
import { isWebAddress, lastPart, parentLocation } from '../../storage/locations.ts';
import type { Entry } from '../../storage/storage.ts';
import { listSql } from '../partition-values.ts';
import { archivePaths, isArchive } from './archives.ts';
import { expandBraces, hasWildcards } from './glob.ts';
import { isLeftover } from './leftovers.ts';
import { type Found, Walker } from './walker.ts';

export interface Matches {
  readonly walker: Walker;
  /** The folder or file that the location names, or else the folder in which its wildcards begin. */
  readonly base: Entry;
  readonly found: readonly Found[];
  readonly isPattern: boolean;
}

export async function matchLocation(typed: string, context: PlanContext, view?: CommittedView): Promise<Matches> {
  if (typed.trim() === '' || typed.includes('\0')) invalid('A path cannot be empty or hold a NUL character');
  const location = absoluteLocation(typed, context.workingDirectory);
  const stored = await storageFor(location);
  const storage = view?.over(stored) ?? stored;
  const walker = new Walker(storage, context);
  const archived = await matchInArchive(typed, location, walker, (archive) => storage.stat(archive, context));
  if (archived) return archived;
  const [, root = '', path = ''] = /^((?:[^/]*\/\/[^/]*)?)(.*)$/s.exec(location) ?? [];
  const segments = path.split('/').filter((segment) => segment !== '');
  const upTo = (count: number): string => `${root}/${segments.slice(0, count).join('/')}`;

  // A real name wins over its reading as a pattern.
  let patternStart = isWebAddress(location) ? -1 : segments.findIndex(hasWildcards);
  while (patternStart >= 0 && (await statUnlessTooLong(upTo(patternStart + 1)))) {
    const after = patternStart;
    patternStart = segments.findIndex((segment, index) => index > after && hasWildcards(segment));
  }
  const isPattern = patternStart >= 0;
  const base = await storage.stat(isPattern ? upTo(patternStart) : location, context);
  const start = base && { entry: base, names: [] };
  if (start && !isPattern) return { walker, base, found: [start], isPattern };
  if (start) {
    const found = await matchPattern(walker, start, segments.slice(patternStart).join('/'));
    if (found.length > 0) return { walker, base, found, isPattern };
  }
  const shown = displayLocation(typed);
  const where = isLocal(location) && location !== typed ? ` (looked for ${location})` : '';
  if (isPattern) throw new SpringbokError('NOT_FOUND', `No files match '${shown}'`);
  const near = await nearName(location, context);
  const advice = near === undefined ? '' : `. Did you mean '${shown.replace(/[^/]+\/*$/, () => near)}'?`;
  throw new SpringbokError('NOT_FOUND', `There is no file or folder '${shown}'${where}${advice}`);

  /** A long list in braces is no name, and asking for it would be an error. */
  async function statUnlessTooLong(candidate: string): Promise<Entry | undefined> {
    const name = candidate.slice(candidate.lastIndexOf('/') + 1);
    return Buffer.byteLength(name) > 255 ? undefined : storage.stat(candidate, context);
  }
}

async function matchPattern(walker: Walker, start: Found, pattern: string): Promise<Found[]> {
  return (await mapBounded(expandBraces(pattern), 8, (one) => walker.match(start, segmentsOf(one)))).flat();
}

/** Undefined unless the location leads through an archive that it names in full. */
async function matchInArchive(
  typed: string,
  location: string,
  walker: Walker,
  stat: (location: string) => Promise<Entry | undefined>,
): Promise<Matches | undefined> {
  for (const { archive, within } of archivePaths(location)) {
    // A folder may have such a name too, and a client may be allowed only what is below it.
    const entry = await stat(archive).catch((error: unknown) =>
      hasCode(error, 'UNAVAILABLE') ? Promise.reject(error) : undefined,
    );
    if (!entry || !isArchive(entry)) continue;
    let { entry: base } = await walker.open({ entry, names: [] });
    const rest = (isWebAddress(location) ? decodePercents(within) : within).split('/').filter((name) => name !== '');
    for (; rest.length > 0 && base.kind === 'directory'; rest.shift()) {
      const namesake = (await walker.list(base.location)).find(({ name }) => name === rest[0]);
      if (!namesake) break;
      base = namesake;
    }
    const start = { entry: base, names: [] };
    const found = rest.length === 0 ? [start] : await matchPattern(walker, start, rest.join('/'));
    if (found.length > 0) return { walker, base, found, isPattern: rest.length > 0 };
    const advice = "SHOW FILES IN 'archive.zip/**' lists what it holds";
    throw new SpringbokError('NOT_FOUND', `Nothing in the archive matches '${displayLocation(typed)}'. ${advice}`);
  }
  return undefined;
}

/** `**.csv` is a common spelling of `**` and then `*.csv`. */
function segmentsOf(pattern: string): string[] {
  const segments = pattern.split('/').filter((segment) => segment !== '');
  // Access is granted by where a location starts, so its pattern must stay below that.
  if (segments.includes('..')) invalid("A pattern cannot climb with '..'");
  return segments.flatMap((segment) => (/^\*\*./.test(segment) ? ['**', segment.slice(1)] : [segment]));
}

/** A large folder is not worth waiting for. */
const TIMEOUT_MS = 2000;
const MAX_NAME_LENGTH = 255;

/** The name beside a missing one that a few slips of the finger would explain. */
async function nearName(location: string, context: PlanContext): Promise<string | undefined> {
  const typed = lastPart(location);
  if (isWebAddress(location) || typed.length > MAX_NAME_LENGTH) return undefined;
  const slips = Math.max(1, Math.min(3, Math.floor(typed.replace(/\.\w+$/, '').length / 4)));
  const signal = AbortSignal.any([context.signal, AbortSignal.timeout(TIMEOUT_MS)]);
  // A server's client may not be allowed to look there.
  const entries = await (await storageFor(location))
    .list(parentLocation(location), { ...context, signal })
    .catch(() => []);
  const visible = entries.filter(({ name, kind }) => !isLeftover(name, kind)).map(({ name }) => name);
  const names = visible.filter((name) => name !== typed && Math.abs(name.length - typed.length) <= slips);
  if (names.length === 0) return undefined;
  const sql = `SELECT name, damerau_levenshtein(lower(name), lower(${quoteText(typed)})) AS distance
    FROM unnest(${listSql(names, 'VARCHAR')}) AS names(name) WHERE distance <= ${slips} ORDER BY distance, name LIMIT 1`;
  return (await context.kernel.rows<{ name: string }>(sql, context.statement))[0]?.name;
}
