import type { SuiteTable } from './source-suite-data.ts';

export type { SuiteTable, SuiteType } from './source-suite-data.ts';

export type Pushdown = 'filters' | 'limits' | 'topN' | 'joinKeys' | 'aggregates' | 'joins';

export interface SourceUnderTest {
  /** As for `connect()`: none for files, else one source. */
  readonly sources: Record<string, string>;
  /** Stores the rows, and gives what stands for them after FROM. Its columns should have the table's types. */
  load(table: SuiteTable): Promise<string>;
  /** What must cut the rows that the source sends. */
  readonly pushes: readonly Pushdown[];
}

/** Declares the tests that every connector must pass. Call it inside a `describe`, which also removes the data. */
export function sourceSuite(_source: SourceUnderTest) {}
