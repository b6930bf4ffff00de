import { type DataType, type Field, foldName, NULL_TYPE, parseType } from '../../../base/index.ts';

/** Tells whether every integer or decimal at this path of folded names is known to survive a trip through DOUBLE. */
export type FitsDouble = (path: readonly string[]) => boolean;

const INTEGERS: ReadonlyArray<{ name: string; signed: boolean; bits: number; digits: number }> = [
  { name: 'TINYINT', signed: true, bits: 7, digits: 3 },
  { name: 'UTINYINT', signed: false, bits: 8, digits: 3 },
  { name: 'SMALLINT', signed: true, bits: 15, digits: 5 },
  { name: 'USMALLINT', signed: false, bits: 16, digits: 5 },
  { name: 'INTEGER', signed: true, bits: 31, digits: 10 },
  { name: 'UINTEGER', signed: false, bits: 32, digits: 10 },
  { name: 'BIGINT', signed: true, bits: 63, digits: 19 },
  { name: 'UBIGINT', signed: false, bits: 64, digits: 20 },
];
/** In each, a type holds the values of those before it. */
const LADDERS = [
  ['FLOAT', 'DOUBLE'],
  ['DATE', 'TIMESTAMP_S', 'TIMESTAMP_MS', 'TIMESTAMP', 'TIMESTAMP_NS'],
  ['TIMESTAMP WITH TIME ZONE', 'TIMESTAMPTZ_NS'],
  ['TIME', 'TIME_NS'],
];
export const DOUBLE_DIGITS = 15;
export const MAX_DECIMAL_DIGITS = 38;

/** The narrowest type that holds every value of all these unchanged, if there is one. */
export function commonType(all: readonly DataType[], path: readonly string[], fits: FitsDouble): DataType | undefined {
  const types = all.filter((type) => type.kind !== 'scalar' || type.name !== NULL_TYPE);
  if (types.length <= 1) return types[0] ?? all[0];
  const inner = (parts: DataType[]): DataType | undefined => commonType(parts, path, fits);
  if (types.every((type) => type.kind === 'scalar')) {
    const name = commonScalar([...new Set(types.map((type) => type.name))], () => fits(path));
    return name === undefined ? undefined : parseType(name);
  }
  if (types.every((type) => type.kind === 'list')) {
    const element = inner(types.map((type) => type.element));
    return element && { kind: 'list', element };
  }
  if (types.every((type) => type.kind === 'map')) {
    const key = inner(types.map((type) => type.key));
    const value = inner(types.map((type) => type.value));
    return key && value && { kind: 'map', key, value };
  }
  if (!types.every((type) => type.kind === 'struct')) return undefined;
  const fields: Field[] = [];
  for (const [key, group] of groupByName(types.flatMap((type) => type.fields))) {
    const type = commonType(
      group.map((field) => field.type),
      [...path, key],
      fits,
    );
    if (!type) return undefined;
    fields.push({ name: group[0].name, type });
  }
  return { kind: 'struct', fields };
}

/** By folded name, in order of first appearance. */
export function groupByName<T extends { readonly name: string }>(items: readonly T[]): Map<string, [T, ...T[]]> {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const key = foldName(item.name);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

function commonScalar(names: readonly string[], valuesFitDouble: () => boolean): string | undefined {
  if (names.length === 1) return names[0];
  if (names.includes('VARCHAR'))
    return names.some((name) => /^(BLOB|VARIANT|GEOMETRY)|TZ|ZONE/.test(name)) ? undefined : 'VARCHAR';
  const ladder = LADDERS.find((steps) => names.every((name) => steps.includes(name)));
  if (ladder) return ladder.findLast((step) => names.includes(step));

  const integers = INTEGERS.filter(({ name }) => names.includes(name));
  if (integers.length === names.length) {
    const holder = INTEGERS.find(({ signed, bits }) =>
      integers.every((type) => type.bits <= bits && (signed || !type.signed)),
    );
    if (holder) return holder.name;
  }
  const exactNames = names.filter((name) => name !== 'FLOAT' && name !== 'DOUBLE');
  const shapes = exactNames.flatMap((name) => shapeOf(name) ?? []);
  if (shapes.length < exactNames.length) return undefined;
  if (exactNames.length < names.length) {
    return shapes.every(({ whole, scale }) => whole + scale <= DOUBLE_DIGITS) || valuesFitDouble()
      ? 'DOUBLE'
      : undefined;
  }
  const scale = Math.max(...shapes.map((shape) => shape.scale));
  const digits = Math.max(...shapes.map((shape) => shape.whole)) + scale;
  // With too few digits for the widest declared type, a value that does not fit is an error, never a rounding.
  return `DECIMAL(${Math.min(digits, MAX_DECIMAL_DIGITS)},${scale})`;
}

/** The digits before and after the point. */
function shapeOf(name: string): { whole: number; scale: number } | undefined {
  const [, precision, scale] = /^DECIMAL\((\d+), ?(\d+)\)$/.exec(name) ?? [];
  if (precision !== undefined) return { whole: Number(precision) - Number(scale), scale: Number(scale) };
  const integer = INTEGERS.find((type) => type.name === name);
  return integer && { whole: integer.digits, scale: 0 };
}
