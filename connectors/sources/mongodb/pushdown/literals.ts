import { Decimal128, Long, ObjectId, UUID } from 'mongodb';
import { isOf } from '../../../../base/index.ts';
import type { Literal } from '../../../contracts/filter.ts';
import { digitsOf, withoutTrailingZeros } from '../digits.ts';
import type { FieldType } from '../schema/field.ts';

const DECIMAL128_DIGITS = 34;
const DOUBLE_BY_NAME: ReadonlyMap<string, number> = new Map([
  ['nan', Number.NaN],
  ['-nan', Number.NaN],
  ['inf', Infinity],
  ['infinity', Infinity],
  ['-inf', -Infinity],
  ['-infinity', -Infinity],
]);

/** The narrowest BSON number that is exactly this one, if there is any. */
export function exactNumber(text: string): number | Long | Decimal128 | undefined {
  const digits = digitsOf(text);
  if (!digits) return undefined;
  const fraction = withoutTrailingZeros(digits.fraction);
  const plain = `${digits.sign}${digits.whole || '0'}${fraction && '.'}${fraction}`;
  if (fraction === '') {
    if (Number.isSafeInteger(Number(plain))) return Number(plain) + 0;
    if (BigInt.asIntN(64, BigInt(plain)) === BigInt(plain)) return Long.fromString(plain);
  }
  const all = digits.whole + fraction;
  const significant = withoutTrailingZeros(all).replace(/^0+/, '');
  const exponent = digits.whole.length - withoutTrailingZeros(all).length;
  if (significant.length > DECIMAL128_DIGITS || exponent < -6176 || exponent > 6111) return undefined;
  return Decimal128.fromString(`${digits.sign}${significant}E${exponent}`);
}

/** A timestamp's millisecond, and whether the timestamp lies after its start. */
function parseTimestamp(text: string): { readonly floor: Date; readonly isBetween: boolean } | undefined {
  const [, day, time, fraction = ''] =
    /^([+-]\d{6}-\d\d-\d\d|\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.(\d+))?$/.exec(text) ?? [];
  const floor = new Date(day ? `${day}T${time}.${fraction.padEnd(3, '0').slice(0, 3)}Z` : Number.NaN);
  return Number.isNaN(floor.getTime()) ? undefined : { floor, isBetween: /[1-9]/.test(fraction.slice(3)) };
}

export function timestampOf({ type, text }: Literal): ReturnType<typeof parseTimestamp> {
  return type === 'TIMESTAMP' || type === 'TIMESTAMP_NS' ? parseTimestamp(text) : undefined;
}

/** The BSON value that compares with a column that is not text as the literal does, if there is one. */
export function bsonValue(column: FieldType, literal: Literal): unknown {
  const { type, text } = literal;
  switch (column.kind) {
    case 'boolean':
      return type === 'BOOLEAN' ? text === 'true' : undefined;
    case 'timestamp': {
      const timestamp = timestampOf(literal);
      return timestamp?.isBetween ? undefined : timestamp?.floor;
    }
    case 'float64':
      if (type !== 'DOUBLE' && !isOf(type, 'integer', 'decimal')) return undefined;
      return DOUBLE_BY_NAME.get(text) ?? Number(text);
    case 'int64':
    case 'decimal':
      return isOf(type, 'integer', 'decimal') ? exactNumber(text) : undefined;
    default:
      return undefined;
  }
}

export function objectIdOf(text: string): ObjectId | undefined {
  return /^[0-9a-f]{24}$/.test(text) ? ObjectId.createFromHexString(text) : undefined;
}

/** Every scalar that a text column may show as this text. */
export function scalarsShownAs(text: string): unknown[] {
  const isNumber = /^(-?(0|[1-9]\d*)(\.\d+)?(e[+-]\d+)?|NaN|-?Infinity)$/i.test(text);
  const scalars = [
    text,
    objectIdOf(text),
    /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(text) ? new UUID(text) : undefined,
    text === 'true' || text === 'false' ? text === 'true' : undefined,
    parseTimestamp(text)?.floor,
    isNumber && String(Number(text)) === text ? Number(text) : undefined,
    isNumber ? exactNumber(text) : undefined,
  ];
  return [...new Set(scalars)].filter((scalar) => scalar !== undefined);
}
