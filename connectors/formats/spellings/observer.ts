import type { Example } from '../text/errors.ts';
import { copyOf } from '../text/names.ts';
import { emptyRange, isOtherLongNumber, type NumberRange } from '../text/number-range.ts';
import { anyCase, anyOf, literal, whole } from '../text/patterns.ts';
import { CLOCK_SPELLINGS } from './clock.ts';
import { dateKind, datePattern, isSpelledDate, LIKE_DATE } from './date-spellings.ts';
import { BOUND, type Evidence, FORMAT_KINDS, type Formats, MISSING, NO_SUCH_DAY, noEvidence } from './evidence.ts';
import { knownNumbers, numberKinds } from './number-spellings.ts';
import { MAX_OUTLINE_NUMBERS, OUTLINE_INTEGER, OUTLINE_NUMBER } from './outline.ts';

// A kind's name holds a comma if its values can. No spelling holds the other signs.
const SAFE_SIGNS = ',;|\t\x01\x1f';

/** No one convention has so many spellings. */
const MAX_KINDS = 300;
const PLAIN_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;

const FIXED_KINDS: ReadonlyMap<string, string> = new Map([
  ['missing', MISSING],
  ['error', '#(?:(?:DIV/0|VALUE|REF|NUM|NULL)!|NAME\\?)'],
  [BOUND, '[<>≤≥]=? ?-?\\d*[.,]?\\d+ ?%?'],
  ['boolean', anyOf([anyCase('true'), anyCase('false')])],
  ...CLOCK_SPELLINGS,
]);
const FIXED_MATCHERS = [...FIXED_KINDS].map(([kind, pattern]) => [kind, whole(pattern)] as const);
const ANY_FIXED = whole(anyOf([...FIXED_KINDS.values()]));

function kindsOf(value: string, range: NumberRange, formats: Formats): string[] {
  const format = FORMAT_KINDS.find((kind) => formats[kind]?.matcher.test(value));
  if (format) {
    // Digits such as 20240301 may yet turn out to be in a column of numbers.
    numberKinds(value, range);
    return [format];
  }
  const kind = ANY_FIXED.test(value) ? FIXED_MATCHERS.find(([, matcher]) => matcher.test(value))?.[0] : dateKind(value);
  return kind ? [kind] : (numberKinds(value, range) ?? [LIKE_DATE.test(value) ? NO_SUCH_DAY : 'text']);
}

export type ValueClass = 'missing' | 'text' | 'number' | 'other';

export function classOf(value: string, formats: Formats): ValueClass {
  if (!formats.dateFormat && !formats.timestampFormat && PLAIN_NUMBER.test(value)) return 'number';
  const kinds = kindsOf(value.trim(), emptyRange(), formats);
  if (value === '\\N' || kinds[0] === 'missing' || kinds[0] === 'error') return 'missing';
  return ['text', 'nan', BOUND, NO_SUCH_DAY].includes(kinds[0] as string)
    ? 'text'
    : kinds.length > 1
      ? 'number'
      : 'other';
}

interface PatternOptions {
  /** Leaves out the spellings that may hold this sign. */
  readonly without?: string;
  readonly nulls?: boolean;
}

/** Gathers a column's evidence. Most values are ruled out as known by one test. */
export class ColumnObserver {
  readonly evidence: Evidence;
  isText = false;
  readonly #nulls: readonly string[];
  readonly #formats: Formats;
  readonly #mayBeText: boolean;
  readonly #outline = new Set<string>();
  #known: RegExp | undefined;
  #misses = 0;
  #kindCount = 0;

  /** If the column `mayBeText`, its first text settles that. Otherwise the other values' spellings still matter. */
  constructor(nulls: readonly string[], formats: Formats, mayBeText: boolean, evidence = noEvidence()) {
    this.evidence = evidence;
    this.#mayBeText = mayBeText;
    this.#nulls = nulls;
    this.#formats = formats;
  }

  isKnown(value: string): boolean {
    if (this.isText || this.#nulls.includes(value)) return true;
    if (this.evidence.outline) return this.#outline.has(value);
    return this.#known?.test(value) === true && !isOtherLongNumber(value, this.evidence.range);
  }

  add(field: string, line: number): void {
    const { kinds, range } = this.evidence;
    const value = field.replace(/^ +|(?<! ) +$/g, '');
    const scale = range.scale;
    const found = this.#nulls.includes(value) ? ['null'] : kindsOf(value, range, this.#formats);
    if (value !== field) found.push('padded');
    const example = (): Example => ({ value: copyOf(value.slice(0, 80)), line });
    for (const kind of found) if (!(kind in kinds)) kinds[this.#kindCount++ < MAX_KINDS ? kind : 'text'] ??= example();
    if (range.scale > scale) kinds['longest fraction'] = example();
    const isValue = found[0] !== 'null' && found[0] !== 'missing';
    if ((isValue && !OUTLINE_NUMBER.test(value)) || this.#outline.size > MAX_OUTLINE_NUMBERS)
      this.evidence.outline = undefined;
    if (this.evidence.outline && !this.#outline.has(field)) {
      if (/\d\D\d/.test(value)) this.evidence.outline.push(example().value);
      this.#outline.add(copyOf(field));
      return;
    }
    this.isText = this.#mayBeText && 'text' in kinds;
    // An outdated pattern is only slower, so it is compiled anew less and less often.
    this.#misses++;
    if (this.#misses % 4096 === 0 || (this.#misses >= 16 && Number.isInteger(Math.log2(this.#misses) / 2))) {
      this.#known = whole(this.knownPattern());
    }
  }

  /** In a column of text a quoted NULL is a value, so the kernel's reader cannot be left to make it NULL. */
  addQuotedNull(): void {
    this.evidence.kinds.null ??= { value: '', line: 0 };
  }

  /** Matches values that would add nothing. */
  knownPattern({ without: sign, nulls = true }: PatternOptions = {}): string {
    const { kinds, range } = this.evidence;
    const mayHoldSign = (kind: string): boolean =>
      sign !== undefined &&
      (!SAFE_SIGNS.includes(sign) ||
        kind.includes(sign) ||
        (FORMAT_KINDS.some((name) => name === kind) && Boolean(kinds[kind]?.value.includes(sign))));
    const names = Object.keys(kinds).filter((kind) => !mayHoldSign(kind));
    const formats = FORMAT_KINDS.flatMap((kind) => (names.includes(kind) ? (this.#formats[kind]?.pattern ?? []) : []));
    const values = [
      ...formats,
      ...names.flatMap((kind) => FIXED_KINDS.get(kind) ?? (isSpelledDate(kind) ? datePattern(kind) : [])),
      ...knownNumbers(names, range),
    ];
    const padded = 'padded' in kinds && values.length > 0 ? [` *${anyOf(values)} *`] : values;
    // While 1.10 may yet clash with 1.1, each new value tells something.
    const listed = (): string[] => [
      ...('integer' in kinds ? [OUTLINE_INTEGER] : []),
      ...[...this.#outline].filter((value) => /\D|^$/.test(value) && !(sign && value.includes(sign))).map(literal),
    ];
    return anyOf([...(this.evidence.outline ? listed() : padded), ...(nulls ? this.#nulls.map(literal) : [])]);
  }
}
