import { Decimal128, type Document } from 'mongodb';
import { isPathName } from './field.ts';
import type { Shape } from './shape.ts';

const NOT_FINITE = ['NaN', 'Infinity', '-Infinity'].map((text) => Decimal128.fromString(text));

/** `properties` would read a dot in a name as a path. */
const exactPattern = (name: string): string => `^${name.replace(/[^\w\u0080-\uffff]/g, '\\$&')}\\z`;

function objectRules(shape: Shape): Document {
  const entries = [...shape.fields.values()].flatMap((field) =>
    [...field.spellings].map((name) => [name, jsonSchemaOf(field)] as const),
  );
  const odd = entries.filter(([name]) => !isPathName(name)).map(([name, schema]) => [exactPattern(name), schema]);
  return {
    properties: Object.fromEntries(entries.filter(([name]) => isPathName(name))),
    ...(odd.length > 0 && { patternProperties: Object.fromEntries(odd) }),
    additionalProperties: false,
  };
}

/** A `$jsonSchema` that holds for the values from which the shape would learn nothing. */
function jsonSchemaOf(shape: Shape): Document {
  const { types } = shape;
  const isOnly = (wanted: string): boolean =>
    !shape.isJson && types.size > 0 && [...types].every((type) => type === wanted || type === 'undefined');
  const limited: Document[] = [];
  if (types.has('long') && !shape.hasWideLong) {
    limited.push({ bsonType: 'long', minimum: Number.MIN_SAFE_INTEGER, maximum: Number.MAX_SAFE_INTEGER });
  }
  if (types.has('decimal')) {
    const multipleOf = Decimal128.fromString(`1E-${shape.scale}`);
    limited.push({ bsonType: 'decimal', anyOf: [{ multipleOf }, { enum: NOT_FINITE }] });
  }
  const free = {
    bsonType: ['null', ...types].filter((type) => !limited.some(({ bsonType }) => bsonType === type)),
    ...(types.has('object') && isOnly('object') && objectRules(shape)),
    ...(shape.element && isOnly('array') && { items: jsonSchemaOf(shape.element) }),
  };
  return limited.length > 0 ? { anyOf: [free, ...limited] } : free;
}

/** Matches the documents that would widen the shape of a whole collection. */
export function unlike(shape: Shape): Document {
  return { $nor: [{ $jsonSchema: objectRules(shape) }] };
}
