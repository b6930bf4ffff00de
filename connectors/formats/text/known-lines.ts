import { sizedCache } from '../../../base/index.ts';
import {
  AT_MARK,
  EVENT_BITS,
  KNOWN_END,
  LineAutomaton,
  type LinePatterns,
  TAGGED_END,
  UNSURE,
  UNSURE_END,
} from './line-automaton.ts';
import { holdsOnlyDoubles } from './number-range.ts';
import { MAX_MATCHED_LENGTH } from './scanner.ts';
import type { TextWindow } from './windows.ts';

const MAX_PATTERN_LENGTH = 500_000;
/** In one line. */
const MAX_MARKS = 2;
const [LANES, LANE] = [4, 0x4000];
const BLOCK = LANES * LANE;

/** The files of a folder mostly have the same patterns. The size is their length. */
const automata = sizedCache<LineAutomaton>(100_000);
const block = Buffer.allocUnsafeSlow(BLOCK);
/** Each has an offset in the lanes in its upper half, and then four bits for each lane. */
const events = new Int32Array(LANE);

/**
 * Each step waits for the one before it, so the block's quarters are run side by side, which is three times as quick.
 * A lane may start within a line, and is unsure of it. Gives the number of events.
 *
 * The bundle turns a module's constants into variables. V8 halves the time if it has literals and captured arrays.
 */
const runLanes = (
  (bytes: Buffer, found: Int32Array) =>
  (table: Int32Array, steps: number): number => {
    let a = UNSURE | 0;
    let b = a;
    let c = a;
    let d = a;
    let count = 0;
    for (let at = 0; at < steps; at++) {
      a = table[(a + (bytes[at] as number)) | 0] as number;
      b = table[(b + (bytes[(at + 0x4000) | 0] as number)) | 0] as number;
      c = table[(c + (bytes[(at + 0x8000) | 0] as number)) | 0] as number;
      d = table[(d + (bytes[(at + 0xc000) | 0] as number)) | 0] as number;
      if ((a | b | c | d) & 1)
        found[count++] = (at << 16) | ((d & 15) << 12) | ((c & 15) << 8) | ((b & 15) << 4) | (a & 15);
    }
    return count;
  }
)(block, events);

/** Finds the lines that hold nothing new to a scanner, a window at a time. Lines go by their numbers in the window. */
export class KnownLines {
  #automaton: LineAutomaton | undefined;
  #key = '';
  #hasLongDoubles = false;
  #window: TextWindow | undefined;
  #starts = new Int32Array(0);
  #ends = new Uint8Array(0);
  #marks = new Int32Array(0);
  #count = 0;
  #cursor = 0;

  /** With `hasLongDoubles`, the patterns match numbers that a DOUBLE may change. */
  use(patterns: LinePatterns, hasLongDoubles: boolean): void {
    this.#hasLongDoubles = hasLongDoubles;
    const key = Object.values(patterns).join('\n');
    if (key === this.#key) return;
    [this.#key, this.#window] = [key, undefined];
    this.#automaton = key.length > MAX_PATTERN_LENGTH ? undefined : (automata.get(key) ?? new LineAutomaton(patterns));
    if (this.#automaton) automata.set(key, this.#automaton, { size: key.length });
  }

  /** The known lines from an offset on. In one window, the offsets must not fall. */
  runAt(window: TextWindow, offset: number): { readonly first: number; readonly count: number } {
    if (!this.#automaton || window.text.length > MAX_MATCHED_LENGTH) return { first: 0, count: 0 };
    if (window !== this.#window) this.#classify(window, this.#automaton);
    while (this.#cursor < this.#count && this.startOf(this.#cursor) < offset) this.#cursor++;
    const first = this.#cursor;
    let end = first;
    if (this.startOf(first) === offset) while (end < this.#count && this.#isKnown(window.text, end)) end++;
    return { first, count: end - first };
  }

  startOf(line: number): number {
    return this.#starts[line] as number;
  }

  markOf(line: number, index: number): number {
    return this.#marks[MAX_MARKS * line + index] as number;
  }

  isTagged(line: number): boolean {
    return this.#ends[line] === TAGGED_END;
  }

  #isKnown(text: string, line: number): boolean {
    if (this.#ends[line] !== KNOWN_END && !this.isTagged(line)) return false;
    return !this.#hasLongDoubles || holdsOnlyDoubles(text, this.startOf(line), this.startOf(line + 1));
  }

  #classify(window: TextWindow, automaton: LineAutomaton): void {
    const { text } = window;
    if (this.#starts.length <= text.length) {
      const lines = 2 * text.length + 1;
      this.#starts = new Int32Array(lines);
      this.#ends = new Uint8Array(lines);
      this.#marks = new Int32Array(MAX_MARKS * lines);
    }
    [this.#window, this.#count, this.#cursor] = [window, 0, 0];
    for (let start = 0; start < text.length; start += BLOCK) {
      const length = Math.min(BLOCK, text.length - start);
      if (window.isAscii) block.write(text.slice(start, start + length), 'latin1');
      else for (let at = 0; at < length; at++) block[at] = automaton.symbolOf(text.charCodeAt(start + at));
      block.fill(0, length);
      const count = runLanes(automaton.table, Math.min(length, LANE));
      for (let lane = 0; lane < LANES; lane++) this.#addLines(text, start, lane, count, automaton);
    }
  }

  #addLines(text: string, blockStart: number, lane: number, eventCount: number, automaton: LineAutomaton): void {
    let marks = 0;
    for (let at = 0; at < eventCount; at++) {
      const event = ((events[at] as number) >> (4 * lane)) & EVENT_BITS;
      if (event === 0) continue;
      const offset = blockStart + lane * LANE + ((events[at] as number) >> 16) + 1;
      if (event === AT_MARK) this.#marks[MAX_MARKS * this.#count + marks++] = offset;
      else {
        this.#ends[this.#count] = event === UNSURE_END ? this.#walk(text, offset, automaton) : event;
        this.#starts[++this.#count] = offset;
        marks = 0;
      }
    }
  }

  /** Reads the current line by itself, which works out the states that it needs. Gives how it ends. */
  #walk(text: string, end: number, automaton: LineAutomaton): number {
    let state = automaton.start;
    for (let at = this.startOf(this.#count), marks = 0; at < end && state !== UNSURE; at++) {
      state = automaton.step(state, text.charCodeAt(at));
      if ((state & EVENT_BITS) === AT_MARK) this.#marks[MAX_MARKS * this.#count + marks++] = at + 1;
    }
    return state & EVENT_BITS;
  }
}
