import fc from 'fast-check';
import { expect, it } from 'vitest';
import { assignSplits } from '../../coordinator/execution/assign-splits.ts';

const split = (bytes: number, dataNodes?: string[]) => ({ part: null, label: '', bytes, cacheBytes: 0, dataNodes });

it('gives equal splits out in even runs of neighbours', () => {
  const splits = Array.from({ length: 9 }, () => split(1e6));
  expect(assignSplits(splits, [undefined, undefined, undefined])).toEqual([0, 0, 0, 1, 1, 1, 2, 2, 2]);
});

it('puts a split beside one of its replicas whenever a daemon is there', () => {
  const splits = fc.array(fc.tuple(fc.nat(1e8), fc.subarray(['a', 'b', 'c', 'elsewhere'])));
  const daemons = ['a', 'b', undefined, 'c'];
  const property = fc.property(splits, (drawn) => {
    assignSplits(
      drawn.map(([bytes, nodes]) => split(bytes, nodes)),
      daemons,
    ).forEach((daemon, index) => {
      const replicas = drawn[index][1].filter((node) => node !== 'elsewhere');
      expect(replicas.length > 0 ? replicas : daemons).toContain(daemons[daemon]);
    });
  });
  fc.assert(property, { seed: 1 });
});

it('gives no daemon more than its share and one split', () => {
  const property = fc.property(
    fc.array(fc.integer({ min: 1e6, max: 1e8 }), { minLength: 1 }),
    fc.integer({ min: 1, max: 8 }),
    (sizes, count) => {
      const loads = Array(count).fill(0);
      assignSplits(
        sizes.map((bytes) => split(bytes)),
        Array(count).fill(undefined),
      ).forEach((daemon, index) => {
        loads[daemon] += sizes[index];
      });
      expect(Math.max(...loads)).toBeLessThanOrEqual(sizes.reduce((a, b) => a + b) / count + Math.max(...sizes));
    },
  );
  fc.assert(property, { seed: 1 });
});
