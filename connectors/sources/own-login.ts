import { SpringbokError } from '../../base/index.ts';

/** With this option set to `false`, a database gets nothing of the process's identity, but only what its URL says. */
export const ENVIRONMENT_OPTION = 'use_environment';

/** Starts the location of a database file that a server's client has attached, and may read only as it may any file. */
export const CLIENT_FILE_PREFIX = 'client-file:';

export const usesEnvironment = (options: URLSearchParams): boolean =>
  !options.getAll(ENVIRONMENT_OPTION).includes('false');

/** The result is another URL, so a client also shares no pooled connection with the operator's source. */
export function withoutEnvironment(url: string): string {
  return url.replace(/\?|(?=#)|$/, (mark) => `?${ENVIRONMENT_OPTION}=false${mark && '&'}`);
}

export function borrowedLogin(means: string): SpringbokError {
  const advice = 'A client logs in with a user and a password of its own in the URL';
  return new SpringbokError('ACCESS_DENIED', `${means} would log in as the server's process. ${advice}`);
}
