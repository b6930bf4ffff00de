import { wordSet } from '../../../base/index.ts';
import { PlacedError } from '../placed-error.ts';
import { ADDED_FUNCTIONS } from './functions/index.ts';
import type { Source } from './source.ts';
import type { Rendered } from './sql.ts';

const NO_SUCH_FUNCTION =
  /^(Catalog Error: (\w+) Function with name "?(\w+)"? does not exist!)(?:\s+Did you mean "([^"]*)"\?)?/;
const MAX_EXCERPT = 60;
const KEYWORDS = [
  ...wordSet(`SELECT FROM WHERE GROUP ORDER HAVING LIMIT JOIN INNER LEFT RIGHT UNION DISTINCT BETWEEN WITH DESCRIBE
    EXPLAIN CREATE INSERT SHOW`),
];

/** The share of their pairs of adjacent letters that two names have in common. */
function likeness(a: string, b: string): number {
  const [left = [], right = []] = [a, b].map((name) =>
    [...` ${name}`].map((letter, index) => letter + (name[index] ?? ' ')),
  );
  return (2 * new Set(left.filter((pair) => right.includes(pair))).size) / (left.length + right.length);
}

/** Whether one letter too many or too few, a wrong one, or two in the wrong order make one word of the other. */
function isSlip(typed: string, word: string): boolean {
  const shortened = (text: string): string[] => [
    text,
    ...[...text].map((_, index) => text.slice(0, index) + text.slice(index + 1)),
  ];
  return Math.abs(typed.length - word.length) < 2 && shortened(typed).some((rest) => shortened(word).includes(rest));
}

/** The kernel suggests only its own functions. */
function withNearFunction(problem: string, tableFunctions: readonly string[]): string {
  const [, sentence, kind, name = '', suggested] = NO_SUCH_FUNCTION.exec(problem) ?? [];
  if (!sentence) return problem;
  const likenessOf = (other: string): number => likeness(name.toLowerCase(), other);
  const candidates = [...(kind === 'Table' ? tableFunctions : ADDED_FUNCTIONS), ...(suggested ? [suggested] : [])];
  const [nearest = ''] = candidates.toSorted((a, b) => likenessOf(b) - likenessOf(a));
  return nearest === suggested || likenessOf(nearest) >= 0.5 ? `${sentence}\nDid you mean "${nearest}"?` : sentence;
}

/** A mistyped keyword passes for a name, so the parser stops at it or just after it. */
function findSlip(source: Source, index: number): { at: number; keyword: string } | undefined {
  for (const at of [index - 1, index, index - 2]) {
    const word = source.at(at);
    const keyword = word.length > 2 && !KEYWORDS.includes(word) && KEYWORDS.find((one) => isSlip(word, one));
    if (keyword) return { at, keyword };
  }
  return undefined;
}

/** An error about rewritten SQL, moved to the user's text and without the words of the rewrite. */
export function inUserTerms({ complaint }: PlacedError, rendered: Rendered, { text, tokens }: Source): PlacedError {
  const origin = complaint.position < rendered.text.length ? rendered.originAt(complaint.position) : undefined;
  if (!origin) {
    const problem = complaint.reason === 'syntax' ? 'Parser Error: syntax error at end of input' : complaint.problem;
    return new PlacedError(text, { ...complaint, problem, position: tokens.at(-1)?.end ?? 0 });
  }
  const written = text.slice(origin.start, origin.end).replace(/\s+/g, ' ');
  const excerpt = written.length > MAX_EXCERPT ? `${written.slice(0, MAX_EXCERPT)}...` : written;
  let { problem } = complaint;
  if (complaint.reason === 'syntax') problem = `Parser Error: syntax error at or near "${excerpt}"`;
  else if (!origin.isCopy && complaint.reason === 'noOverload')
    problem = `Binder Error: The operands of ${excerpt} have types that it does not take`;
  return new PlacedError(text, { ...complaint, problem, position: origin.start });
}

/** A name in double quotes that could as well be text, as one beside a dot or in USING could not. */
function isLoneQuotedName(source: Source, index: number): boolean {
  const isInUsing = source.is(source.tokens.findLastIndex((_, at) => at < index && source.is(at, '(')) - 1, 'USING');
  return Boolean(source.tokens[index]?.text.startsWith('"')) && !source.is(index + 1, '.') && !isInUsing;
}

/** The error with what the user probably meant. */
export function withAdvice({ complaint }: PlacedError, source: Source, tableFunctions: readonly string[]): PlacedError {
  const index = source.tokens.findLastIndex(({ start }) => start <= complaint.position);
  const tidied = complaint.problem.replace('Candidate bindings: : ', 'Candidate bindings: ');
  let problem = withNearFunction(tidied, tableFunctions);
  const slip = complaint.reason === 'syntax' ? findSlip(source, index) : undefined;
  if (slip) problem += `. Did you mean ${slip.keyword} for "${source.tokens[slip.at]?.text}"?`;
  if (complaint.reason === 'unknownColumn' && isLoneQuotedName(source, index)) {
    problem += '\nDouble quotes are for names. Text goes in single quotes';
  }
  return new PlacedError(source.text, { ...complaint, problem });
}
