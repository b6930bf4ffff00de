import { groupBy } from '../../../base/index.ts';
import { type Evidence, mergeEvidence } from '../spellings/evidence.ts';
import { mergeRanges, type NumberRange } from '../text/number-range.ts';

export interface Member {
  readonly key: string;
  shape: Shape;
  /** Set if one object had this key beside another that differs only in letter case. */
  clashes?: boolean;
}

/** All that was found at one place in the records. With nothing set, that was only `null`. */
export interface Shape {
  boolean?: boolean | undefined;
  number?: NumberRange | undefined;
  text?: boolean | undefined;
  /** Of the strings, while they may all spell numbers, dates or times. */
  spelled?: Evidence | undefined;
  items?: Shape | undefined;
  /** An object has `members`, in the order in which they first came, or if there are too many, `values`. */
  members?: Member[] | undefined;
  values?: Shape | undefined;
  /** Set if it is too deep to look into. */
  opaque?: boolean | undefined;
}

/** A shape and all within it. */
export function allShapes(shape: Shape): Shape[] {
  const inner = [shape.items, shape.values, ...(shape.members ?? []).map((member) => member.shape)];
  return [shape, ...inner.flatMap((one) => (one ? allShapes(one) : []))];
}

const either = <T>(a: T | undefined, b: T | undefined, merge: (a: T, b: T) => T): T | undefined =>
  a !== undefined && b !== undefined ? merge(a, b) : (a ?? b);

/** Gives a new shape, which may share parts with the two. */
export function mergeShapes(a: Shape, b: Shape, maxKeys: number, maxNestedKeys = maxKeys): Shape {
  const merge = (x: Shape, y: Shape): Shape => mergeShapes(x, y, maxNestedKeys);
  const byKey = groupBy([...(a.members ?? []), ...(b.members ?? [])], ({ key }) => key);
  const members = [...byKey.values()].map(([one, other]) =>
    other ? { ...one, shape: merge(one.shape, other.shape), clashes: Boolean(one.clashes || other.clashes) } : one,
  );
  const values = either(a.values, b.values, merge);
  const isMap = values !== undefined || members.length > maxKeys;
  const areSpelled = [a, b].every(({ text, spelled }) => !text || spelled);
  return {
    boolean: a.boolean || b.boolean,
    number: either(a.number, b.number, mergeRanges),
    text: a.text || b.text,
    spelled: areSpelled ? either(a.spelled, b.spelled, mergeEvidence) : undefined,
    items: either(a.items, b.items, merge),
    members: !isMap && (a.members || b.members) ? members : undefined,
    values: isMap ? members.reduce((all, { shape }) => merge(all, shape), values ?? {}) : undefined,
    opaque: a.opaque || b.opaque,
  };
}
