import { addedFunctionNames } from '../function-names.ts';
import { PlacedError } from '../placed-error.ts';
import type { Source } from './source.ts';
import type { Rendered } from './sql.ts';

const NO_SUCH_FORM = /^Binder Error: (No function matches|Could not choose a best candidate)/;
const NO_SUCH_FUNCTION =
  /^(Catalog Error: \w+ Function with name "?(\w+)"? does not exist!)(?:\s+Did you mean "([^"]*)"\?)?/;
const MAX_EXCERPT = 60;

/** An error about rewritten SQL, moved to the user's text and without the words of the rewrite. */
export function inUserTerms({ complaint }: PlacedError, rendered: Rendered, { text, tokens }: Source): PlacedError {
  const origin = complaint.position < rendered.text.length ? rendered.originAt(complaint.position) : undefined;
  if (!origin) return new PlacedError(text, { ...complaint, position: tokens.at(-1)?.end ?? 0 });
  const written = text.slice(origin.start, origin.end).replace(/\s+/g, ' ');
  const excerpt = written.length > MAX_EXCERPT ? `${written.slice(0, MAX_EXCERPT)}...` : written;
  let { problem } = complaint;
  if (problem.startsWith('Parser Error: syntax error at or near'))
    problem = `Parser Error: syntax error at or near "${excerpt}"`;
  else if (!origin.isCopy && NO_SUCH_FORM.test(problem))
    problem = `Binder Error: The operands of ${excerpt} have types that it does not take`;
  return new PlacedError(text, { ...complaint, problem, position: origin.start });
}

/** The share of their pairs of adjacent letters that two names have in common. */
function likeness(a: string, b: string): number {
  const [left = [], right = []] = [a, b].map((name) =>
    [...` ${name}`].map((letter, index) => letter + (name[index] ?? ' ')),
  );
  return (2 * new Set(left.filter((pair) => right.includes(pair))).size) / (left.length + right.length);
}

/** The kernel suggests only its own functions. */
export function withNearFunction(error: PlacedError, { text, dialect }: Source): PlacedError {
  const [, sentence, name = '', suggested] = NO_SUCH_FUNCTION.exec(error.complaint.problem) ?? [];
  if (!sentence) return error;
  const likenessOf = (other: string): number => likeness(name.toLowerCase(), other);
  const candidates = [...(suggested ? [suggested] : []), ...addedFunctionNames(dialect)];
  const [nearest = ''] = candidates.toSorted((a, b) => likenessOf(b) - likenessOf(a));
  const problem =
    nearest === suggested || likenessOf(nearest) >= 0.5 ? `${sentence}\nDid you mean "${nearest}"?` : sentence;
  return new PlacedError(text, { ...error.complaint, problem });
}
