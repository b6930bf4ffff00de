import type { Source } from '../source.ts';

export const LEVEL = {
  loosest: 0,
  or: 1,
  and: 2,
  not: 3,
  is: 4,
  compare: 5,
  like: 6,
  other: 7,
  add: 8,
  multiply: 9,
  power: 10,
  sign: 11,
} as const;

const levels = (level: number, operators: string): Array<[string, number]> =>
  operators.split(' ').map((one) => [one, level]);

const STANDARD = new Map([
  ...levels(LEVEL.or, 'OR'),
  ...levels(LEVEL.and, 'AND'),
  ...levels(LEVEL.is, 'IS'),
  ...levels(LEVEL.compare, '= == != <> < <= > >= <=>'),
  ...levels(LEVEL.like, 'BETWEEN IN LIKE ILIKE GLOB RLIKE REGEXP IREGEXP'),
  ...levels(LEVEL.other, '|| && & | << >> -> ->> <-> <@ @> ^@ ~ !~ ~~ !~~ ~~* !~~* ~~~'),
  ...levels(LEVEL.add, '+ -'),
  ...levels(LEVEL.multiply, '* / // % DIV'),
  ...levels(LEVEL.power, '^ **'),
]);

const IMPALA = new Map([...STANDARD, ...levels(LEVEL.and, '&&'), ...levels(LEVEL.power, '& |')]);

export interface Infix {
  readonly operator: string;
  readonly level: number;
  readonly isNegated: boolean;
  /** The position after the operator. */
  readonly end: number;
}

/** The symbols that touch each other from `index` on, as the lexer gives one for each character. */
export function symbolsAt({ tokens }: Source, index: number): string {
  let symbols = '';
  for (let next = index; symbols.length < 4 && tokens[next]?.kind === 'symbol'; next++) {
    if (next > index && tokens[next]?.start !== tokens[next - 1]?.end) break;
    symbols += tokens[next]?.text;
  }
  return symbols;
}

export function infixAt(source: Source, index: number): Infix | undefined {
  const table = source.isImpala ? IMPALA : STANDARD;
  const symbols = symbolsAt(source, index);
  if (symbols.startsWith('=>')) return undefined;
  for (let length = symbols.length; length > 0; length--) {
    const operator = symbols.slice(0, length);
    const level = table.get(operator);
    if (level !== undefined) return { operator, level, isNegated: false, end: index + length };
  }
  const isNegated = source.is(index, 'NOT');
  const operator = source.at(index + Number(isNegated));
  const level = table.get(operator);
  if (level === undefined || (isNegated && level !== LEVEL.like)) return undefined;
  return { operator, level, isNegated, end: index + Number(isNegated) + 1 };
}
