import type { SpringbokError } from '../../../kernel/errors.ts';
import { cannotRead } from '../failures.ts';
import { isLocal } from '../locations.ts';
import { allowsPath } from './local-paths.ts';
import { allowsUrl } from './urls.ts';

/** What a server's client may read, as plain JSON. A query without it has the access of the process. */
export interface Access {
  /** Absolute paths and URLs, each with all that is below it. */
  readonly allow: readonly string[];
  /** Absolute paths that stay closed even below an allowed one: the server's secrets, caches and spilled rows. */
  readonly deny: readonly string[];
  /** Who has logged in. HDFS is read under this name. */
  readonly user?: string | undefined;
}

export async function mayRead(location: string, access: Access | undefined): Promise<boolean> {
  return !access || (isLocal(location) ? allowsPath(location, access) : allowsUrl(location, access.allow));
}

/** It is the same whether or not anything is there. */
export function notAllowed(location: string, subject = 'it is'): SpringbokError {
  const advice = 'Its operator can allow a place with springbok coordinator --allow PATH_OR_URL';
  return cannotRead('ACCESS_DENIED', location, `${subject} outside what this server allows. ${advice}`);
}

export async function checkAllowed(location: string, access: Access | undefined): Promise<void> {
  if (!(await mayRead(location, access))) throw notAllowed(location);
}
