import { wordSet } from '../../../base/index.ts';
import { PlacedError } from '../placed-error.ts';
import { ADDED_FUNCTIONS } from './functions/index.ts';
import type { Source } from './source.ts';

const NO_SUCH_FUNCTION =
  /^(Catalog Error: (\w+) Function with name "?(\w+)"? does not exist!)(?:\s+Did you mean "([^"]*)"\?)?/;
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

/** The error with what the user probably meant. */
export function withAdvice({ complaint }: PlacedError, source: Source, tableFunctions: readonly string[]): PlacedError {
  const index = source.tokens.findLastIndex(({ start }) => start <= complaint.position);
  const tidied = complaint.problem.replace('Candidate bindings: : ', 'Candidate bindings: ');
  let problem = withNearFunction(tidied, tableFunctions);
  const slip = problem.startsWith('Parser Error: syntax error') ? findSlip(source, index) : undefined;
  if (slip) problem += `. Did you mean ${slip.keyword} for "${source.tokens[slip.at]?.text}"?`;
  if (problem.startsWith('Binder Error: Referenced column') && source.tokens[index]?.text.startsWith('"')) {
    problem += '\nDouble quotes are for names. Text goes in single quotes';
  }
  return new PlacedError(source.text, { ...complaint, problem });
}
