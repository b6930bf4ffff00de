// Sections, versions and lists of choices are spelled like decimals, but 1.1 is not 1.10. While all of a column's values
// could be such numbers, its evidence lists those that have two parts.

export const OUTLINE_INTEGER = '(?:0|[1-9]\\d{0,3})';
/** No amount is ruled out, but 4.05, 12000.5 and -1.5 are amounts. */
export const OUTLINE_NUMBER = new RegExp(`^${OUTLINE_INTEGER}(?:[.,](?:00?|[1-9]\\d?)|\\.)?$`);
/** A column with more distinct numbers holds amounts. */
export const MAX_OUTLINE_NUMBERS = 2000;

const partsOf = (text: string): [whole: string, part: string] => text.split(/[.,]/) as [string, string];

/** A value such as 1.20 that would become the same as another, 1.2. */
export function findClash(numbers: readonly string[]): string | undefined {
  const all = new Set(numbers);
  return numbers.find((text) => /[.,]\d0$/.test(text) && all.has(text.slice(0, -1)));
}

/** Whether a count runs through 1.10 from 1.9 or the like, and ends too soon for cents. */
export function isOutline(numbers: readonly string[]): boolean {
  const parts = numbers.map(partsOf);
  const started = new Set(parts.flatMap(([whole, part]) => (/^[1-9]$/.test(part) ? whole : [])));
  return (
    parts.some(([whole, part]) => part === '10' && started.has(whole)) &&
    parts.every(([, part]) => part !== '00' && Number(part) < 20)
  );
}
