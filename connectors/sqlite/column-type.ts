import type { DeclaredColumn } from './create-table.ts';
import { EMPTY_BLOB, EMPTY_TEXT, INT64, isText, lengthOf, NULL, numberAt, REAL, ZERO } from './row.ts';
import { affinityOf, type ValueSink } from './schema.ts';

/** The kinds of value that a column has shown, as bits. */
const [BIT, INTEGER, LONG_INTEGER, FLOAT, EMPTY, DATE, TIMESTAMP, INSTANT, TEXT, BLOB] = [
  1, 2, 4, 8, 16, 32, 64, 128, 256, 512,
];
const MOMENT =
  /^(?!0000)\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])(?:[ T](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,6}0{0,3})?(?:Z|[-+](?:0\d|1[0-4]):[0-5]\d)?)?)?$/;
const DATE_LENGTH = 10;
const LONGEST_MOMENT_BYTES = 70;

function kindOfMoment(text: string): number {
  if (!MOMENT.test(text)) return TEXT;
  // `Date` takes 30 February for a day in March.
  const day = 10 * text.charCodeAt(8) + text.charCodeAt(9) - 11 * 0x30;
  if (day > 28 && new Date(text.slice(0, DATE_LENGTH)).getUTCDate() !== day) return TEXT;
  if (text.length === DATE_LENGTH) return DATE;
  return text.length > 19 && /Z$|[-+]..:..$/.test(text) ? INSTANT : TIMESTAMP;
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
    if (!this.#isMoment || this.#kinds & TEXT || lengthOf(type) > LONGEST_MOMENT_BYTES) return TEXT;
    const end = at + lengthOf(type);
    return kindOfMoment(this.#decoder?.decode(bytes.subarray(at, end)) ?? bytes.toString('latin1', at, end));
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
    if (this.#isBoolean && areAll(BIT)) return 'BOOLEAN';
    if (kinds === 0)
      return affinity === 'integer' ? 'BIGINT' : /^(real|numeric)$/.test(affinity) ? 'DOUBLE' : 'VARCHAR';
    // A real that is whole may be stored as an integer.
    if (affinity !== 'real' && areAll(BIT | INTEGER | LONG_INTEGER)) return 'BIGINT';
    return areAll(BIT | INTEGER | FLOAT | (affinity === 'real' ? LONG_INTEGER : 0)) ? 'DOUBLE' : 'VARCHAR';
  }
}
