import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { serviceNames } from './catalog.ts';
import { release, TEST_RUN_VARIABLE } from './lifecycle.ts';
import { thisProcess } from './support/process-id.ts';

/** Runs in vitest's main process, whose environment the workers inherit. Services start later, on demand. */
export default function setup(): () => Promise<void> {
  const home = mkdtempSync(join(tmpdir(), 'springbok-home-'));
  Object.assign(process.env, {
    [TEST_RUN_VARIABLE]: thisProcess,
    SPRINGBOK_HOME: home,
    // libuv reads this once, so it has to be there before a worker starts.
    UV_THREADPOOL_SIZE: '32',
    AWS_EC2_METADATA_DISABLED: 'true',
  });
  return async () => {
    await Promise.all(serviceNames.map((name) => release(name, thisProcess)));
    rmSync(home, { recursive: true, force: true });
  };
}
