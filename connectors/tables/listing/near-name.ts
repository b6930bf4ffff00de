import { quoteText } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { storageFor } from '../../storage/index.ts';
import { isWebAddress, lastPart, parentLocation } from '../../storage/locations.ts';
import { listSql } from '../partition-values.ts';
import { isLeftover } from './leftovers.ts';

/** A large folder is not worth waiting for. */
const PATIENCE_MS = 2000;
const MAX_NAME_LENGTH = 255;

/** The name beside a missing one that a few slips of the finger would explain. */
export async function nearName(location: string, context: PlanContext): Promise<string | undefined> {
  const typed = lastPart(location);
  if (isWebAddress(location) || typed.length > MAX_NAME_LENGTH) return undefined;
  const slips = Math.max(1, Math.min(3, Math.floor(typed.replace(/\.\w+$/, '').length / 4)));
  const signal = AbortSignal.any([context.signal, AbortSignal.timeout(PATIENCE_MS)]);
  // A server's client may not be allowed to look there.
  const entries = await (await storageFor(location))
    .list(parentLocation(location), { ...context, signal })
    .catch(() => []);
  const names = entries
    .filter(
      ({ name, kind }) => name !== typed && !isLeftover(name, kind) && Math.abs(name.length - typed.length) <= slips,
    )
    .map(({ name }) => name);
  if (names.length === 0) return undefined;
  const sql = `SELECT name, damerau_levenshtein(lower(name), lower(${quoteText(typed)})) AS distance
    FROM unnest(${listSql(names, 'VARCHAR')}) AS names(name) WHERE distance <= ${slips} ORDER BY distance, name LIMIT 1`;
  return (await context.kernel.rows<{ name: string }>(sql, context.statement))[0]?.name;
}
