import { KnownLines } from '../text/known-lines.ts';
import { foldText } from '../text/names.ts';
import {
  exponentPattern,
  fractionPatterns,
  hasLongDoubles,
  holdsOnlyDoubles,
  integerPattern,
} from '../text/number-range.ts';
import { anyOf, literal } from '../text/patterns.ts';
import { CompileSchedule, MAX_MATCHED_LENGTH } from '../text/scanner.ts';
import type { TextWindow } from '../text/windows.ts';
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
const MAX_REGEXP_LENGTH = 30_000;
/** What follows a record if the next has a line to itself. */
const [TO_NEXT_LINE, TO_NEXT_ITEM_LINE] = [/\r?\n/y, /,\r?\n(?=[ \t]*\{[^\r\n])/y];

interface Run {
  readonly count: number;
  readonly end: number;
}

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
    const known = `"${observer.spellingsOf(spelled).knownPattern()}"`;
    patterns.push(backtracks ? `(?=${known})"${PLAIN}"` : known);
  } else if (text) patterns.push(STRING);
  if (items && depth < MAX_DEPTH) {
    const item = space + valuePattern(items, depth + 1, syntax);
    patterns.push(`\\[(?:${item}(?:,${item})*${space})?\\]`);
  }
  if (members && depth < MAX_DEPTH) patterns.push(...objectPattern(members, depth, syntax));
  return anyOf(patterns);
}

function recordPattern(syntax: Syntax): string {
  const { root, size } = syntax.observer;
  return anyOf(root.members && size <= MAX_MEMBERS ? objectPattern(root.members, 0, syntax) : []);
}

/** Finds records that would add nothing to the shape, written as programs usually write them. */
export class KnownRecords {
  readonly #observer: ShapeObserver;
  readonly #inArrays: boolean;
  readonly #schedule = new CompileSchedule();
  readonly #lines = new KnownLines();
  /** For the items of an array that have no lines of their own. */
  #nextItem: RegExp | undefined;
  #hasLongDoubles = false;

  constructor(observer: ShapeObserver, inArrays: boolean) {
    this.#observer = observer;
    this.#inArrays = inArrays;
  }

  /** The known records after the record that ends at `start`: the next items of its array, or the next lines. */
  runAt(window: TextWindow, start: number): Run {
    const separator = this.#inArrays ? TO_NEXT_ITEM_LINE : TO_NEXT_LINE;
    separator.lastIndex = start;
    const isLine = separator.test(window.text);
    if (this.#schedule.isDue()) this.#compile(isLine || !this.#inArrays);
    const lines = isLine ? this.#linesAt(window, start, separator.lastIndex) : undefined;
    const run = lines ?? this.#itemsAt(window.text, start);
    if (run.count > 0) this.#schedule.noteMatch();
    return run;
  }

  #linesAt(window: TextWindow, start: number, lineStart: number): Run | undefined {
    const { first, count } = this.#lines.runAt(window, lineStart);
    if (count === 0) return undefined;
    const end = window.text.lastIndexOf('}', this.#lines.startOf(first + count) - 1) + 1;
    window.passLines(start, end, count);
    return { count, end };
  }

  #itemsAt(text: string, start: number): Run {
    const next = text.length > MAX_MATCHED_LENGTH ? undefined : this.#nextItem;
    let [count, end] = [0, start];
    if (next) next.lastIndex = start;
    while (next?.test(text) && (!this.#hasLongDoubles || holdsOnlyDoubles(text, end, next.lastIndex))) {
      end = next.lastIndex;
      count++;
    }
    return { count, end };
  }

  #compile(asLines: boolean): void {
    const observer = this.#observer;
    const ranges = allShapes(observer.root).flatMap(({ number, spelled }) =>
      [number ?? [], spelled?.range ?? []].flat(),
    );
    this.#hasLongDoubles = ranges.some(hasLongDoubles);
    const space = asLines ? ' ?' : '(?:\\r?\\n)?[ \\t]*';
    const record = recordPattern({ observer, space, backtracks: !asLines });
    if (asLines) {
      const line = this.#inArrays ? `[ \\t]*${record},` : record;
      this.#lines.use({ known: `${line}\\r?\\n` }, this.#hasLongDoubles);
    } else this.#nextItem = record.length <= MAX_REGEXP_LENGTH ? new RegExp(`,${space}${record}`, 'y') : undefined;
  }
}
