import { answeredByAll, type ContenderResult, type Ratio, sum } from './results.ts';
import type { Target } from './suite.ts';

function ratioOf(target: Target, pair: readonly ContenderResult[], names: readonly string[]): Ratio {
  const { measure = 'medianMs', atMost, atLeast } = target;
  const answered = answeredByAll(pair).filter((name) => names.includes(name));
  const total = (values: number[]): number =>
    target.isGeometric ? Math.exp(sum(values.map(Math.log)) / values.length) : sum(values);
  const [above, below] = pair.map(({ queries, throughput }) =>
    measure === 'throughput' ? Number(throughput) : total(answered.map((name) => Number(queries[name][measure]))),
  );
  const value = above / below;
  if (answered.length === 0 || !Number.isFinite(value)) return { ...target, note: 'not measured' };
  // A peer's failure only narrows the comparison. One of Springbok's misses the target.
  const hasOwnFailure = pair.some(({ isPeer, queries }) => !isPeer && names.some((name) => queries[name]?.failure));
  const isWithin = value <= (atMost ?? Number.POSITIVE_INFINITY) && value >= (atLeast ?? 0);
  return {
    ...target,
    value,
    isReached: (atMost ?? atLeast) === undefined ? undefined : isWithin && !hasOwnFailure,
    note: answered.length < names.length ? `on ${answered.length} of ${names.length} queries` : undefined,
  };
}

/** Leaves out the targets whose contenders or query were not selected. */
export function ratiosOf(targets: readonly Target[], contenders: readonly ContenderResult[]): Ratio[] {
  return targets.flatMap((target) => {
    const pair = [target.of, target.to].flatMap((name) => contenders.filter((one) => one.name === name));
    const names = Object.keys(pair[0]?.queries ?? {}).filter((name) => name === (target.query ?? name));
    return pair.length === 2 && names.length > 0 ? [ratioOf(target, pair, names)] : [];
  });
}
