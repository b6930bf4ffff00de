import { counted, mapBounded } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { childLocation, writerFor } from '../../storage/index.ts';
import { parentLocation } from '../../storage/locations.ts';
import type { FileInfo } from '../../storage/storage.ts';
import type { PathValue } from '../partition-values.ts';
import { keyOf } from './partition-keys.ts';

/** The files that one partition has now. */
export interface PartitionFiles {
  readonly values: readonly PathValue[];
  readonly root: string;
  readonly files: readonly FileInfo[];
}

export const pathIn = (root: string, { location }: FileInfo): string => location.slice(childLocation(root, '').length);

/** The roots whose removed files go to a trash. As in Hive, a user who has none deletes them. */
export async function rootsWithTrash(removed: readonly PartitionFiles[], context: PlanContext): Promise<Set<string>> {
  const foldersByRoot = new Map<string, Set<string>>();
  for (const { root, files } of removed) {
    for (const { location } of files)
      foldersByRoot.set(root, (foldersByRoot.get(root) ?? new Set()).add(parentLocation(location)));
  }
  const roots = await mapBounded([...foldersByRoot], 16, async ([root, folders]) =>
    (await (await writerFor(root)).hasTrash?.([...folders], context)) ? [root] : [],
  );
  return new Set(roots.flat());
}

export function describeRemoval(removed: readonly PartitionFiles[], trashed: ReadonlySet<string>): string {
  const partitions = removed.flatMap(({ values, root, files }) =>
    files.map((file) => (values.length > 0 ? keyOf(values) : /^([^/]*=[^/]*\/)*/.exec(pathIn(root, file))?.[0])),
  );
  const count = new Set(partitions.filter(Boolean)).size;
  const what = `${counted(partitions.length, 'file')}${count > 0 ? ` of ${counted(count, 'partition')}` : ''}`;
  return removed.every(({ root, files }) => files.length === 0 || trashed.has(root))
    ? `Moved ${what} to the trash`
    : `Deleted ${what}`;
}

export function describeKept(paths: readonly string[]): string {
  return `Kept ${counted(paths.length, 'other file')}${paths.length > 1 ? ', such as' : ':'} '${paths[0]}'`;
}
