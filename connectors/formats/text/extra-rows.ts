// What people write around a table, in CSV and in sheets alike. A row is left out only on proof; doubt is an error.

const TOTAL =
  /^(?:((?:grand |sub-? ?)totals?)|totals?|sum|summe|gesamt(?:summe)?|totaal|totale|合計|合计|总计|итого) *:?$/i;
const NOTE =
  /^([*†©#]+ |\*\p{L}|(sources?|notes?|quelle)\s*:|(generated|exported|printed|created)(:| (on|by|at|from)\b)|end of (report|file)|page \d+ of \d+)/iu;
const UNIT =
  /^(%|\p{Sc}[kKmM]?|°[CF]?|[kcmµμn]?(m[23²³]?|g|l|s|W|Wh|V|A|Hz|Pa)|m\/s|km\/h|min|h|t|lbs?|pcs|units|days|EUR|USD|GBP)$/u;
const BRACKETED = /^[([](.{1,20})[)\]]$/;
/** Amounts such as `($5.00)`, and words for a missing value. */
const VALUE = /^([\p{Sc}\d.,' -]*\d[\p{Sc}% ]*|none|blank|empty|unknown|missing|null|n\/?a|tbd|pending|not? .*)$/iu;
/** Fewer digits than this add up by chance, as in 100, 200 and a customer named Total with 300. */
const PROVING_DIGITS = 4;

export const isTotalLabel = (text: string): boolean => TOTAL.test(text.trim());

/** Unlike `Total` and `Sum`, `Subtotal` is nobody's name. */
export const isSureTotalLabel = (text: string): boolean => TOTAL.exec(text.trim())?.[1] !== undefined;

export const isWordedAsNote = (text: string): boolean => NOTE.test(text);

export const isSentence = (text: string): boolean => /\p{L}: |(\S+ ){4}/u.test(text);

export function isUnit(text: string): boolean {
  const [, inner] = BRACKETED.exec(text) ?? [];
  return inner === undefined ? UNIT.test(text) : !VALUE.test(inner);
}

/** A number in a row that is labelled as a total, and the numbers above it. */
export interface Claim {
  readonly amount: number;
  readonly terms: readonly number[];
}

export function addsUp({ amount, terms }: Claim): boolean {
  const sum = terms.reduce((partial, term) => partial + term, 0);
  // A total that was typed or exported may be rounded to cents.
  return Math.abs(sum - amount) <= 0.005 + 1e-12 * Math.abs(amount);
}

/** Whether every number is its column's sum, and chance cannot explain that. */
export function provesTotal(claims: readonly Claim[], hasSureLabel: boolean): boolean {
  if (claims.length === 0 || !claims.every(addsUp)) return false;
  const sums = claims.filter(({ terms }) => terms.filter(Boolean).length > 1);
  const digits = sums.map(({ amount }) =>
    amount
      .toFixed(2)
      .replace(/\D/g, '')
      .replace(/^0+|0+$/g, ''),
  );
  return hasSureLabel || digits.join('').length >= PROVING_DIGITS;
}
