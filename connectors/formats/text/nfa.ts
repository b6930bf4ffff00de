import { getOrCreate, SpringbokError } from '../../../base/index.ts';

/** A step of a nondeterministic automaton. One that has no `chars` reads nothing. */
export interface NfaNode {
  readonly id: number;
  readonly next: NfaNode[];
  readonly chars?: RegExp;
  readonly isMark?: boolean;
  /** The pattern that ends here. */
  readonly ends?: RegExp;
}

/** In a pattern, a place whose offset is wanted. */
export const MARK = '()';

/** Makes the nodes for a part of a pattern, given what follows it. */
type Part = (next: NfaNode) => NfaNode;

const TOKENS = /\(\?:|\(\)|\{\d+,?\d*\}|\[(?:\\.|[^\]\\])*\]|\\x..|\\u....|\\?./gs;
const COUNTS: Readonly<Record<string, string>> = { '*': '{0,}', '+': '{1,}', '?': '{0,1}' };

/** Thompson's construction, for the syntax that patterns.ts describes. */
export class Nfa {
  readonly starts: readonly NfaNode[];
  /** Each matches one character. */
  readonly charSets = new Map<string, RegExp>();
  #nodeCount = 0;

  constructor(patterns: readonly RegExp[]) {
    this.starts = patterns.map((pattern) => {
      const tokens = (pattern.source.match(TOKENS) ?? []).reverse();
      return this.#choices(tokens, pattern.flags)(this.#node([], { ends: pattern }));
    });
  }

  /** These nodes, and all that they lead to without reading. */
  static closure(nodes: readonly NfaNode[]): NfaNode[] {
    const reached = new Set(nodes);
    for (const { chars, next } of reached) if (!chars) for (const node of next) reached.add(node);
    return [...reached].filter(({ chars, isMark, ends }) => chars || isMark || ends).sort((a, b) => a.id - b.id);
  }

  #node(next: NfaNode[], { chars, isMark, ends }: Partial<NfaNode> = {}): NfaNode {
    return { id: this.#nodeCount++, next, chars, isMark, ends };
  }

  /** Takes tokens from the end of the list, up to and with a closing bracket. */
  #choices(tokens: string[], flags: string): Part {
    const choices: Part[][] = [[]];
    for (let token = tokens.pop(); token !== undefined && token !== ')'; token = tokens.pop()) {
      const parts = choices.at(-1) as Part[];
      const count = /^\{(\d+)(,?)(\d*)\}$/.exec(COUNTS[token] ?? token);
      if (token === '|') choices.push([]);
      else if (token === '(?:') parts.push(this.#choices(tokens, flags));
      else if (!count) parts.push(this.#atom(token, flags));
      else {
        const most = count[2] ? Number(count[3] || Infinity) : Number(count[1]);
        parts.push(this.#repeat(parts.pop() as Part, Number(count[1]), most));
      }
    }
    return (next) => this.#node(choices.map((parts) => parts.reduceRight((rest, part) => part(rest), next)));
  }

  #atom(token: string, flags: string): Part {
    if (token === MARK) return (next) => this.#node([next], { isMark: true });
    if (/^([(^$]|\\[bBk1-9])$/.test(token)) throw new SpringbokError('INTERNAL', `A pattern of lines has ${token}`);
    const chars = getOrCreate(this.charSets, `${flags}/${token}`, () => new RegExp(token, flags));
    return (next) => this.#node([next], { chars });
  }

  #repeat(part: Part, least: number, most: number): Part {
    return (next) => {
      let start = this.#node([next]);
      if (most === Infinity) start.next.push(part(start));
      else for (let count = least; count < most; count++) start = this.#node([part(start), next]);
      for (let count = 0; count < least; count++) start = part(start);
      return start;
    };
  }
}
