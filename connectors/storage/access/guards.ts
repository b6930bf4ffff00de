import { cannotWrite } from '../failures.ts';
import { isLocal } from '../locations.ts';
import type { Storage, StorageContext } from '../storage.ts';
import type { StorageWriter } from '../writer.ts';
import { checkAllowed, checkMayWrite, isRestricted } from './access.ts';
import { destinationOf, isWithin, spellingsOf } from './local-paths.ts';

/** Refuses, before the storage is asked anything, every location that the context's access does not allow. */
export function guarded(storage: Storage): Storage {
  return {
    name: storage.name,
    confirm: storage.confirm?.bind(storage),
    locate: storage.locate?.bind(storage),
    checkPermission: storage.checkPermission?.bind(storage),
    close: storage.close?.bind(storage),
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
    (method: Exclude<keyof StorageWriter, 'put' | 'move' | 'trash' | 'hasTrash' | 'checkRemovable'>) =>
    async (location: string, context: StorageContext) => {
      await checkMayWrite(location, context.access);
      await writer[method](location, context);
    };
  return {
    removeFile: guard('removeFile'),
    removeFolderIfEmpty: guard('removeFolderIfEmpty'),
    makeFolder: guard('makeFolder'),
    async makeSharedFolder(location, context, model) {
      await checkMayWrite(location, context.access);
      await writer.makeSharedFolder(location, context, model);
    },
    checkWritable: guard('checkWritable'),
    ...(writer.trash && {
      async hasTrash(folders, context) {
        for (const folder of folders) await checkMayWrite(folder, context.access);
        return writer.hasTrash?.(folders, context) ?? false;
      },
      async trash(location, context, original) {
        await checkMayWrite(location, context.access);
        await writer.trash?.(location, context, original);
      },
    }),
    async checkRemovable(locations, context) {
      for (const location of locations) await checkMayWrite(location, context.access);
      await writer.checkRemovable(locations, context);
    },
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
