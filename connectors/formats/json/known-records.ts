import { foldText } from '../text/names.ts';
import {
  exponentPattern,
  fractionPatterns,
  hasLongDoubles,
  holdsOnlyDoubles,
  integerPattern,
} from '../text/number-range.ts';
import { anyOf, literal } from '../text/patterns.ts';
import { CompileSchedule, type KnownLines, MAX_MATCHED_LENGTH, MAX_PATTERN_LENGTH } from '../text/scanner.ts';
import { allShapes, type Member, type Shape } from './shape.ts';
import type { ShapeObserver } from './shape-observer.ts';

const HEX = '[0-9a-fA-F]';
const ESCAPE = `\\\\(?:["\\\\/bfnrt]|u(?:[0-9a-cefA-CEF]${HEX}{3}|[dD][0-7]${HEX}{2}|[dD][89abAB]${HEX}{2}\\\\u[dD][c-fC-F]${HEX}{2}))`;
const PLAIN = '[^"\\\\\\x00-\\x1f]*';
const STRING = `"${PLAIN}(?:${ESCAPE}${PLAIN})*"`;
// A list's pattern holds its item's twice, so depth must be bounded.
const MAX_DEPTH = 6;
/** A shape with more members would have too long a pattern. */
const MAX_MEMBERS = 1000;

interface Syntax {
  readonly observer: ShapeObserver;
  /** Matches the space that may stand after a comma and inside brackets. */
  readonly space: string;
  /** JavaScript's engine backtracks, so it must have only one way to match a value. */
  readonly backtracks: boolean;
}

/** Takes the first key and any of the later ones in their order, which leaves no room for a repeat. */
function objectPattern(members: readonly Member[], depth: number, syntax: Syntax): string[] {
  if (new Set(members.map(({ key }) => foldText(key))).size < members.length) return [];
  const { space } = syntax;
  const [first = '', ...others] = members.map(
    ({ key, shape }) => `${space}${literal(JSON.stringify(key))}: ?${valuePattern(shape, depth + 1, syntax)}`,
  );
  return [`\\{${first && `(?:${first}${others.map((member) => `(?:,${member})?`).join('')}${space})?`}\\}`];
}

function valuePattern(shape: Shape, depth: number, syntax: Syntax): string {
  const { boolean, number, text, spelled, items, members } = shape;
  const { observer, space, backtracks } = syntax;
  const patterns = ['null'];
  if (boolean) patterns.push('true', 'false');
  if (number) {
    const exponents = number.floating ? [exponentPattern(number, '\\.')] : [];
    const known = `-?${anyOf([integerPattern(number), ...fractionPatterns(number, '\\.'), ...exponents])}`;
    patterns.push(backtracks ? `(?=${known}[^-+.\\deE])[-+.\\deE]+` : known);
  }
  if (text && spelled) {
    const known = `"${observer.spellingsOf(spelled).knownPattern({ listsAll: backtracks })}"`;
    patterns.push(backtracks ? `(?=${known})"${PLAIN}"` : known);
  } else if (text) patterns.push(STRING);
  if (items && depth < MAX_DEPTH) {
    const item = space + valuePattern(items, depth + 1, syntax);
    patterns.push(`\\[(?:${item}(?:,${item})*${space})?\\]`);
  }
  if (members && depth < MAX_DEPTH) patterns.push(...objectPattern(members, depth, syntax));
  return anyOf(patterns);
}

function recordPattern(syntax: Syntax): Pick<KnownLines, 'pattern' | 'hasLongDoubles'> | undefined {
  const { root, size } = syntax.observer;
  const [pattern] = root.members && size <= MAX_MEMBERS ? objectPattern(root.members, 0, syntax) : [];
  if (pattern === undefined) return undefined;
  const ranges = allShapes(root).flatMap(({ number, spelled }) => [number ?? [], spelled?.range ?? []].flat());
  return { pattern, hasLongDoubles: ranges.some(hasLongDoubles) };
}

/** Finds records that would add nothing to the shape, written as programs usually write them. */
export class KnownRecords {
  readonly #observer: ShapeObserver;
  readonly #inArrays: boolean;
  readonly #schedule = new CompileSchedule();
  #next: RegExp | undefined;
  #checksLongNumbers = false;

  constructor(observer: ShapeObserver, inArrays: boolean) {
    this.#observer = observer;
    this.#inArrays = inArrays;
  }

  /** For the kernel. */
  lines(lineEnd: string): KnownLines | undefined {
    const known = recordPattern({ observer: this.#observer, space: ' ?', backtracks: false });
    return known && { ...known, lineEnd };
  }

  /** The known records after the record that ends at `start`: the next items of its array, or the next lines. */
  runAt(text: string, start: number): { readonly count: number; readonly end: number } {
    if (this.#schedule.isDue()) this.#compile();
    const next = text.length > MAX_MATCHED_LENGTH ? undefined : this.#next;
    let [count, end] = [0, start];
    if (next) next.lastIndex = start;
    while (next?.test(text) && (!this.#checksLongNumbers || holdsOnlyDoubles(text.slice(end, next.lastIndex)))) {
      end = next.lastIndex;
      count++;
    }
    return { count, end };
  }

  #compile(): void {
    const space = this.#inArrays ? '(?:\\r?\\n)?[ \\t]*' : ' ?';
    const known = recordPattern({ observer: this.#observer, space, backtracks: true });
    const before = this.#inArrays ? `,${space}` : '\\r?\\n';
    const isShort = known && known.pattern.length <= MAX_PATTERN_LENGTH;
    this.#next = isShort ? new RegExp(before + known.pattern, 'y') : undefined;
    this.#checksLongNumbers = known?.hasLongDoubles ?? false;
  }
}
