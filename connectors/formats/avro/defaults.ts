import { MAX_SCHEMA_DEPTH } from './errors.ts';
import { encodeLong, encodeString } from './scalars.ts';
import type { AvroType, Member } from './schema.ts';

// A field's default is JSON in the schema. A default is put into Avro's binary encoding here, and then read as stored
// values are, logical types included.

function joined(parts: ReadonlyArray<Buffer | undefined>): Buffer | undefined {
  return parts.includes(undefined) ? undefined : Buffer.concat(parts as Buffer[]);
}

function encodeItems(items: ReadonlyArray<Buffer | undefined>): Buffer | undefined {
  return joined([...(items.length > 0 ? [encodeLong(items.length), ...items] : []), encodeLong(0)]);
}

/** Undefined if the value is not of the type. A union takes the first branch that it fits. */
export function encodeDefault(type: AvroType, value: unknown): Buffer | undefined {
  // A record's missing fields take their own defaults, which may hold that record again without end.
  let stepsLeft = 1_000_000;
  const encode = (type: AvroType, value: unknown, depth: number): Buffer | undefined => {
    if (depth > MAX_SCHEMA_DEPTH || stepsLeft-- < 0) return undefined;
    const inner = (part: AvroType, item: unknown): Buffer | undefined => encode(part, item, depth + 1);
    const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
    const entries = isObject ? new Map<string, unknown>(Object.entries(value)) : undefined;
    switch (type.kind) {
      case 'scalar':
        return type.encode?.(value);
      case 'recursion':
        return inner(type.record, value);
      case 'array':
        return Array.isArray(value) ? encodeItems(value.map((item) => inner(type.item, item))) : undefined;
      case 'map':
        if (!entries) return undefined;
        return encodeItems([...entries].map(([key, item]) => joined([encodeString(key), inner(type.item, item)])));
      case 'record': {
        const given = (field: Member): unknown => (entries?.has(field.name) ? entries.get(field.name) : field.default);
        return entries && joined(type.fields.map((field) => inner(field.type, given(field))));
      }
      case 'union': {
        const branches = type.branches.map((branch, index) => joined([encodeLong(index), inner(branch.type, value)]));
        return branches.find((bytes) => bytes !== undefined);
      }
    }
  };
  return encode(type, value, 0);
}
