import fc from 'fast-check';
import { RE2JS } from 're2js';
import { afterAll, expect, it } from 'vitest';
import { connect } from '../../../coordinator/index.ts';
import { prefersLongest } from '../../../coordinator/sql/dialect/functions/match-order.ts';

const db = await connect({ threads: 1, dialect: 'impala' });
afterAll(() => db.close());

const { pattern } = fc.letrec<{ pattern: string; atom: string }>((tie) => ({
  atom: fc.oneof(
    { maxDepth: 1 },
    fc.constantFrom('a', 'b', 'ab', '.', '[^a]', ' '),
    tie('pattern').map((inner) => `(${inner})`),
  ),
  pattern: fc
    .array(
      fc.array(
        fc.oneof(
          {
            weight: 9,
            arbitrary: fc.tuple(tie('atom'), fc.constantFrom('', '', '', '', '+', '?', '*', '+?', '{1,2}')),
          },
          { weight: 1, arbitrary: fc.tuple(fc.constantFrom('^', '$', '\\b')) },
        ),
        { minLength: 1, maxLength: 2 },
      ),
      { minLength: 1, maxLength: 2 },
    )
    .map((choices) => choices.map((pieces) => pieces.flat().join('')).join('|')),
}));

const textsOf = (length: number): string[] =>
  length === 0 ? [''] : ['', ...textsOf(length - 1).flatMap((text) => [...'ab '].map((one) => text + one))];
const TEXTS = textsOf(4);

/** The first match in each text, by RE2's two rules. */
function matchesOf(regex: string) {
  const [preferred, longest] = [0, RE2JS.LONGEST_MATCH].map((flags) => {
    const compiled = RE2JS.compile(regex, flags);
    return TEXTS.map((text) => compiled.matcher(text)).map((matcher) => (matcher.find() ? matcher.group() : ''));
  });
  return { preferred, longest };
}

it('a pattern that is said to prefer the longest match does so', () => {
  const trusted = fc.sample(pattern, { numRuns: 1000, seed: 1 }).filter(prefersLongest);
  expect(trusted.length).toBeGreaterThan(500);
  for (const regex of trusted) {
    const { preferred, longest } = matchesOf(regex);
    expect(preferred.join(), regex).toBe(longest.join());
  }
});

it.each(['$1', 'pattern'])('with %s, a match is the longest or an error', async (written) => {
  const extract = async (regex: string, texts: string[]) => {
    const sql = `SELECT regexp_extract(s, ${written}, 0) AS found FROM (SELECT unnest($2) AS s, $1 AS pattern) t`;
    return (await db.rows(sql, [regex, texts])).map(({ found }) => found);
  };
  const doubtful = fc.sample(pattern, { numRuns: 200, seed: 2 }).filter((regex) => !prefersLongest(regex));
  for (const regex of doubtful.slice(0, 25)) {
    const { preferred, longest } = matchesOf(regex);
    const isAlike = (_: unknown, at: number) => preferred[at] === longest[at];
    expect(await extract(regex, TEXTS.filter(isAlike)), regex).toEqual(longest.filter(isAlike));
    const at = TEXTS.findIndex((text, index) => !isAlike(text, index));
    if (at < 0) continue;
    const [found] = await extract(regex, [TEXTS[at]]).catch((error) => [error.message]);
    if (found !== longest[at]) expect(found, regex).toContain('has a longer match');
  }
});

it.each([
  String.raw`^\s+|\s+$`,
  String.raw`(https?://)?(www\.)?([^/]+)`,
  String.raw`^(\S+) \[([^\]]+)\] "(GET|POST) (.*?) HTTP/1\.[01]" (\d{3}) (\d+|-)$`,
  String.raw`(?i)\b(chrome|safari)/(\d+)(\.\d+)?`,
])('%s needs no check of its matches', (regex) => expect(prefersLongest(regex)).toBe(true));
