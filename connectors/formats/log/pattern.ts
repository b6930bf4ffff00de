import { messageOf, SpringbokError } from '../../../base/index.ts';

// People bring patterns from Java, Python, Perl and JavaScript. A pattern is written anew for JavaScript's engine, so
// that it means what it means in Java, and whatever would mean something else there is refused.

export interface CompiledPattern {
  readonly matcher: RegExp;
  /** Where a match holds each of the captured groups. */
  readonly places: readonly number[];
}

/** A pattern that must match a whole line. */
export interface LinePattern {
  /** Of its capturing groups, in their order. */
  readonly names: ReadonlyArray<string | undefined>;
  /** Captures only these groups, which is quicker. */
  compile(groups: readonly number[]): CompiledPattern;
}

const MAX_PATTERN_LENGTH = 20_000;
const MAX_DEPTH = 100;

const PUNCTUATION = '!-\\/:-@\\[-`\\{-~';
/** Java's `\p{Alpha}` and POSIX's `[:alpha:]`. */
const NAMED_CLASSES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    ...{ alpha: 'A-Za-z', digit: '0-9', alnum: '0-9A-Za-z', lower: 'a-z', upper: 'A-Z', xdigit: '0-9A-Fa-f' },
    ...{ space: '\\t-\\r ', blank: ' \\t', punct: PUNCTUATION, graph: '!-~', print: ' -~', ascii: '\\x00-\\x7f' },
    ...{ cntrl: '\\x00-\\x1f\\x7f', word: '\\w' },
  }),
);
/** JavaScript's own `\s` takes Unicode's spaces too, such as the one that does not break. */
const SPACE_CLASSES: Readonly<Record<string, string>> = { s: '\\t-\\r ', S: '\\x00-\\x08\\x0e-\\x1f!-\\u{10ffff}' };
const ANCHORS: Readonly<Record<string, string>> = {
  '^': '^',
  $: '$',
  '\\A': '^',
  '\\z': '$',
  '\\Z': '$',
  '\\b': '\\b',
  '\\B': '\\B',
};
const CONTROLS: Readonly<Record<string, string>> = { a: '\x07', e: '\x1b', f: '\f', n: '\n', r: '\r', t: '\t' };

const literal = (sign: string): string => `\\u{${(sign.codePointAt(0) as number).toString(16)}}`;

class Translator {
  /** A number stands for the opening bracket of that capturing group. */
  readonly parts: Array<string | number> = [];
  readonly names: Array<string | undefined> = [];
  /** The groups that lie within a group that repeats. */
  readonly repeated = new Set<number>();
  readonly #refuse: (problem: string) => never;
  #rest: string;

  constructor(source: string, refuse: (problem: string) => never) {
    this.#rest = source;
    this.#refuse = refuse;
    this.#choices(0);
    if (this.#rest !== '') refuse('closes a bracket that is not open');
  }

  #take(pattern: RegExp): RegExpExecArray | undefined {
    const match = pattern.exec(this.#rest) ?? undefined;
    if (match) this.#rest = this.#rest.slice(match[0].length);
    return match;
  }

  #unsupported(pattern: RegExp, what: string): void {
    const found = this.#take(pattern);
    if (found) this.#refuse(`has ${what}, ${found[0]}, which is not supported`);
  }

  /** This and the next two tell whether what they have taken can match no text. */
  #choices(depth: number): boolean {
    let [mayBeEmpty, lastMayBeEmpty] = [false, true];
    while (!/^(\)|$)/.test(this.#rest)) {
      if (this.#take(/^\|/)) {
        this.parts.push('|');
        [mayBeEmpty, lastMayBeEmpty] = [mayBeEmpty || lastMayBeEmpty, true];
      } else lastMayBeEmpty = this.#item(depth) && lastMayBeEmpty;
    }
    return mayBeEmpty || lastMayBeEmpty;
  }

  #item(depth: number): boolean {
    const [start, groupsBefore] = [this.parts.length, this.names.length];
    const mayBeEmpty = this.#atom(depth);
    this.#unsupported(/^([*+?]|\{\d+,?\d*\})\+/, 'a possessive quantifier');
    const [text = '', count = '', isLazy] = this.#take(/^([*+?]|\{\d+,?\d*\})(\?)?/) ?? [];
    const isOptional = count === '?' || count === '{0,1}';
    if (isOptional && mayBeEmpty) {
      // JavaScript would skip an optional group that matches no text, and so give NULL for an empty text.
      this.parts.splice(start, 0, isLazy ? '(?:|' : '(?:');
      this.parts.push(isLazy ? ')' : '|)');
    } else this.parts.push(text);
    if (count && !isOptional) {
      // Engines differ on whether a last turn may match no text.
      if (mayBeEmpty)
        this.#refuse(`repeats with ${count} something that can match no text, which engines read differently`);
      const inner = groupsBefore + (typeof this.parts[start] === 'number' ? 1 : 0);
      for (let group = inner; group < this.names.length; group++) this.repeated.add(group);
    }
    return mayBeEmpty || /^([*?]|\{0+\D)/.test(count);
  }

  #atom(depth: number): boolean {
    this.#unsupported(/^(\\[1-9]|\\k<\w*>|\(\?P=\w*\))/, 'a back reference');
    this.#unsupported(/^\{,\d+\}/, 'a count with no least number');
    this.#unsupported(/^([*+?]|\{\d+,?\d*\})/, 'a count of nothing');
    if (this.#rest.startsWith('(')) return this.#group(depth + 1);
    const anchor = ANCHORS[this.#take(/^([$^]|\\[AzZbB])/)?.[0] ?? ''];
    this.parts.push(anchor ?? this.#take(/^[\w .]/)?.[0] ?? this.#text());
    return anchor !== undefined;
  }

  #group(depth: number): boolean {
    if (depth > MAX_DEPTH) this.#refuse(`nests groups past the limit of ${MAX_DEPTH} levels`);
    const plain = this.#take(/^\(\?(:|<?[=!])/)?.[0];
    const name = plain ? undefined : this.#take(/^\(\?P?<([\p{L}_][\p{L}\p{N}_]*)>/u)?.[1];
    if (!plain && !name) {
      this.#unsupported(/^\(\?[^():]{0,12}[):]?/, 'a kind of group');
      this.#take(/^\(/);
    }
    this.parts.push(plain ?? this.names.push(name) - 1);
    const mayBeEmpty = this.#choices(depth);
    if (!this.#take(/^\)/)) this.#refuse('has a ( that is not closed');
    this.parts.push(')');
    return mayBeEmpty || /[=!]/.test(plain ?? '');
  }

  #text(): string {
    if (this.#take(/^\[/)) return this.#characterClass();
    const quoted = this.#take(/^\\Q(.+?)(\\E|$)/s)?.[1];
    if (quoted !== undefined) return [...quoted].map(literal).join('');
    const members = this.#members();
    return members ? `[${members}]` : this.#character();
  }

  #characterClass(): string {
    let text = this.#take(/^\^/) ? '[^' : '[';
    do {
      if (this.#rest === '') this.#refuse('has a [ that is not closed');
      const members = this.#members();
      // Java takes these for a union and an intersection, and other engines for characters.
      if (!members && /^(\[|&&)/.test(this.#rest)) this.#refuse('has [ or && within [ ]. Put a backslash before it');
      text += members ?? this.#character();
      if (!members && this.#take(/^-(?!\]|\\[dDwWsSpP]|$)/)) text += `-${this.#character()}`;
    } while (!this.#take(/^\]/));
    return `${text}]`;
  }

  /** A set of characters that has a name, as it is written within a class. */
  #members(): string | undefined {
    const [text, letter, posix, property] = this.#take(/^(?:\\([dDwWsS])|\[:(\w+):\]|\\[pP]\{([\w=]+)\})/) ?? [];
    if (text === undefined) return undefined;
    if (letter) return SPACE_CLASSES[letter] ?? text;
    const named = NAMED_CLASSES.get((posix ?? property ?? '').toLowerCase());
    if (posix ? !named : named && text.startsWith('\\P')) this.#refuse(`has ${text}, which is not supported`);
    return named ?? text;
  }

  #character(): string {
    const code = this.#take(/^\\(?:x([\da-fA-F]{2})|x\{([\da-fA-F]{1,5})\}|u([\da-fA-F]{4}))/)?.slice(1);
    if (code) return `\\u{${code.find(Boolean)}}`;
    const octal = this.#take(/^\\0([0-7]{1,2}(?![0-7]))/)?.[1];
    if (octal) return literal(String.fromCharCode(Number.parseInt(octal, 8)));
    const control = this.#take(/^\\([aefnrt])/)?.[1];
    if (control) return literal(CONTROLS[control] as string);
    this.#unsupported(/^\\([A-Za-z\d]|$)/, 'an escape');
    return literal(this.#take(/^\\?(.)/su)?.[1] as string);
  }
}

/** `subject` names the pattern in errors. Its columns are its named groups, or with `byPosition` all its groups. */
export function parsePattern(source: string, subject: string, byPosition = false): LinePattern {
  const refuse = (problem: string): never => {
    throw new SpringbokError('INVALID_QUERY', `${subject} ${problem}`);
  };
  if (source.length > MAX_PATTERN_LENGTH) refuse(`is longer than the limit of ${MAX_PATTERN_LENGTH} characters`);
  // A line has no line ends, so of these flags only `i` changes anything.
  const flags = /^(?:\^?\(\?[ims]+\))+/.exec(source)?.[0] ?? '';
  const { parts, names, repeated } = new Translator(source.slice(flags.length), refuse);
  // At each turn JavaScript forgets what the last turn captured, where other engines keep it.
  const lost = [...repeated].find((group) => byPosition || names[group]);
  if (lost !== undefined) refuse(`has group ${names[lost] ?? lost + 1} within a group that repeats. Capture all turns`);
  const compile: LinePattern['compile'] = (groups) => {
    const captured = groups.toSorted((one, other) => one - other);
    const text = parts.map((part) => (typeof part === 'string' ? part : captured.includes(part) ? '(' : '(?:'));
    const whole = text.join('');
    // A last `.*` that is not captured takes any rest of a line, so that need not be read.
    const start = parts.includes('|') ? whole : whole.replace(/(\.\*|\(\?:\.\*\))$/, '');
    try {
      const matcher = new RegExp(`^(?:${start})${start === whole ? '$' : ''}`, flags.includes('i') ? 'isu' : 'su');
      return { matcher, places: groups.map((group) => captured.indexOf(group) + 1) };
    } catch (error) {
      return refuse(`is not a regular expression: ${messageOf(error).split(': ').at(-1)}`);
    }
  };
  compile([]);
  return { names, compile };
}
