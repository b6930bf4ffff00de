import { columnType } from '../column-type.ts';
import type { Spelling } from '../options.ts';
import type { CellValue } from './cells.ts';
import { spelledDate } from './spelled-dates.ts';
import { losesMeaningAsNumbers, spelledNumber } from './spelled-numbers.ts';

export type Values = readonly (CellValue | undefined)[];

type Reader = (text: string, way: Spelling) => CellValue | undefined;

export interface Reading {
  readonly values: Values;
  /** What only this reading allows, and so holds for the sheet's other columns too. */
  readonly proves?: Spelling | undefined;
  /** The first value that has another reading as good, and the option that decides. */
  readonly doubt?: { readonly index: number; readonly remedy: string } | undefined;
}

/** The column with all its text cells read one way, if they all can be and the result has one type. */
function readAll(values: Values, read: (text: string) => CellValue | undefined): Values | undefined {
  const result: (CellValue | undefined)[] = [];
  for (const value of values) {
    const typed = value?.kind === 'text' ? read(value.text.trim()) : value;
    if (value && !typed) return undefined;
    result.push(typed);
  }
  return columnType(new Set(result.flatMap((value) => value?.kind ?? []))) === 'VARCHAR' ? undefined : result;
}

function choose(values: Values, ways: readonly Spelling[], read: Reader, remedy: string): Reading | undefined {
  const [first, second] = ways.flatMap((way) => {
    const typed = readAll(values, (text) => read(text, way));
    return typed ? [{ way, typed }] : [];
  });
  if (!first) return undefined;
  if (!second) return { values: first.typed, proves: first.way };
  const index = first.typed.findIndex((value, i) => value?.text !== second.typed[i]?.text);
  return { values: first.typed, doubt: index < 0 ? undefined : { index, remedy } };
}

function asNumbers(values: Values, { decimalSeparator }: Spelling): Reading | undefined {
  const ways = (decimalSeparator ? [decimalSeparator] : (['.', ','] as const)).map((way) => ({
    decimalSeparator: way,
  }));
  const read: Reader = (text, way) => spelledNumber(text, way.decimalSeparator ?? '.');
  const reading = choose(values, ways, read, "decimal_separator => '.' or ','");
  const texts = reading ? values.flatMap((value) => (value?.kind === 'text' ? value.text.trim() : [])) : [];
  return losesMeaningAsNumbers(texts) ? undefined : reading;
}

function asDates(values: Values, { dateOrder }: Spelling): Reading | undefined {
  const ways = (dateOrder ? [dateOrder] : (['dmy', 'mdy'] as const)).map((way) => ({ dateOrder: way }));
  const read: Reader = (text, way) => spelledDate(text, way.dateOrder ?? 'dmy');
  return choose(values, ways, read, "dateformat => '%d/%m/%Y' or '%m/%d/%Y'");
}

/** Reads a column whose text cells all spell numbers, or all dates. Left as text, they would sort wrongly. */
export function readSpelledValues(values: Values, spelling: Spelling): Reading | undefined {
  if (!values.some((value) => value?.kind === 'text')) return undefined;
  return asNumbers(values, spelling) ?? asDates(values, spelling);
}

/** What a sheet's columns prove about its spelling, where they agree. */
export function agreedSpelling(proofs: readonly (Spelling | undefined)[]): Spelling {
  const agreed = <Key extends keyof Spelling>(key: Key): Spelling[Key] => {
    const ways = new Set(proofs.map((proof) => proof?.[key]).filter(Boolean));
    return ways.size === 1 ? [...ways][0] : undefined;
  };
  return { dateOrder: agreed('dateOrder'), decimalSeparator: agreed('decimalSeparator') };
}
