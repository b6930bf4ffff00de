import type { PlanContext } from '../../connectors/context.ts';
import { cannotWrite } from '../../connectors/storage/failures.ts';
import { absoluteLocation, isLocal } from '../../connectors/storage/index.ts';
import { splitLocation } from '../../connectors/storage/locations.ts';
import { SpringbokError } from '../../kernel/index.ts';

/** A place to write, in its one spelling: absolute, and with a slash at its end only if it is the top of a storage. */
export function folderAt(typed: string, { workingDirectory }: PlanContext): string {
  if (typed.trim() === '' || typed.includes('\0'))
    throw new SpringbokError('INVALID_QUERY', 'A path cannot be empty or hold a NUL character');
  const location = absoluteLocation(typed, workingDirectory);
  if (isLocal(location)) return location;
  const { scheme, authority, path } = splitLocation(location);
  const names = path.split('/').filter((name) => name !== '');
  if (names.some((name) => name === '.' || name === '..'))
    throw cannotWrite('INVALID_QUERY', location, "a URL cannot have '.' or '..' in its path");
  return `${scheme}://${authority}/${names.join('/')}`;
}
