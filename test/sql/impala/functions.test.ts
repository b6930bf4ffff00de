import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { FORMS, REFUSED_IN_IMPALA, SHARED_NAMES } from '../../../coordinator/sql/dialect/functions/index.ts';
import { NULL_KEYED_AGGREGATES } from '../../../coordinator/sql/kernel-functions.ts';
import { openBareDuckDb } from '../../support/answers.ts';

it('knows which of its functions the kernel has too', async () => {
  const duckdb = await openBareDuckDb();
  const { rows } = await duckdb.ask(
    "SELECT function_name FROM duckdb_functions() WHERE function_type NOT IN ('table', 'pragma')",
  );
  duckdb.close();
  // The last two are syntax.
  const kernelNames = new Set([...rows.flat(), 'extract', 'current_timestamp']);
  expect([...FORMS.keys()].filter((name) => kernelNames.has(name)).sort()).toEqual(
    [...SHARED_NAMES, ...NULL_KEYED_AGGREGATES.keys()].sort(),
  );
  expect([...REFUSED_IN_IMPALA.keys()].filter((name) => !kernelNames.has(name))).toEqual([]);
});

it('has each function in the manual, marked if it is shared', () => {
  const manual = readFileSync(new URL('../../../docs/functions.md', import.meta.url), 'utf8');
  const isListed = (name: string) =>
    new RegExp(`\`${name}(\\([^\`]*)?\`${SHARED_NAMES.has(name) ? '†' : '(?!†)'}`).test(manual);
  expect([...FORMS.keys()].filter((name) => !isListed(name))).toEqual([]);
});
