import { constants, copyFile } from 'node:fs/promises';
import { mapBounded } from '../../../base/index.ts';
import type { FileCache, Inspection, PlanContext, ReadContext } from '../../contracts/context.ts';
import { alsoAllowing, isRestricted, mayRead } from '../../storage/access/access.ts';
import { isLocal } from '../../storage/index.ts';
import { inspectFile } from './profiles.ts';

/** The context of a server's client, for one table that may also read these folders. */
export function withOpenedFolders<Context extends ReadContext>(
  context: Context,
  folders: readonly string[] = [],
): Context {
  const { access, cache } = context;
  if (!isRestricted(access) || folders.length === 0) return context;
  const copying: FileCache = {
    capacityBytes: cache.capacityBytes,
    usedBytes: cache.usedBytes,
    close: () => cache.close(),
    unpack: (file, unpacked, reader) => cache.unpack(file, unpacked, reader),
    async fetch(file, ranges, reader) {
      const path = await cache.fetch(file, ranges, reader);
      if (!isLocal(file.location) || (await mayRead(file.location, access))) return path;
      // A server's kernel stays confined to what is allowed, so it reads a copy.
      const copy = reader.scratchPath();
      await copyFile(path, copy, constants.COPYFILE_FICLONE);
      return copy;
    },
  };
  const opened = { ...alsoAllowing(context, ...folders), cache: copying };
  // The daemons know only the query's access.
  const inspectOnDaemons: PlanContext['inspectOnDaemons'] = (inspections) =>
    mapBounded<Inspection, unknown>(inspections, 4, (inspection) => inspectFile(inspection, opened));
  return 'inspectOnDaemons' in context ? { ...opened, inspectOnDaemons } : opened;
}
