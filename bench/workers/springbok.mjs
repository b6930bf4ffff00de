import { connect } from '../../dist/coordinator/library.js';
import { batchToArrays } from '../../dist/kernel/arrow-values.js';
import { serve } from './serve.mjs';

const options = JSON.parse(process.argv[2]);
const db = await connect(options);
await serve({
  run: (sql) => db.query(sql),
  rowsOf: (table) => table.batches.flatMap((batch) => batchToArrays(batch)),
  figures() {
    // A statement that runs no query has no profile.
    if (!db.profile) return {};
    const { engine, bytesShuffled, bytesRead, daemons } = db.profile;
    if (engine !== (options.settings?.engine ?? 'mpp')) throw new Error(`The query ran on ${engine}`);
    return {
      bytesShuffled,
      bytesFromCache: bytesRead.cached,
      busiestCpuMs: options.daemons && Math.max(...daemons.map(({ cpuMs }) => cpuMs)),
    };
  },
});
await db.close();
