import type { Join, JoinType } from '../plan.ts';

export type Side = 'left' | 'right';
export type Sides<T> = Readonly<Record<Side, T>>;

export const SIDES: readonly Side[] = ['left', 'right'];

export function otherSide(side: Side): Side {
  return side === 'left' ? 'right' : 'left';
}

export function bySide<T>(valueFor: (side: Side) => T): Sides<T> {
  return { left: valueFor('left'), right: valueFor('right') };
}

const NEVER_DECIDED_ALONE: Sides<readonly JoinType[]> = {
  left: ['inner', 'right', 'right_semi', 'right_anti'],
  right: ['inner', 'left', 'semi', 'anti', 'mark', 'single'],
};

/**
 * Whether every daemon may have a copy of this side. It may not if one of its rows appears in the result for having
 * some match or for having none, since each daemon would decide that from its own share of the other side.
 */
export function mayCopy({ type, method }: Join, side: Side): boolean {
  if (method === 'positional' || (method === 'asof' && side === 'left')) return false;
  return NEVER_DECIDED_ALONE[side].includes(type);
}

/** Whether a row of this side whose keys match nothing leaves no trace in the result. */
export function dropsUnmatched(join: Join, side: Side): boolean {
  return mayCopy(join, side) || join.type === (side === 'left' ? 'semi' : 'right_semi');
}

/** Whether this side's columns are filled with NULL for the other side's unmatched rows. */
export function isNullExtended({ type }: Join, side: Side): boolean {
  return type === 'full' || (side === 'left' ? type === 'right' : type === 'left' || type === 'single');
}

/** Whether the join asks only if this side has a matching row, and not how many. */
export function onlyTestsExistence({ type }: Join, side: Side): boolean {
  return (side === 'left' ? ['right_semi', 'right_anti'] : ['semi', 'anti', 'mark']).includes(type);
}
