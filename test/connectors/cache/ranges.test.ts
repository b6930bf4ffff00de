import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bridgeGaps, normalize, subtract, totalBytes } from '../../../connectors/storage/ranges.ts';

const ranges = fc.array(fc.tuple(fc.nat(200), fc.nat(40)).map(([start, length]) => ({ start, end: start + length })));
const offsets = (list) => list.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, at) => start + at));

test('subtracting ranges agrees with subtracting sets of offsets', () => {
  const check = fc.property(ranges, ranges, (left, right) => {
    const removed = new Set(offsets(right));
    const expected = [...new Set(offsets(left))].filter((at) => !removed.has(at)).sort((a, b) => a - b);
    expect(offsets(subtract(normalize(left), normalize(right)))).toEqual(expected);
  });
  fc.assert(check, { seed: 1 });
});

test('bridging keeps every byte and adds at most an eighth, in the narrowest gaps', () => {
  const check = fc.property(ranges.map(normalize), (wanted) => {
    expect(subtract(wanted, bridgeGaps(wanted))).toEqual([]);
    expect(totalBytes(bridgeGaps(wanted))).toBeLessThanOrEqual(totalBytes(wanted) * 1.125);
  });
  fc.assert(check, { seed: 2 });
  const [first, second, third] = [0, 130, 235].map((start) => ({ start, end: start + 80 }));
  expect(bridgeGaps([first, second, third])).toEqual([first, { start: 130, end: 315 }]);
});
