import { BaseSequencer, type TestSpecification } from 'vitest/node';

const LONG_FILES = [
  'mapreduce/yarn',
  'hive/metastore',
  'tpc/tpc',
  'sql/sql',
  'writes/history',
  'execution/faults',
  'differential/differential',
];

/** A new machine has no record of how long files take, and a long one that starts last leaves a core idle. */
export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isLong = ({ moduleId }: TestSpecification) => LONG_FILES.some((name) => moduleId.endsWith(`${name}.test.ts`));
    return (await super.sort(files)).sort((a, b) => Number(isLong(b)) - Number(isLong(a)));
  }
}
