/** One statement as its client saw it. `apply` gives the state after it, or undefined if it cannot have met this one. */
export interface Operation<State> {
  label: string;
  start: number;
  end: number;
  apply(state: State): State | undefined;
}

/**
 * Looks for an order of the operations that explains what each one gave, and keeps those that did not overlap in their
 * order. Gives undefined if there is one, and otherwise the labels of those at which the longest attempt was stuck.
 */
export function findAnomaly<State>(operations: Operation<State>[], initial: State): string[] | undefined {
  const tried = new Set<string>();
  let stuck = { left: Infinity, labels: [] as string[] };
  function search(left: number[], state: State): boolean {
    const key = JSON.stringify([left, state]);
    if (left.length === 0 || tried.has(key)) return left.length === 0;
    tried.add(key);
    const firstEnd = Math.min(...left.map((index) => operations[index].end));
    const candidates = left.filter((index) => operations[index].start < firstEnd);
    if (left.length < stuck.left)
      stuck = {
        left: left.length,
        labels: [JSON.stringify(state), ...candidates.map((index) => operations[index].label)],
      };
    return candidates.some((index) => {
      const next = operations[index].apply(state);
      return (
        next !== undefined &&
        search(
          left.filter((other) => other !== index),
          next,
        )
      );
    });
  }
  return search([...operations.keys()], initial) ? undefined : stuck.labels;
}
