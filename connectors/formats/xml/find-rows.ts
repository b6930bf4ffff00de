import { cannotRead } from '../../storage/failures.ts';
import { displayLocation } from '../../storage/locations.ts';
import { allShapes, attributesOf, childrenOf, isAttribute, type Shape } from './shape.ts';

const MAX_NAMES_SHOWN = 6;

function listOf(items: readonly string[], type: 'conjunction' | 'disjunction'): string {
  const all = [...new Set(items)];
  const more = all.length > MAX_NAMES_SHOWN ? [`${all.length - MAX_NAMES_SHOWN} more`] : [];
  return new Intl.ListFormat('en-GB', { type }).format([...all.slice(0, MAX_NAMES_SHOWN), ...more]);
}

const isPlain = ({ members }: Shape): boolean => members.length === 0;

/** The paths to the elements that repeat, and lie within none that does. */
function repeatedPaths(shape: Shape): Shape[][] {
  return childrenOf(shape).flatMap((child) =>
    child.repeats ? [[child]] : repeatedPaths(child).map((path) => [child, ...path]),
  );
}

/** The path through elements that only wrap another, down to the first that may be one record. */
function pathToRecord(root: Shape): Shape[] {
  const path = [root];
  for (let last = root; ; last = path.at(-1) as Shape) {
    const [only, other] = childrenOf(last);
    const holdsValues = last.hasText || (last !== root && attributesOf(last).length > 0);
    const isField = only && isPlain(only) && (last !== root || attributesOf(root).length > 0);
    if (!only || other || only.repeats || holdsValues || isField) return path;
    path.push(only);
  }
}

/**
 * Whether the elements at this path are plainly the rows: beside the path there is no more than a heading of plain
 * values, and no element on it could be the one record of a list.
 */
function isOnlyList(path: readonly Shape[]): boolean {
  const row = path.at(-1) as Shape;
  return path.slice(0, -1).every((outer, depth) => {
    const beside = childrenOf(outer).filter((child) => child !== path[depth + 1]);
    const holdsValues = beside.length > 0 || (depth > 0 && attributesOf(outer).length > 0);
    const isOnlyChild = depth > 0 && childrenOf(path[depth - 1] as Shape).length === 1;
    return !outer.hasText && beside.every(isPlain) && !(holdsValues && (isOnlyChild || isPlain(row)));
  });
}

/** An error that offers these elements for the option `row`. */
export function askForRow(location: string, problem: string, choices: readonly Shape[]): Error {
  const options = choices.map(({ local }) => `row => '${local}'`);
  return cannotRead('BAD_DATA', location, `${problem}. Pass ${listOf(options, 'disjunction')}`);
}

/** The elements that could be rows, the likeliest first. */
export function rowChoices(document: Shape): Shape[] {
  const lists = repeatedPaths(document).map((path) => path.at(-1) as Shape);
  const records = childrenOf(document).map((root) => pathToRecord(root).at(-1) as Shape);
  return [...lists.sort((one, other) => other.count - one.count), ...records];
}

/** The path from the root to the row element, if the files leave no doubt of it. */
export function findRows(document: Shape, location: string): Shape[] {
  const [root, otherRoot] = childrenOf(document) as [Shape, Shape?];
  if (otherRoot) {
    const problem = `the files have different root elements, <${root.written}> and <${otherRoot.written}>`;
    throw askForRow(location, problem, rowChoices(document));
  }
  const [list, otherList] = repeatedPaths(document);
  if (!list) return pathToRecord(root);
  if (!otherList && isOnlyList(list)) return list;
  throw askForRow(location, 'more than one kind of element could be its rows', rowChoices(document));
}

/** One line that names the values outside the rows. `row` is among the document's shapes only if it was found there. */
export function describeOutside(document: Shape, row: Shape, locations: readonly string[]): string | undefined {
  const inside = new Set(allShapes(row));
  const outside = allShapes(document).filter((shape) => shape.hasText && !inside.has(shape));
  if (outside.length === 0) return undefined;
  const names = outside.map((shape) => (isAttribute(shape) ? `@${shape.written}` : `<${shape.written}>`));
  const files = locations.length > 1 ? `${locations.length} files` : `'${displayLocation(locations[0] ?? '')}'`;
  return `Skipped ${listOf(names, 'conjunction')} outside the <${row.written}> elements of ${files}`;
}
