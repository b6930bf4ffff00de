import { quoteText } from '../../../kernel/index.ts';
import { excerpt } from '../text/errors.ts';
import type { NumberRange } from '../text/number-range.ts';
import { literal } from '../text/patterns.ts';
import type { Interpretation } from './column.ts';
import type { Evidence } from './evidence.ts';
import { CURRENCIES, NUMBER_SPELLINGS, WIDE_SIGNS } from './number-spellings.ts';

export type DecimalMark = '.' | ',';

/** Codes, versions, addresses and names look like these too, so they are numbers only beside surer ones. */
const DOUBTFUL = ['1e3', '1.234.567', '1 234', 'nan'];
const KERNEL_SPELLINGS = ['integer', '1.234', '1.5', '1.5e3', '1e+3', '1e3', 'nan', 'bare', 'longest fraction'];
const DECORATIONS = [
  'wide',
  'plus',
  'long minus',
  'brackets',
  'trailing minus',
  'bare',
  'longest fraction',
  ...CURRENCIES,
];

export const isNumberKind = (kind: string): boolean => NUMBER_SPELLINGS.has(kind) || DECORATIONS.includes(kind);

/** The decimal marks that these kinds of number prove. */
export function provenMarks(kinds: readonly string[]): DecimalMark[] {
  return [
    ...new Set(kinds.flatMap((kind) => (DOUBTFUL.includes(kind) ? [] : (NUMBER_SPELLINGS.get(kind)?.mark ?? [])))),
  ];
}

export interface NumberHints {
  /** From an option. */
  readonly given: DecimalMark | undefined;
  /** From other columns and files. */
  readonly nearby: DecimalMark | undefined;
  readonly delimiter: string;
  /** Whether an option says that the column holds numbers. */
  readonly declared: boolean;
}

function isConvincing(kinds: readonly string[], mark: DecimalMark | undefined, { delimiter }: NumberHints): boolean {
  const has = (...names: string[]): boolean => names.some((name) => kinds.includes(name));
  const hasFraction = provenMarks(kinds).length > 0;
  if (kinds.filter((kind) => CURRENCIES.includes(kind)).length > 1) return false;
  if (has('1e3') && !hasFraction && !has('1e+3')) return false;
  if (has('1.234.567') && mark !== ',' && !(delimiter === ';' && has('1.234', 'integer'))) return false;
  if (has('1 234') && !hasFraction && !has('integer')) return false;
  if (!has('bare') && !hasFraction && !has('long minus', ...CURRENCIES)) return false;
  return kinds.some((kind) => NUMBER_SPELLINGS.has(kind) && kind !== 'nan');
}

/** Undefined if the column is text after all. */
export function interpretNumbers(
  kinds: readonly string[],
  evidence: Evidence,
  hints: NumberHints,
): Interpretation | undefined {
  const proven = provenMarks(kinds);
  const { given, nearby, delimiter } = hints;
  if (proven.length > 1) return undefined;
  if (!hints.declared && !isConvincing(kinds, proven[0] ?? given ?? nearby, hints)) return undefined;
  const hasPointGroups = kinds.includes('1.234.567');
  const open = ['1,234', '1.234'].filter((kind) => kinds.includes(kind));
  // A comma between fields speaks for a decimal point, and a semicolon is used with both marks.
  const usual = delimiter === ',' || (delimiter !== ';' && !open.includes('1,234')) ? '.' : undefined;
  const isContested = delimiter === ',' && nearby === ',';
  const mark = proven[0] ?? (hasPointGroups ? ',' : (given ?? (isContested ? undefined : (nearby ?? usual))));
  if (mark === '.' && hasPointGroups) return undefined;
  const example =
    open[0] && (!mark || (open.length > 1 && !proven[0] && !given && !nearby)) ? evidence.kinds[open[0]] : undefined;
  const isFraction = open.some((kind) => kind[1] === (mark ?? kind[1]));
  const range: NumberRange = { ...evidence.range, scale: Math.max(evidence.range.scale, isFraction ? 3 : 0) };
  const isPlain = kinds.every((kind) => KERNEL_SPELLINGS.includes(kind)) && (mark !== ',' || open.length === 0);
  return {
    range,
    isPlain,
    respell: (text) => (isPlain ? text : respellNumber(text, mark ?? '.', kinds)),
    doubt: example && {
      line: example.line,
      problem: `${excerpt(example.value)} may have a fraction or thousands`,
      advice: "Pass decimal_separator => '.' or decimal_separator => ','",
    },
  };
}

function respellNumber(field: string, mark: DecimalMark, kinds: readonly string[]): string {
  const text = kinds.includes('wide')
    ? `translate(${field}, '${WIDE_SIGNS}', '${WIDE_SIGNS.normalize('NFKC')}')`
    : field;
  const strays = `${mark === '.' ? ',' : '.'} '’\u00a0\u202f\u2009${CURRENCIES}`;
  const isSimple = kinds.every((kind) => ['1,5', '1,234', '1,5e3'].includes(kind) || KERNEL_SPELLINGS.includes(kind));
  let number =
    isSimple && mark === ',' && !kinds.includes('1.234')
      ? text
      : `regexp_replace(${text}, ${quoteText(`[${literal(strays)}]`)}, '', 'g')`;
  if (mark === ',') number = `replace(${number}, ',', '.')`;
  if (kinds.includes('long minus')) number = `replace(${number}, '−', '-')`;
  if (kinds.includes('brackets') || kinds.includes('trailing minus')) {
    number = `regexp_replace(${number}, '^\\((.*)\\)$|^(.*)-$', '-\\1\\2')`;
  }
  return number;
}
