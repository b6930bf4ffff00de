import { foldText } from '../text/names.ts';
import { exponentPattern, fractionPatterns, hasLongDoubles, integerPattern } from '../text/number-range.ts';
import { anyOf, literal } from '../text/patterns.ts';
import type { KnownLines } from '../text/scanner.ts';
import { allShapes, type Member, type Shape } from './shape.ts';
import type { ShapeObserver } from './shape-observer.ts';

const HEX = '[0-9a-fA-F]';
const ESCAPE = `\\\\(?:["\\\\/bfnrt]|u(?:[0-9a-cefA-CEF]${HEX}{3}|[dD][0-7]${HEX}{2}|[dD][89abAB]${HEX}{2}\\\\u[dD][c-fC-F]${HEX}{2}))`;
const STRING = `"(?:[^"\\\\\\x00-\\x1f]|${ESCAPE})*"`;
// A list's pattern holds its item's twice, so depth must be bounded.
const MAX_DEPTH = 6;

/** Takes the first key and any of the later ones in their order, which leaves no room for a repeat. */
function objectPattern(members: readonly Member[], depth: number, observer: ShapeObserver): string[] {
  if (new Set(members.map(({ key }) => foldText(key))).size < members.length) return [];
  const [first = '', ...others] = members.map(
    ({ key, shape }) => `${literal(JSON.stringify(key))}: ?${valuePattern(shape, depth + 1, observer)}`,
  );
  return [`\\{(?:${first}${others.map((member) => `(?:, ?${member})?`).join('')})?\\}`];
}

function valuePattern(shape: Shape, depth: number, observer: ShapeObserver): string {
  const { boolean, number, text, spelled, items, members } = shape;
  const patterns = ['null'];
  if (boolean) patterns.push('true', 'false');
  if (number) {
    const exponents = number.floating ? [exponentPattern(number, '\\.')] : [];
    patterns.push(`-?${anyOf([integerPattern(number), ...fractionPatterns(number, '\\.'), ...exponents])}`);
  }
  if (text) patterns.push(spelled ? `"${observer.spellingsOf(spelled).knownPattern()}"` : STRING);
  if (items && depth < MAX_DEPTH) {
    const item = valuePattern(items, depth + 1, observer);
    patterns.push(`\\[(?:${item}(?:, ?${item})*)?\\]`);
  }
  if (members && depth < MAX_DEPTH) patterns.push(...objectPattern(members, depth, observer));
  return anyOf(patterns);
}

/** Matches, as programs usually write them, records that would add nothing to the shape. */
export function knownRecords(observer: ShapeObserver, lineEnd: string): KnownLines | undefined {
  const [pattern] = observer.root.members ? objectPattern(observer.root.members, 0, observer) : [];
  const ranges = allShapes(observer.root).flatMap(({ number, spelled }) => [number ?? [], spelled?.range ?? []].flat());
  return pattern === undefined ? undefined : { pattern, lineEnd, hasLongDoubles: ranges.some(hasLongDoubles) };
}
