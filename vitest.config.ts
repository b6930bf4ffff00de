import { defineConfig } from 'vitest/config';
import { LongestFirst } from './test/longest-first.ts';

export default defineConfig({
  test: {
    include: ['**/*.test.ts'],
    globalSetup: 'test/services/global-setup.ts',
    // Processes and not threads: the native kernel and libuv's pool belong to a whole process.
    pool: 'forks',
    // Each worker starts daemons of its own, beside the servers.
    maxWorkers: 2,
    sequence: { sequencer: LongestFirst },
    testTimeout: 120_000,
    hookTimeout: 300_000,
    teardownTimeout: 60_000,
  },
});
