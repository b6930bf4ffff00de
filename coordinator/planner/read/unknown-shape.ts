/** The optimised query has a form that the plan tree lacks. The query then runs whole in one place. */
export class UnknownShape extends Error {}

export function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new UnknownShape(what);
  return value;
}
