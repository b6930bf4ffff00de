import { afterAll, expect, it } from 'vitest';
import { Session } from '../../../coordinator/index.ts';
import { ask } from '../../support/answers.ts';

const session = await Session.open({ threads: 1, dialect: 'impala' });
afterAll(() => session.close());

let seed = 7;
function below(limit: number) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

/** The digits of a decimal without its point. Half have as many as they may. */
function someDigits(most: number) {
  const digits = Array.from({ length: below(2) ? most : 1 + below(most) }, () => 1 + below(9)).join('');
  return BigInt(digits) * (below(2) ? 1n : -1n);
}

const magnitude = (value: bigint) => (value < 0n ? -value : value);
const spelt = (digits: bigint, scale: number) => {
  const padded = String(magnitude(digits)).padStart(scale + 1, '0');
  return `${digits < 0n ? '-' : ''}${padded.slice(0, padded.length - scale)}.${padded.slice(padded.length - scale)}`;
};

// The last number is the scale of Impala's quotient.
it.each([
  [9, 2, 5, 1, 8],
  [15, 2, 15, 2, 18],
  [18, 0, 9, 9, 10],
  [18, 4, 10, 0, 15],
  [19, 18, 9, 2, 28],
  [14, 14, 14, 3, 29],
  [38, 2, 19, 0, 6],
  [38, 0, 38, 0, 6],
  [20, 10, 38, 38, 6],
  [38, 38, 38, 38, 6],
  [38, 38, 10, 0, 38],
  [2, 1, 38, 20, 17],
  [38, 30, 38, 4, 26],
])("DECIMAL(%i,%i) / DECIMAL(%i,%i) agrees with JavaScript's integers", async (p1, s1, p2, s2, scale) => {
  const cases = Array.from({ length: 200 }, () => {
    const [a, b] = [someDigits(p1), someDigits(p2)];
    const quotient = (2n * magnitude(a) * 10n ** BigInt(scale + s2 - s1) + magnitude(b)) / (2n * magnitude(b));
    return { a, b, quotient: a < 0n === b < 0n ? quotient : -quotient };
  }).filter(({ quotient }) => magnitude(quotient) < 10n ** 38n);
  const { rows, types } = await ask(
    session,
    `SELECT cast(a AS DECIMAL(${p1},${s1})) / cast(b AS DECIMAL(${p2},${s2}))
     FROM (VALUES ${cases.map(({ a, b }) => `('${spelt(a, s1)}', '${spelt(b, s2)}')`)}) t(a, b)`,
  );
  expect(types[0]).toMatch(`,${scale})`);
  expect(cases.length).toBeGreaterThan(100);
  expect(rows.map(([value]) => BigInt(value.replace('.', '')))).toEqual(cases.map(({ quotient }) => quotient));
});

it.each([
  [17, 12],
  [6, 2],
])(
  'a quotient of %i digits that ends in a half is rounded away from zero, and one just short of it is not',
  async (long, divisorDigits) => {
    const cases = Array.from({ length: 300 }, () => {
      const [odd, half, short] = [2n * magnitude(someDigits(long)) + 1n, someDigits(divisorDigits), BigInt(below(2))];
      return { a: odd * magnitude(half) - short, b: 2_000_000n * half, quotient: (odd + 1n) / 2n - short };
    });
    const { rows } = await ask(
      session,
      `SELECT cast(a AS DECIMAL(38,0)) / cast(b AS DECIMAL(38,0)) FROM (VALUES ${cases.map(({ a, b }) => `('${a}', '${b}')`)}) t(a, b)`,
    );
    expect(rows.flat()).toEqual(cases.map(({ b, quotient }) => spelt(b < 0n ? -quotient : quotient, 6)));
  },
);

// As in Impala, the DOUBLE is multiplied by a power of ten and rounded.
it.each([
  ['d / 3.7', 16, (digits: bigint) => [digits * 10n, 37n]],
  ['1.0 / d', 20, (digits: bigint) => [10n ** 40n, digits]],
])("%s of a DOUBLE agrees with JavaScript's integers", async (expression, scale, fractionOf) => {
  const doubles = Array.from({ length: 300 }, () => Number(`${someDigits(15)}e-${below(15)}`));
  const { rows } = await ask(
    session,
    `SELECT ${expression} FROM (SELECT cast(s AS DOUBLE) AS d FROM (VALUES ${doubles.map((one) => `('${one}')`)}) t(s)) u`,
  );
  const expected = doubles.map((one) => {
    const [a, b] = fractionOf(BigInt(Math.round(Math.abs(one) * Number(`1e${scale}`))));
    return spelt((BigInt(Math.sign(one)) * (2n * a + b)) / (2n * b), scale);
  });
  expect(rows.flat()).toEqual(expected);
});
