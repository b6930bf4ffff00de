import { loadOnce } from '../../base/load-once.ts';

/** CRC32 and CRC32C in hardware. */
export const loadCrcs: () => Promise<typeof import('@node-rs/crc32')> = loadOnce(() => import('@node-rs/crc32'));
