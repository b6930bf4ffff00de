import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KnownLines } from '../../../connectors/formats/text/known-lines.ts';
import { addNumber, emptyRange, holdsOnlyDoubles } from '../../../connectors/formats/text/number-range.ts';
import { isRoundedDouble } from '../../../connectors/formats/text/rounded-double.ts';
import { TextWindow } from '../../../connectors/formats/text/windows.ts';

const { pattern: patterns } = fc.letrec<{ pattern: string; item: string }>((tie) => ({
  pattern: fc
    .array(fc.array(tie('item'), { maxLength: 3 }), { minLength: 1, maxLength: 3 })
    .map((choices) => `(?:${choices.map((items) => items.join('')).join('|')})`),
  item: fc
    .tuple(
      fc.oneof({ maxDepth: 1 }, fc.constantFrom('a', 'B', '\\d', '[^a\\n]', '[é€]', '\\x2c', 'Ж'), tie('pattern')),
      fc.constantFrom('', '', '?', '*', '+', '{2}', '{0,2}', '{1,}'),
    )
    .map((parts) => parts.join('')),
}));
const lines = fc.array(fc.string({ unit: fc.constantFrom(...'aAbB1,é€Жж語'), maxLength: 4 }), {
  minLength: 30,
  maxLength: 60,
});

test("lines are known as JavaScript's own engine says, in every lane and block", () => {
  const property = fc.property(patterns, patterns, lines, (known, except, some) => {
    const isKnown = some.map(
      (line) => new RegExp(`^${known}$`).test(line) && !new RegExp(`^${except},`, 'i').test(line),
    );
    const window = new TextWindow(`${some.join('\n')}\n`.repeat(600), true, 1);
    const found = new KnownLines();
    found.use({ known: `${known}\\n`, except: `${except},` }, false);
    for (let [line, offset] = [0, 0]; offset < window.text.length; ) {
      const { count } = found.runAt(window, offset);
      for (let at = 0; at <= count && offset < window.text.length; at++, line++) {
        if (isKnown[line % some.length] !== at < count) return false;
        offset += some[line % some.length].length + 1;
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test('arithmetic takes a long number for a double only if printing does', () => {
  const numbers = fc.tuple(fc.integer({ min: 1, max: 1e9 }), fc.integer({ min: 3, max: 11 }), fc.nat(9), fc.boolean());
  let quick = 0;
  for (const [seed, scale, digit, isLonger] of fc.sample(numbers, { seed: 1, numRuns: 30_000, unbiased: true })) {
    const text = (seed / 7 / 10 ** scale + 1e-5).toPrecision(isLonger ? 17 : 16).slice(0, -1) + digit;
    const isDouble = addNumber(emptyRange(), text);
    quick += Number(isRoundedDouble(text, 0, text.length));
    if (holdsOnlyDoubles(`a,${text},b`, 0, text.length + 4) !== isDouble) expect.fail(text);
  }
  expect(quick).toBeGreaterThan(10_000);
});
