import { open } from 'node:fs/promises';
import { countBytes } from '../scan-metrics.ts';
import { storageFor } from '../storage/index.ts';
import type { FileCache } from './file-cache.ts';

export function openFileCache(options: { readonly directory: string; readonly capacityBytes: number }): FileCache {
  return {
    capacityBytes: options.capacityBytes,
    async fetch(file, ranges = [{ start: 0, end: file.size }], context) {
      if (file.location.startsWith('/')) {
        for (const { start, end } of ranges) countBytes(context.metrics, 'local', 'local', end - start);
        return file.location;
      }
      const storage = await storageFor(file.location);
      const path = context.scratchPath();
      const handle = await open(path, 'w', 0o600);
      try {
        await handle.truncate(file.size);
        for (const range of ranges) {
          let position = range.start;
          for await (const bytes of storage.read(file, range, context)) {
            await handle.write(bytes, 0, bytes.length, position);
            position += bytes.length;
          }
        }
      } finally {
        await handle.close();
      }
      return path;
    },
    async close() {},
  };
}
