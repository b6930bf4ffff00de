import { tableFromJSON } from 'apache-arrow';
import { expect, it } from 'vitest';
import { Fingerprint } from '../../shell/benchmark/fingerprint.ts';

function fingerprintOf(rows: Record<string, number>) {
  const print = new Fingerprint();
  const table = tableFromJSON(Object.entries(rows).map(([name, total]) => ({ name, total })));
  for (const batch of table.batches) print.add(batch, [false, true]);
  return print;
}

it.each([
  ['another order', { b: 2, a: 0.3 }, false],
  ['rounding in a sum of floats', { a: 0.1 + 0.2, b: 2 }, false],
  ['another float', { a: 0.3001, b: 2 }, true],
  ['floats that swap rows', { a: 2, b: 0.3 }, true],
  ['NaN', { a: Number.NaN, b: 2 }, true],
  ['another text', { a: 0.3, c: 2 }, true],
  ['a missing row', { a: 0.3 }, true],
])('an answer with %s', (_, rows, differs) => {
  expect(fingerprintOf(rows).differenceFrom(fingerprintOf({ a: 0.3, b: 2 })) !== undefined).toBe(differs);
});
