import type { DeclaredColumn } from './create-table.ts';
import { EMPTY_BLOB, EMPTY_TEXT, INT64, isText, lengthOf, NULL, numberAt, REAL, ZERO } from './row.ts';
import { affinityOf, type ValueSink } from './schema.ts';

/** The kinds of value that a column has shown, as bits. */
const [BIT, INTEGER, LONG_INTEGER, FLOAT, EMPTY, DATE, TIMESTAMP, INSTANT, TEXT, BLOB, TIME] = [
  1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024,
];
/** What may follow the seconds. */
const MOMENT_END = /^(?:\.\d{1,6}0{0,3})?(Z|[-+](?:0\d|1[0-4]):[0-5]\d)?$/;
const CLOCK = /^(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,6})?)?$/;
const [DATE_BYTES, MINUTES_BYTES, SECONDS_BYTES] = [10, 16, 19];
const LONGEST_MOMENT_BYTES = 70;
const [DASH, COLON, SPACE, LETTER_T] = Buffer.from('-: T');
const MONTH_DAYS = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** Two digits, or else a number that fits no part of a date. */
function pairAt(bytes: Buffer, at: number): number {
  const tens = (bytes[at] as number) - 0x30;
  const ones = (bytes[at + 1] as number) - 0x30;
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? 10 * tens + ones : 10_000;
}

/** Which of SQLite's ISO spellings a text is. It reads bytes, since a string for each value is slow. */
function kindOfMoment(bytes: Buffer, at: number, length: number): number {
  if (length < DATE_BYTES || bytes[at + 4] !== DASH || bytes[at + 7] !== DASH) return TEXT;
  const year = 100 * pairAt(bytes, at) + pairAt(bytes, at + 2);
  const month = pairAt(bytes, at + 5);
  const day = pairAt(bytes, at + 8);
  const hasLeapDay = month === 2 && year % (year % 100 === 0 ? 400 : 4) === 0;
  if (year < 1 || year > 9999 || day < 1 || day > (MONTH_DAYS[month] ?? 0) + Number(hasLeapDay)) return TEXT;
  if (length === DATE_BYTES) return DATE;
  const isParted = (bytes[at + 10] === SPACE || bytes[at + 10] === LETTER_T) && bytes[at + 13] === COLON;
  if (length < MINUTES_BYTES || !isParted || pairAt(bytes, at + 11) > 23 || pairAt(bytes, at + 14) > 59) return TEXT;
  if (length === MINUTES_BYTES) return TIMESTAMP;
  if (length < SECONDS_BYTES || bytes[at + 16] !== COLON || pairAt(bytes, at + 17) > 59) return TEXT;
  if (length === SECONDS_BYTES) return TIMESTAMP;
  const end = MOMENT_END.exec(bytes.toString('latin1', at + SECONDS_BYTES, at + length));
  return end ? (end[1] ? INSTANT : TIMESTAMP) : TEXT;
}

/** SQLite lets any column hold any value, so a column's type comes from all its values, and then from its declaration. */
export class TypeFinder implements ValueSink {
  readonly #declaredType: string;
  readonly #isMoment: boolean;
  readonly #isBoolean: boolean;
  readonly #decoder: InstanceType<typeof TextDecoder> | undefined;
  #kinds = 0;

  constructor({ declaredType }: DeclaredColumn, encoding: string) {
    this.#declaredType = declaredType;
    this.#isMoment = /DATE|TIMESTAMP/.test(declaredType);
    this.#isBoolean = /^BOOL(EAN)?$/.test(declaredType);
    this.#decoder = encoding === 'utf-8' ? undefined : new TextDecoder(encoding);
  }

  add(type: number, bytes: Buffer, at: number): void {
    if (type === NULL) return;
    if (type === REAL) this.#kinds |= FLOAT;
    else if (type >= EMPTY_BLOB) this.#kinds |= isText(type) ? this.#kindOfText(type, bytes, at) : BLOB;
    else if (type < INT64 && !this.#isBoolean) this.#kinds |= INTEGER;
    else if (type >= ZERO) this.#kinds |= BIT;
    else {
      const number = numberAt(type, bytes, at);
      this.#kinds |= number === 0 || number === 1 ? BIT : Number.isSafeInteger(number) ? INTEGER : LONG_INTEGER;
    }
  }

  #kindOfText(type: number, bytes: Buffer, at: number): number {
    if (type === EMPTY_TEXT) return EMPTY;
    if (this.#declaredType === 'TIME') {
      const text = bytes.subarray(at, at + Math.min(lengthOf(type), LONGEST_MOMENT_BYTES));
      return CLOCK.test(this.#decoder?.decode(text) ?? text.toString('latin1')) ? TIME : TEXT;
    }
    if (!this.#isMoment || this.#kinds & TEXT || lengthOf(type) > LONGEST_MOMENT_BYTES) return TEXT;
    if (!this.#decoder) return kindOfMoment(bytes, at, lengthOf(type));
    const text = Buffer.from(this.#decoder.decode(bytes.subarray(at, at + lengthOf(type))));
    return kindOfMoment(text, 0, text.length);
  }

  get type(): string {
    const affinity = affinityOf(this.#declaredType);
    // Importing a CSV file leaves empty text for a missing number or date.
    const kinds = affinity === 'text' || affinity === 'blob' ? this.#kinds : this.#kinds & ~EMPTY;
    const areAll = (allowed: number): boolean => (kinds & ~allowed) === 0;
    if (kinds & BLOB || (kinds === 0 && this.#declaredType.includes('BLOB'))) return 'BLOB';
    if (this.#isMoment && areAll(DATE) && this.#declaredType === 'DATE') return 'DATE';
    if (this.#isMoment && areAll(DATE | TIMESTAMP)) return 'TIMESTAMP';
    if (this.#isMoment && areAll(INSTANT)) return 'TIMESTAMP WITH TIME ZONE';
    if (this.#declaredType === 'TIME' && areAll(TIME)) return 'TIME';
    if (this.#isBoolean && areAll(BIT)) return 'BOOLEAN';
    if (kinds === 0)
      return affinity === 'integer' ? 'BIGINT' : /^(real|numeric)$/.test(affinity) ? 'DOUBLE' : 'VARCHAR';
    // A real that is whole may be stored as an integer.
    if (affinity !== 'real' && areAll(BIT | INTEGER | LONG_INTEGER)) return 'BIGINT';
    return areAll(BIT | INTEGER | FLOAT | (affinity === 'real' ? LONG_INTEGER : 0)) ? 'DOUBLE' : 'VARCHAR';
  }
}
