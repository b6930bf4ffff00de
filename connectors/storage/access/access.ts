import { userInfo } from 'node:os';
import type { SpringbokError } from '../../../base/errors.ts';
import { cannotRead, cannotWrite } from '../failures.ts';
import { isLocal } from '../locations.ts';
import { emptyScanMetrics } from '../scan-metrics.ts';
import { type Access, type ClientAccess, type StorageContext, UNRESTRICTED } from '../storage.ts';
import { allowsPath } from './local-paths.ts';
import { allowsUrl } from './urls.ts';

const NOWHERE: readonly string[] = [];

export const isRestricted = (access: Access): access is ClientAccess => access !== UNRESTRICTED;

/** The name of the client that has logged in, if one has. */
export const loginOf = (access: Access): string | undefined => (isRestricted(access) ? access.user : undefined);

/** The user that Hadoop's services are told. */
export const hadoopUser = (access: Access = UNRESTRICTED): string =>
  loginOf(access) || process.env.HADOOP_USER_NAME || userInfo().username;

/** The context for work on a storage that belongs to no scan. */
export function storageContext(signal: AbortSignal, access: Access): StorageContext {
  return { signal, access, metrics: emptyScanMetrics() };
}

/** The same context, which may also read these places. */
export function alsoAllowing<Context extends StorageContext>(context: Context, ...locations: string[]): Context {
  const { access } = context;
  return isRestricted(access) ? { ...context, access: { ...access, allow: [...access.allow, ...locations] } } : context;
}

async function allows(location: string, allow: readonly string[], { own, deny }: ClientAccess): Promise<boolean> {
  if (!isLocal(location)) return allowsUrl(location, allow);
  return (await allowsPath(location, allow, deny)) || (own !== undefined && allowsPath(location, own, NOWHERE));
}

export async function mayRead(location: string, access: Access): Promise<boolean> {
  return !isRestricted(access) || allows(location, access.allow, access);
}

export async function mayWrite(location: string, access: Access): Promise<boolean> {
  return !isRestricted(access) || allows(location, access.allowWrite ?? NOWHERE, access);
}

/** The error is the same whether or not anything is at the location. */
export function notAllowed(location: string, subject = 'it is'): SpringbokError {
  const advice = 'Its operator can allow a place with springbok coordinator --allow PATH_OR_URL';
  return cannotRead('ACCESS_DENIED', location, `${subject} outside what this server allows. ${advice}`);
}

export async function checkAllowed(location: string, access: Access): Promise<void> {
  if (!(await mayRead(location, access))) throw notAllowed(location);
}

export async function checkMayWrite(location: string, access: Access): Promise<void> {
  if (await mayWrite(location, access)) return;
  const advice = 'Its operator can allow a place with springbok coordinator --allow_write PATH_OR_URL';
  throw cannotWrite('ACCESS_DENIED', location, `it is outside what this server lets its clients write. ${advice}`);
}
