import { posix } from 'node:path';
import { fallBackTo } from '../../../../base/index.ts';
import { asWriteFailure, stickyBitForbids } from '../../failures.ts';
import { askNameNode } from '../namenodes.ts';
import type { Target } from '../target.ts';
import { change, makeFolder } from './changes.ts';
import { bitsOf, rightsOf } from './umask.ts';

const STICKY = 0o1000;
const DEFAULT_SCOPE = 'default:';

interface Permissions {
  readonly owner: string;
  readonly group: string;
  /** In octal digits. With an ACL, the group's digit is the mask. */
  readonly permission: string;
  /** The ACL, without the access entries that `permission` holds. */
  readonly entries: readonly string[];
}

export const parentOf = (target: Target): Target => ({ ...target, path: posix.dirname(target.path) });

export async function permissionsOf(target: Target): Promise<Permissions> {
  const ask = <Reply>(op: string, field: string): Promise<Reply> =>
    askNameNode<Reply>(target, { op }, field).catch(asWriteFailure);
  const status = await ask<Omit<Permissions, 'entries'> & { aclBit?: boolean }>('GETFILESTATUS', 'FileStatus');
  return status.aclBit ? ask<Permissions>('GETACLSTATUS', 'AclStatus') : { ...status, entries: [] };
}

/**
 * Only a file's owner may change its permissions, and WebHDFS takes only some spellings of names in an ACL.
 * A refusal leaves what the NameNode gave the file.
 */
const ignoreRefusal = fallBackTo(undefined, 'ACCESS_DENIED', 'INVALID_QUERY');

function setAcl(target: Target, entries: readonly string[]): Promise<void> {
  return change(target, { op: 'SETACL', aclspec: entries.join() }).catch(ignoreRefusal);
}

/** Makes a folder with the permission, the group and the ACL of `model`. */
export async function makeSharedFolder(folder: Target, model: Target): Promise<void> {
  await makeFolder(parentOf(folder));
  const { owner, group: owningGroup, permission, entries } = await permissionsOf(model);
  await change(folder, { op: 'MKDIRS', permission });
  // A new folder has the group of the one above it, and that group must not get the model group's rights.
  if (model.path !== parentOf(folder).path && (await permissionsOf(folder)).group !== owningGroup) {
    const regroup = change(folder, { op: 'SETOWNER', group: owningGroup }).then(() => true);
    const close = { op: 'SETPERMISSION', permission: 700 };
    if (!(await regroup.catch(ignoreRefusal))) return change(folder, close).catch(ignoreRefusal);
  }
  if (entries.length === 0) return;
  const [user, group, other] = [6, 3, 0].map((shift) => rightsOf(Number.parseInt(permission, 8) >> shift));
  const hasMask = entries.some((entry) => !entry.startsWith(DEFAULT_SCOPE));
  const base = [`user::${user}`, `${hasMask ? 'mask' : 'group'}::${group}`, `other::${other}`];
  // The new folder belongs to its maker, so the owner of the one above needs an entry.
  const ownerEntry = hasMask && owner !== folder.user ? [`user:${owner}:${user}`] : [];
  const others = entries.filter((entry) => !entry.startsWith(`user:${owner}:`));
  await setAcl(folder, [...base, ...ownerEntry, ...others]);
}

/** Below a sticky bit, only the folder's owner, an entry's owner and a superuser may remove the entry. */
export async function checkStickyBit(siblings: readonly [Target, ...Target[]]): Promise<void> {
  const folder = parentOf(siblings[0]);
  const above = await permissionsOf(folder).catch(fallBackTo(undefined, 'NOT_FOUND'));
  if (!above || !(Number.parseInt(above.permission, 8) & STICKY) || above.owner === folder.user) return;
  for (const entry of siblings) {
    const own = await permissionsOf(entry).catch(fallBackTo(undefined, 'NOT_FOUND'));
    if (!own || own.owner === entry.user) continue;
    // WebHDFS cannot be asked who is a superuser. This changes nothing, and is refused to everyone else.
    const keepOwner = change(folder, { op: 'SETOWNER', owner: above.owner }).then(() => true);
    if (await keepOwner.catch(fallBackTo(undefined, 'ACCESS_DENIED'))) return;
    throw stickyBitForbids(entry.location);
  }
}

/** A rename keeps a file's group and ACL. This gives the file what it would have inherited from the folder. */
export async function inheritFrom(folder: Target, file: Target): Promise<void> {
  const [wanted, had] = await Promise.all([permissionsOf(folder), permissionsOf(parentOf(file))]);
  const { group } = wanted;
  if (group !== had.group) await change(file, { op: 'SETOWNER', group }).catch(ignoreRefusal);
  const inherited = fileAcl(wanted);
  if (inherited.length > 0 && inherited.join() !== fileAcl(had).join()) await setAcl(file, inherited);
}

/** The default ACL, without the right to execute in the three entries that make a file's mode. */
function fileAcl({ entries }: Permissions): string[] {
  const defaults = entries.flatMap((entry) =>
    entry.startsWith(DEFAULT_SCOPE) ? entry.slice(DEFAULT_SCOPE.length) : [],
  );
  const modeEntries = ['user::', defaults.some((entry) => entry.startsWith('mask:')) ? 'mask::' : 'group::', 'other::'];
  return defaults.map((entry) => {
    const whom = entry.slice(0, -3);
    return modeEntries.includes(whom) ? whom + rightsOf(bitsOf(entry.slice(-3)) & 0o6) : entry;
  });
}
