import { RE2JS } from 're2js';

// Decides whether the match that a pattern prefers is always its longest, by running RE2's program over every kind of text.

/** As in Go's regexp/syntax. */
interface Instruction {
  readonly op: number;
  readonly out: number;
  /** The less preferred branch, or the conditions of an assertion. */
  readonly arg: number;
  readonly runes: ArrayLike<number>;
  matchRune(rune: number): boolean;
}

interface Program {
  readonly inst: readonly Instruction[];
  readonly start: number;
  /** The conditions that hold at the start of every match. */
  startCond(): number;
}

const OP = { alt: 1, altMatch: 2, assertion: 4, fail: 5, match: 6, firstRune: 8 } as const;
const AT = { lineStart: 1, lineEnd: 2, start: 4, end: 8, boundary: 16, noBoundary: 32 } as const;
const [EDGE, NEWLINE, LETTER, SPACE] = [-1, 10, 97, 32];
const KINDS = [EDGE, NEWLINE, LETTER, SPACE];
/** Some tenths of a second. */
const MAX_STEPS = 1.5e6;

/** The one of `KINDS` that assertions take a character for. */
const kindOf = (rune: number): number =>
  rune === EDGE || rune === NEWLINE ? rune : rune < 128 && /\w/.test(String.fromCharCode(rune)) ? LETTER : SPACE;

function conditionsBetween(before: number, after: number): number {
  const side = (kind: number, line: number, text: number): number =>
    kind === EDGE ? line | text : kind === NEWLINE ? line : 0;
  const boundary = (before === LETTER) === (after === LETTER) ? AT.noBoundary : AT.boundary;
  return side(before, AT.lineStart, AT.start) | side(after, AT.lineEnd, AT.end) | boundary;
}

function programOf(pattern: string): Program | undefined {
  try {
    return RE2JS.compile(pattern).re2().prog as Program;
  } catch {
    return undefined;
  }
}

/** One character of each set that the program cannot tell apart. */
function alphabetOf({ inst }: Program): number[] {
  const tests = [
    ...new Map(inst.filter(({ op }) => op >= OP.firstRune).map((one) => [`${one.arg} ${one.runes}`, one])).values(),
  ];
  const bounds = new Set(tests.flatMap(({ runes }) => Array.from(runes)));
  // A single rune may stand for both of its cases.
  const cased = [...bounds].map((rune) => String.fromCodePoint(rune).toLowerCase().codePointAt(0) ?? rune);
  const runes = [...Array(128).keys(), ...bounds, ...cased].flatMap((rune) => [rune, rune + 1]);
  return [
    ...new Map(runes.map((rune) => [`${kindOf(rune)}${tests.map((test) => +test.matchRune(rune))}`, rune])).values(),
  ];
}

const isMatch = ({ op }: Instruction): boolean => op === OP.match;
const waits = (one: Instruction): boolean => isMatch(one) || one.op >= OP.firstRune;

/** The instructions that some threads reach without a character, from the most preferred. */
function reachedFrom({ inst }: Program, threads: readonly number[], conditions: number): Instruction[] {
  const reached = new Set<Instruction>();
  const pending = threads.toReversed();
  for (let at = pending.pop(); at !== undefined; at = pending.pop()) {
    const one = inst[at] as Instruction;
    if (reached.has(one) || one.op === OP.fail || (one.op === OP.assertion && one.arg & ~conditions)) continue;
    reached.add(one);
    if (one.op <= OP.altMatch) pending.push(one.arg);
    if (!waits(one)) pending.push(one.out);
  }
  return [...reached].filter(waits);
}

const after = (threads: readonly Instruction[], rune: number): number[] =>
  threads.filter((one) => !isMatch(one) && one.matchRune(rune)).map(({ out }) => out);

/** False too if the pattern is invalid, or too involved to tell. */
export function prefersLongest(pattern: string): boolean {
  const program = programOf(pattern);
  if (!program) return false;
  const alphabet = alphabetOf(program);
  // A match ends the threads that are less preferred than it. Those are `dropped`, and must find no match of their own.
  const states = new Map(
    KINDS.map((before) => [`${before}`, { before, kept: [program.start], dropped: [] as number[] }]),
  );
  let steps = 0;
  for (const { before, kept, dropped } of states.values()) {
    for (const kind of KINDS) {
      const conditions = conditionsBetween(before, kind);
      const [live, lost] = [reachedFrom(program, kept, conditions), reachedFrom(program, dropped, conditions)];
      const matchAt = live.findIndex(isMatch);
      if (matchAt < 0 && lost.some(isMatch)) return false;
      if (matchAt >= 0) lost.push(...live.splice(matchAt));
      for (const rune of alphabet.filter((one) => kindOf(one) === kind)) {
        const next = { before: kind, kept: after(live, rune), dropped: [...new Set(after(lost, rune))].sort() };
        const key = `${kind} ${next.kept} ${next.dropped}`;
        if (!states.has(key)) states.set(key, next);
        steps += live.length + lost.length + 10;
      }
    }
    if (steps > MAX_STEPS) return false;
  }
  return true;
}

/** Whether a match, taken out of its text, matches in the same way. */
export function ignoresSurroundings(pattern: string): boolean {
  const program = programOf(pattern);
  const certain = (program?.startCond() ?? 0) & AT.start;
  return program?.inst.every(({ op, arg }) => op !== OP.assertion || arg === certain) ?? false;
}
