import { cannotWrite } from '../failures.ts';
import { isLocal } from '../locations.ts';
import type { Storage, StorageContext } from '../storage.ts';
import type { StorageWriter } from '../writer.ts';
import { checkAllowed, checkMayWrite, isRestricted } from './access.ts';
import { destinationOf, isWithin, spellingsOf } from './local-paths.ts';

/** Refuses, before the storage is asked anything, every location that the context's access does not allow. */
export function guarded(storage: Storage): Storage {
  return {
    ...storage,
    async stat(location, context) {
      await checkAllowed(location, context.access);
      return storage.stat(location, context);
    },
    async list(location, context) {
      await checkAllowed(location, context.access);
      return storage.list(location, context);
    },
    async *read(file, range, context) {
      await checkAllowed(file.location, context.access);
      yield* storage.read(file, range, context);
    },
  };
}

/** Refuses, before the storage is asked anything, every location that the context's access does not let it write. */
export function guardedWriter(writer: StorageWriter): StorageWriter {
  const guard =
    <Rest extends unknown[]>(change: (location: string, context: StorageContext, ...rest: Rest) => Promise<void>) =>
    async (location: string, context: StorageContext, ...rest: Rest): Promise<void> => {
      await checkMayWrite(location, context.access);
      await change(location, context, ...rest);
    };
  const guardEach =
    <Result>(check: (locations: readonly string[], context: StorageContext) => Promise<Result>) =>
    async (locations: readonly string[], context: StorageContext): Promise<Result> => {
      for (const location of locations) await checkMayWrite(location, context.access);
      return check(locations, context);
    };
  return {
    removeFile: guard(writer.removeFile),
    removeFolderIfEmpty: guard(writer.removeFolderIfEmpty),
    makeFolder: guard(writer.makeFolder),
    makeSharedFolder: guard(writer.makeSharedFolder),
    checkWritable: guard(writer.checkWritable),
    trash: writer.trash && guard(writer.trash),
    hasTrash: writer.hasTrash && guardEach(writer.hasTrash),
    checkRemovable: guardEach(writer.checkRemovable),
    async put(location, content, mode, context) {
      await checkMayWrite(location, context.access);
      return writer.put(location, content, mode, context);
    },
    async move(location, target, context) {
      await checkMayWrite(location, context.access);
      await checkMayWrite(target, context.access);
      return writer.move(location, target, context);
    },
    async removeTree(location, context) {
      const { access } = context;
      await checkMayWrite(location, access);
      if (isRestricted(access) && isLocal(location)) {
        const tree = [(await destinationOf(location)) ?? location];
        if ((await spellingsOf(access.deny)).some((path) => isWithin(path, tree)))
          throw cannotWrite('ACCESS_DENIED', location, "it holds the server's own files");
      }
      await writer.removeTree(location, context);
    },
  };
}
