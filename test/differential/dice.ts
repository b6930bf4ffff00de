import fc from 'fast-check';

/** Choices drawn from fast-check, so that a seed repeats them. */
export function diceFrom(draw: fc.GeneratorValue) {
  const unbiased = (max: number) => fc.noBias(fc.nat(max));
  const below = (count: number): number => draw(unbiased, count - 1);
  const pick = <T>(items: readonly T[]): T => items[below(items.length)];
  return {
    below,
    pick,
    chance: (percent: number) => below(100) < percent,
    /** Between one and `most` different items. */
    some: <T>(items: readonly T[], most: number): T[] => [
      ...new Set(Array.from({ length: 1 + below(most) }, () => pick(items))),
    ],
  };
}

export type Dice = ReturnType<typeof diceFrom>;
