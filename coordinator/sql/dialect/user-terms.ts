import { PlacedError } from '../placed-error.ts';
import type { Source } from './source.ts';
import type { Rendered } from './sql.ts';

const NO_SUCH_FORM = /^Binder Error: (No function matches|Could not choose a best candidate)/;
const MAX_EXCERPT = 60;

/** An error about rewritten SQL, moved to the user's text and without the words of the rewrite. */
export function inUserTerms({ complaint }: PlacedError, rendered: Rendered, { text, tokens }: Source): PlacedError {
  const origin = complaint.position < rendered.text.length ? rendered.originAt(complaint.position) : undefined;
  if (!origin) {
    const problem = complaint.problem.replace(/(syntax error at) or near .*/s, '$1 end of input');
    return new PlacedError(text, { ...complaint, problem, position: tokens.at(-1)?.end ?? 0 });
  }
  const written = text.slice(origin.start, origin.end).replace(/\s+/g, ' ');
  const excerpt = written.length > MAX_EXCERPT ? `${written.slice(0, MAX_EXCERPT)}...` : written;
  let { problem } = complaint;
  if (problem.startsWith('Parser Error: syntax error at or near'))
    problem = `Parser Error: syntax error at or near "${excerpt}"`;
  else if (!origin.isCopy && NO_SUCH_FORM.test(problem))
    problem = `Binder Error: The operands of ${excerpt} have types that it does not take`;
  return new PlacedError(text, { ...complaint, problem, position: origin.start });
}
