import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SpringbokError } from '../../../base/index.ts';
import { parsePattern } from '../../../connectors/formats/log/pattern.ts';
import { useInputs } from '../inputs/support.ts';

const { harness, python } = useInputs();

const JUDGE = `
import json, re, warnings
warnings.simplefilter('ignore')
def groups(pattern, lines):
    try:
        compiled = re.compile(pattern, re.ASCII | re.DOTALL)
    except re.error:
        return None
    return [match and match.groups() for match in map(compiled.fullmatch, lines)]
print(json.dumps([groups(*case) for case in json.load(open('cases.json'))]))
`;

const ATOMS = String.raw`a b . \S \s \d \w \W \b \- \" - ] } { é 😀 \x61 [ab] [^a] []a] [^]] [a-] [\s\d] [^\S] [\]-a] ^ $`;
const { sequence } = fc.letrec<{ sequence: string; atom: string }>((tie) => ({
  atom: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(...ATOMS.split(' '), ' ', '.', '.'),
    fc
      .tuple(fc.constantFrom('(', '(', '(', '(?:', '(?!'), fc.array(tie('sequence'), { minLength: 1, maxLength: 2 }))
      .map(([open, choices]) => `${open}${choices.join('|')})`),
  ),
  sequence: fc
    .array(fc.tuple(tie('atom'), fc.constantFrom('', '', '', '*', '+', '?', '*?', '??', '{1,2}')), { maxLength: 3 })
    .map((items) => items.flat().join('')),
}));
const line = fc.string({ unit: fc.constantFrom(...'aab1 -]"é😀\u00a0\u2028'), maxLength: 4 });

function ourGroups(source: string, lines: readonly string[]) {
  try {
    const { names, compile } = parsePattern(source, 'It', true);
    const { matcher, places } = compile([...names.keys()]);
    return lines.map((text) => matcher.exec(text)).map((match) => match && places.map((at) => match[at] ?? null));
  } catch (error) {
    if (!(error instanceof SpringbokError)) throw error;
  }
}

test("a pattern that both accept gives the groups that Python's re gives", async () => {
  const numRuns = Number(process.env.FUZZ_CASES ?? 1500);
  const cases = fc.sample(fc.tuple(sequence, fc.array(line, { minLength: 20, maxLength: 20 })), { numRuns, seed: 1 });
  harness.write('cases.json', JSON.stringify(cases));
  const expected = JSON.parse(await python(JUDGE));
  const compared = cases.flatMap(([source, lines], index) => {
    const ours = ourGroups(source, lines);
    return ours && expected[index] ? [{ source, lines, ours, theirs: expected[index] }] : [];
  });
  expect(compared.length).toBeGreaterThan(numRuns / 2);
  const different = compared.flatMap(({ source, lines, ours, theirs }) => {
    const at = lines.findIndex((_, index) => JSON.stringify(ours[index]) !== JSON.stringify(theirs[index]));
    return at < 0 ? [] : JSON.stringify([source, lines[at], ours[at], theirs[at]]);
  });
  expect(different.sort((one, other) => one.length - other.length).slice(0, 20)).toEqual([]);
});

test.each([
  [String.raw`\A(\p{Alpha}+)\Q.*\E([[:digit:]\p{Punct}]+)\z`, 'ab.*1!', ['ab', '1!']],
  [String.raw`(?i)(a)(\p{L})\t`, 'Aé\t', ['A', 'é']],
  ['a(.*)?', 'a', ['']],
])("Java's and POSIX's spellings in %s", (source, text, groups) => expect(ourGroups(source, [text])).toEqual([groups]));
