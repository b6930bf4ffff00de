import { quoteText } from '../../../base/index.ts';
import type { NumberRange } from '../text/number-range.ts';
import { literal } from '../text/patterns.ts';
import type { DecimalMark, Doubt, Evidence, Habits, Interpretation } from './evidence.ts';
import { NO_CENTS, NUMBER_SPELLINGS, unitsOf, WIDE_SIGNS } from './number-spellings.ts';
import { findClash, isOutline } from './outline.ts';

/** Codes, versions, addresses and names have these spellings too, which are numbers only beside surer ones. */
const DOUBTFUL = ['1e3', '1.234.567', '1 234', 'nan', '0101.5', '0101,5'];
const SIDES = ['credit', 'debit'];
/** The kinds that say that a number has no decoration. */
const PLAIN = ['bare', 'no unit', 'longest fraction'];
const KERNEL_SPELLINGS = ['integer', '1.234', '1.5', '1.5e3', '1e+3', '1e3', 'nan', ...PLAIN];
const DECORATIONS = ['wide', 'dash for cents', 'plus', 'long minus', 'brackets', 'trailing minus', ...SIDES, ...PLAIN];

export const isNumberKind = (kind: string): boolean =>
  NUMBER_SPELLINGS.has(kind) || DECORATIONS.includes(kind) || unitsOf([kind]).length > 0;

/** The decimal marks that these kinds of number prove. */
export function provenMarks(kinds: readonly string[]): DecimalMark[] {
  const sure = kinds.filter((kind) => !DOUBTFUL.includes(kind));
  return [...new Set(sure.flatMap((kind) => NUMBER_SPELLINGS.get(kind)?.mark ?? []))];
}

export interface NumberHints extends Habits {
  /** From an option. */
  readonly given: DecimalMark | undefined;
  /** Whether an option says that the column holds numbers. */
  readonly declared: boolean;
}

function isConvincing(kinds: readonly string[], mark: DecimalMark | undefined, { delimiter }: NumberHints): boolean {
  const has = (...names: string[]): boolean => names.some((name) => kinds.includes(name));
  const hasFraction = provenMarks(kinds).length > 0;
  if (unitsOf(kinds).length > 1) return false;
  if (has('1e3') && !hasFraction && !has('1e+3')) return false;
  if (has('1.234.567') && mark !== ',' && !((delimiter ?? ';') === ';' && has('1.234', 'integer'))) return false;
  if (has('1 234') && !hasFraction && !has('integer')) return false;
  if (has('0101.5', '0101,5') && !has('00001.5', '00001,5')) return false;
  // `R 12` may be a road, `4 DR` a car, and `2.5 Cr` in crores.
  if (has('in R') && !hasFraction && !has('1 234', '1,234')) return false;
  if (has(...SIDES)) return SIDES.every((side) => has(side)) || (hasFraction && has('debit', 'bare'));
  if (!has('bare') && !hasFraction && !has('long minus') && unitsOf(kinds).length === 0) return false;
  return kinds.some((kind) => NUMBER_SPELLINGS.has(kind) && kind !== 'nan');
}

/** Whether reading the values as numbers would make two of them one, or put them in two units. */
function doubtAboutLoss(kinds: readonly string[], { kinds: examples, outline = [] }: Evidence): Doubt | undefined {
  const [percent, clash, first] = [examples['in %'], findClash(outline), examples['longest fraction']];
  if (percent && kinds.includes('no unit'))
    return { ...percent, problem: 'has a percent sign, and other values have none', type: 'DOUBLE' };
  const side = examples.debit ?? examples.credit;
  const problem = 'has a sign that banks and ledgers read in opposite ways. A type of number makes DR negative';
  if (side) return { ...side, problem, type: 'DECIMAL(18,4)' };
  if (!clash || !first) return undefined;
  return {
    ...first,
    problem: `is among numbers such as ${clash.slice(0, -1)} and ${clash}, which may be one amount or two labels`,
    type: 'DECIMAL(18,2)',
  };
}

/** Undefined if the column is text after all. */
export function interpretNumbers(
  kinds: readonly string[],
  evidence: Evidence,
  hints: NumberHints,
): Interpretation | undefined {
  const proven = provenMarks(kinds);
  const { given, mark: nearby, delimiter, declared } = hints;
  if (proven.length > 1) return undefined;
  if (!declared && !isConvincing(kinds, proven[0] ?? given ?? nearby, hints)) return undefined;
  // Where numbers have points, `1,2` is a list.
  const isList = proven[0] === ',' && !given && delimiter === ',' && hints.hasBothMarks && evidence.outline;
  if (!declared && (isList || isOutline(evidence.outline ?? []))) return undefined;
  const [unit] = unitsOf(kinds);
  const hasPointGroups = kinds.includes('1.234.567');
  const open = ['1,234', '1.234'].filter((kind) => kinds.includes(kind));
  // A comma between fields speaks for a decimal point. A semicolon is used with both marks, and so is a sheet.
  const usual = delimiter === ',' || ((delimiter ?? ';') !== ';' && !open.includes('1,234')) ? '.' : undefined;
  const mayKeepPoints = open.includes('1.234') && !hints.groupsWithPoints && (!unit || unit === '%');
  const isContested = nearby === ',' && (delimiter === ',' || mayKeepPoints);
  const mark = proven[0] ?? (hasPointGroups ? ',' : (given ?? (isContested ? undefined : (nearby ?? usual))));
  if (mark === '.' && hasPointGroups) return undefined;
  const example =
    open[0] && (!mark || (open.length > 1 && !proven[0] && !given && !nearby)) ? evidence.kinds[open[0]] : undefined;
  const isFraction = open.some((kind) => kind[1] === (mark ?? kind[1]));
  const scale = Math.max(evidence.range.scale, isFraction ? 3 : 0) + (unit === '%' ? 2 : 0);
  const range: NumberRange = { ...evidence.range, scale };
  const isPlain = kinds.every((kind) => KERNEL_SPELLINGS.includes(kind)) && (mark !== ',' || open.length === 0);
  const advice = "decimal_separator => '.' or decimal_separator => ','";
  const doubt = example && { ...example, problem: 'may have a fraction or thousands', advice };
  return {
    range,
    unit: unit ?? '',
    outline: evidence.outline,
    isPlain,
    respell: (text) => (isPlain ? text : respellNumber(text, mark ?? '.', kinds)),
    doubt: doubt ?? (declared ? undefined : doubtAboutLoss(kinds, evidence)),
  };
}

function respellNumber(field: string, mark: DecimalMark, kinds: readonly string[]): string {
  let number = kinds.includes('wide')
    ? `translate(${field}, '${WIDE_SIGNS}', '${WIDE_SIGNS.normalize('NFKC')}')`
    : field;
  if (kinds.includes('dash for cents')) number = `regexp_replace(${number}, '${NO_CENTS.source}', '\\100')`;
  if (SIDES.some((side) => kinds.includes(side)))
    number = `regexp_replace(regexp_replace(${number}, 'C[Rr]$', ''), '^\\+?(.*)D[Rr]$', '-\\1')`;
  const units = unitsOf(kinds);
  // A percentage is a hundredth, as in a spreadsheet. The exponent keeps it exact.
  if (units.includes('%'))
    number = `regexp_replace(${number}, '%(.*\\d)|([\\d.])(-?)[ \u00a0\u202f]*%', '\\1\\2e-2\\3')`;
  for (const unit of units.filter((one) => one !== '%')) number = `replace(${number}, ${quoteText(unit)}, '')`;
  const strays = `${mark === '.' ? ',' : '.'} '’\u00a0\u202f\u2009`;
  const isSimple = kinds.every((kind) => ['1,5', '1,234', '1,5e3'].includes(kind) || KERNEL_SPELLINGS.includes(kind));
  if (!isSimple || mark !== ',' || kinds.includes('1.234'))
    number = `regexp_replace(${number}, ${quoteText(`[${literal(strays)}]`)}, '', 'g')`;
  if (mark === ',') number = `replace(${number}, ',', '.')`;
  if (kinds.includes('1.5D+3')) number = `translate(${number}, 'Dd', 'ee')`;
  if (kinds.includes('long minus')) number = `translate(${number}, '−–', '--')`;
  if (kinds.includes('brackets') || kinds.includes('trailing minus')) {
    number = `regexp_replace(${number}, '^\\((.*)\\)$|^(.*)-$', '-\\1\\2')`;
  }
  return number;
}
