import type { Storage } from '../storage.ts';
import { checkAllowed } from './access.ts';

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
