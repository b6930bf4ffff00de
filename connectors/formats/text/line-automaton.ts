import { getOrCreate } from '../../../base/index.ts';
import { Nfa, type NfaNode } from './nfa.ts';

/** Each is matched at a line's start. The line includes its line feed. */
export interface LinePatterns {
  readonly known: string;
  /** In any letter case: a line that is not known after all. */
  readonly except?: string;
  /** In any letter case: a known line that the reader tells from the others. */
  readonly tagged?: string;
}

// A state is the offset of its row in the table. Its low bits say what entering it means, and are odd if anything.
export const EVENT_BITS = 15;
export const [AT_MARK, UNSURE_END, UNKNOWN_END, KNOWN_END, TAGGED_END] = [1, 3, 5, 7, 9];
/** Where every transition leads until it is worked out. It waits for the line's end. */
export const UNSURE = 0;

const LF = 0x0a;
const [ASCII, SYMBOLS] = [128, 256];
/** Rows that are a power of two apart would compete for the same lines of the processor's cache. */
const ROW_LENGTH = SYMBOLS + EVENT_BITS + 1;
/** About 32 MB. Lines that need more states are unknown. */
const MAX_STATES = 30_000;

/** A deterministic automaton over lines, whose states are worked out as lines need them. */
export class LineAutomaton {
  /** The next state is at a state plus a symbol. */
  table = new Int32Array(64 * ROW_LENGTH);
  readonly start: number;
  readonly #nfa: Nfa;
  readonly #patterns: readonly RegExp[];
  readonly #states = new Map<string, number>();
  readonly #nodesByRow: Array<readonly NfaNode[]> = [[]];
  readonly #lineStarts = new Map<number, number>();
  /** Other characters than ASCII's share a symbol if the patterns treat them alike. */
  readonly #symbols = new Uint8Array(1 << 16);
  readonly #symbolsByTraits = new Map<string, number>();

  constructor({ known, except = '[]', tagged = '[]' }: LinePatterns) {
    this.#patterns = [new RegExp(known), new RegExp(except, 'i'), new RegExp(tagged, 'i')];
    this.#nfa = new Nfa(this.#patterns);
    const first = Nfa.closure(this.#nfa.starts);
    for (const end of [UNSURE_END, UNKNOWN_END, KNOWN_END, TAGGED_END])
      this.#lineStarts.set(end, this.#addRow(first, end));
    for (const state of this.#lineStarts.values()) this.table[state + LF] = this.#lineStartAfter(first);
    this.start = this.#lineStarts.get(UNSURE_END) as number;
    this.table[UNSURE + LF] = this.start;
  }

  /** Past the last symbol, a character passes for NUL, which no known line holds. */
  symbolOf(code: number): number {
    if (code < ASCII) return code;
    if (this.#symbols[code] === 0) {
      const char = String.fromCharCode(code);
      const traits = Array.from(this.#nfa.charSets.values(), (chars) => Number(chars.test(char))).join('');
      const symbol = getOrCreate(this.#symbolsByTraits, traits, () => ASCII + this.#symbolsByTraits.size);
      if (symbol < SYMBOLS) this.#symbols[code] = symbol;
    }
    return this.#symbols[code] as number;
  }

  /** The state after a character, which is `UNSURE` only if there is no room for it. */
  step(state: number, code: number): number {
    const symbol = this.symbolOf(code);
    const known = this.table[state + symbol] as number;
    return known !== UNSURE || this.#nodesByRow.length >= MAX_STATES ? known : this.#workOut(state, code, symbol);
  }

  #workOut(state: number, code: number, symbol: number): number {
    const nodes = after(this.#nodesByRow[Math.floor(state / ROW_LENGTH)] as NfaNode[], symbol && code);
    const next = getOrCreate(this.#states, nodes.map(({ id }) => id).join(), () => {
      const added = this.#addRow(nodes, nodes.some(({ isMark }) => isMark) ? AT_MARK : 0);
      // Left for later, a line feed would lead to UNSURE, and so join two lines.
      this.table[added + LF] = this.#lineStartAfter(nodes);
      return added;
    });
    // The starts of a line differ only in what they tell of the line before.
    for (const from of state === this.start ? this.#lineStarts.values() : [state]) this.table[from + symbol] = next;
    return next;
  }

  #addRow(nodes: readonly NfaNode[], event: number): number {
    const offset = ROW_LENGTH * (this.#nodesByRow.push(nodes) - 1);
    if (offset === this.table.length) {
      const old = this.table;
      this.table = new Int32Array(2 * old.length);
      this.table.set(old);
    }
    return offset + event;
  }

  #lineStartAfter(nodes: readonly NfaNode[]): number {
    const last = after(nodes, LF);
    const [isKnown, isExcepted, isTagged] = this.#patterns.map((pattern) => last.some(({ ends }) => ends === pattern));
    return this.#lineStarts.get(!isKnown || isExcepted ? UNKNOWN_END : isTagged ? TAGGED_END : KNOWN_END) as number;
  }
}

/** A pattern that has ended stays matched for the rest of the line. */
function after(nodes: readonly NfaNode[], code: number): NfaNode[] {
  const char = String.fromCharCode(code);
  const reached: NfaNode[] = [];
  for (const node of nodes) {
    if (node.ends) reached.push(node);
    else if (node.chars?.test(char)) reached.push(node.next[0] as NfaNode);
  }
  return Nfa.closure(reached);
}
