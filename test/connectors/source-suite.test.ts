import { join } from 'node:path';
import { describe } from 'vitest';
import { useHarness } from './harness.ts';
import { sourceSuite } from './source-suite.ts';
import { selectOf } from './source-suite-data.ts';

describe('Parquet files as a source', () => {
  const harness = useHarness();
  sourceSuite({
    sources: {},
    pushes: [],
    async load(table) {
      // Several files, so that both daemons scan and statistics can rule some out.
      for (const part of [0, 1, 2, 3]) {
        const file = harness.write(`${table.name}/${part}.parquet`, '');
        await harness.kernel.run(`COPY (FROM (${selectOf(table)}) WHERE id // 500 = ${part}) TO '${file}'`);
      }
      return `'${join(harness.directory, table.name)}'`;
    },
  });
});
