import type { Document } from 'mongodb';
import { MAX_PRECISION } from '../../../../base/index.ts';
import { asDocument, type BsonType, bsonTypeOf, isUuid, NUMBER_TYPES } from '../bson-type.ts';
import { digitsOf, withoutTrailingZeros } from '../digits.ts';
import { columnNameOf, type Field, type FieldType } from './field.ts';

/** Past these limits, a value is JSON text, since its keys are probably data. */
const MAX_NESTED_FIELDS = 500;
const MAX_DEPTH = 20;
/** Trailing zeros count, as in 1.50, but may not crowd out the digits before the point. */
const MAX_PADDED_SCALE = 10;

/** What has been seen at one place in a collection's documents. A shape only ever widens. */
export class Shape {
  readonly spellings = new Set<string>();
  readonly types = new Set<BsonType>();
  /** By name in lower case. */
  readonly fields = new Map<string, Shape>();
  element: Shape | undefined;
  isJson = false;
  /** Whether a `long` is beyond what a DOUBLE holds exactly. */
  hasWideLong = false;
  /** The most digits after the point. */
  scale = 0;
  #wholeDigits = 0;
  #hasUnfitNumber = false;
  #hasOtherBinary = false;
  #descendants = 0;
  readonly #depth: number;

  constructor(depth = 0) {
    this.#depth = depth;
  }

  /** Takes a value read with `promoteValues: false`, and gives the change in the number of shapes below this one. */
  observe(value: unknown): number {
    if (value === null) return 0;
    const type = bsonTypeOf(value);
    const before = this.#descendants;
    this.types.add(type);
    if (NUMBER_TYPES.includes(type)) this.#observeNumber(type, String(value));
    else if (type === 'binData') this.#hasOtherBinary ||= !isUuid(value);
    else if (type === 'object' || type === 'array') this.#observeChildren(value);
    return this.#descendants - before;
  }

  get type(): FieldType {
    const types = [...this.types].filter((type) => type !== 'undefined');
    if (types.length > 0 && types.every((type) => NUMBER_TYPES.includes(type))) return this.#numberType();
    const only = types.length === 1 && !this.isJson ? types[0] : undefined;
    if (only === 'bool') return { kind: 'boolean' };
    if (only === 'date') return { kind: 'timestamp' };
    if (only === 'binData' && this.#hasOtherBinary) return { kind: 'binary' };
    if (only === 'array' && this.element) return { kind: 'list', element: this.element.type };
    if (only === 'object' && this.fields.size > 0) return { kind: 'struct', fields: this.toFields() };
    return { kind: 'text' };
  }

  toFields(): Field[] {
    return [...this.fields.values()].map(({ spellings: [...spellings], types: [...bsonTypes], type }) => ({
      name: columnNameOf(spellings[0] ?? ''),
      spellings,
      bsonTypes,
      type,
    }));
  }

  #numberType(): FieldType {
    const scale = Math.min(this.scale, MAX_PRECISION - this.#wholeDigits);
    if (this.types.has('decimal')) return { kind: 'decimal', scale };
    if (!this.types.has('double')) return { kind: 'int64' };
    if (!this.hasWideLong) return { kind: 'float64' };
    return this.#hasUnfitNumber || scale < this.scale ? { kind: 'text' } : { kind: 'decimal', scale };
  }

  #observeNumber(type: BsonType, text: string): void {
    if (type === 'long') this.hasWideLong ||= !Number.isSafeInteger(Number(text));
    const digits = digitsOf(text);
    const scale = withoutTrailingZeros(digits?.fraction ?? '').length;
    if (!digits || digits.whole.length + scale > MAX_PRECISION) {
      this.#hasUnfitNumber = true;
      return;
    }
    this.#wholeDigits = Math.max(this.#wholeDigits, digits.whole.length);
    this.scale = Math.max(this.scale, scale, Math.min(digits.fraction.length, MAX_PADDED_SCALE));
  }

  #observeChildren(value: unknown): void {
    this.isJson ||= this.#depth >= MAX_DEPTH;
    if (this.isJson) return;
    if (Array.isArray(value)) {
      this.element ??= new Shape(this.#depth + 1);
      for (const element of value) this.#descendants += this.element.observe(element);
    } else {
      for (const [name, field] of Object.entries(asDocument(value) as Document)) {
        const shape = this.#field(name);
        this.#descendants += shape.observe(field);
      }
    }
    if (this.#depth === 0 || this.#descendants <= MAX_NESTED_FIELDS) return;
    this.isJson = true;
    this.fields.clear();
    this.element = undefined;
    this.#descendants = 0;
  }

  #field(name: string): Shape {
    const key = columnNameOf(name).toLowerCase();
    let shape = this.fields.get(key);
    if (!shape) {
      shape = new Shape(this.#depth + 1);
      this.fields.set(key, shape);
      this.#descendants++;
    }
    shape.spellings.add(name);
    return shape;
  }
}
