import { BSON, Decimal128, ObjectId } from 'mongodb';
import { asDocument, isUuid } from '../bson-type.ts';

/** Thrown for a value that its column cannot hold. The reader adds the collection, the field and the `_id`. */
export class Misfit extends Error {
  readonly path: string[] = [];
  /** Whether a wider sample would have given the value a place. */
  readonly isOutsideSample: boolean;

  constructor(problem: string, isOutsideSample: boolean) {
    super(problem);
    this.isOutsideSample = isOutsideSample;
  }
}

export function millisecondsOf(date: Date): number {
  const milliseconds = date.getTime();
  if (Number.isNaN(milliseconds)) throw new Misfit('holds a date beyond the range of TIMESTAMP', false);
  return milliseconds;
}

/** As a TIMESTAMP prints. */
function dateText(date: Date): string {
  const iso = new Date(millisecondsOf(date)).toISOString();
  return iso.replace('T', ' ').replace(/\.?0*Z$/, '');
}

function scalarText(value: unknown): string | undefined {
  if (value instanceof ObjectId) return value.toHexString();
  if (value instanceof Date) return dateText(value);
  if (isUuid(value)) return value.toUUID().toHexString();
  return typeof value !== 'object' || value instanceof Decimal128 ? String(value) : undefined;
}

function jsonText(value: unknown): string {
  if (value === null || value === undefined) return 'null';
  if (Array.isArray(value)) return `[${value.map(jsonText).join()}]`;
  const document = asDocument(value);
  if (document) {
    return `{${Object.entries(document).map(([name, field]) => `${JSON.stringify(name)}:${jsonText(field)}`)}}`;
  }
  const text = scalarText(value);
  if (text === undefined) return BSON.EJSON.stringify(value);
  const isNumber = typeof value === 'number' || typeof value === 'bigint' || value instanceof Decimal128;
  return typeof value === 'boolean' || (isNumber && /\d/.test(text)) ? text : JSON.stringify(text);
}

/** Any value as a text column shows it. What has no plain spelling is JSON, which starts with `[` or `{`. */
export function valueText(value: unknown): string {
  return typeof value === 'string' ? value : (scalarText(value) ?? jsonText(value));
}
