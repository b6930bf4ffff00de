import { groupBy } from '../../../base/index.ts';
import type { Evidence } from '../spellings/evidence.ts';

/** All that matters about the elements, or the attributes, that have one path of names. */
export interface Shape {
  /** As in `XmlName`, after `@` for an attribute. */
  readonly key: string;
  readonly local: string;
  /** Its first spelling. */
  readonly written: string;
  count: number;
  /** One parent holds several of the elements. */
  repeats: boolean;
  /** Some of the elements have text other than white space. */
  hasText: boolean;
  /** Some of the elements have both text and children. */
  isMixed: boolean;
  /** The evidence of the text of the elements that have no children. */
  readonly evidence: Evidence;
  /** Its attributes and children, in the order in which they were first seen. */
  readonly members: Shape[];
}

export const ATTRIBUTE_MARK = '@';

export const isAttribute = ({ key }: Pick<Shape, 'key'>): boolean => key.startsWith(ATTRIBUTE_MARK);
export const childrenOf = ({ members }: Shape): Shape[] => members.filter((member) => !isAttribute(member));
export const attributesOf = ({ members }: Shape): Shape[] => members.filter(isAttribute);

/** The shape of the same elements in one or more files. Its evidence is that of the first. */
export function mergeShapes(shapes: readonly Shape[]): Shape {
  const members = shapes.flatMap((shape) => shape.members);
  return {
    ...(shapes[0] as Shape),
    count: shapes.reduce((sum, { count }) => sum + count, 0),
    repeats: shapes.some(({ repeats }) => repeats),
    hasText: shapes.some(({ hasText }) => hasText),
    isMixed: shapes.some(({ isMixed }) => isMixed),
    members: [...groupBy(members, ({ key }) => key).values()].map(mergeShapes),
  };
}

/** The shape at a path of keys below another. */
export function shapeAt(shape: Shape | undefined, keys: readonly string[]): Shape | undefined {
  return keys.reduce((outer, key) => outer?.members.find((member) => member.key === key), shape);
}

/** A shape and all below it, each before its members. */
export function allShapes(shape: Shape): Shape[] {
  return [shape, ...shape.members.flatMap(allShapes)];
}
