import { type DataType, type Field, groupByName, isOf, MAX_PRECISION, parseType, scalarOf } from '../../base/index.ts';

/** Tells whether every integer or decimal at this path of folded names is known to survive a trip through DOUBLE. */
export type FitsDouble = (path: readonly string[]) => boolean;

/** The digits of the longest value, for the integers that files store. Narrower ones come first. */
const INTEGER_DIGITS: Readonly<Record<string, number>> = {
  ...{ TINYINT: 3, UTINYINT: 3, SMALLINT: 5, USMALLINT: 5 },
  ...{ INTEGER: 10, UINTEGER: 10, BIGINT: 19, UBIGINT: 20 },
};
/** In each ladder, a type holds the values of the types before it. */
const LADDERS = [
  ['FLOAT', 'DOUBLE'],
  ['DATE', 'TIMESTAMP_S', 'TIMESTAMP_MS', 'TIMESTAMP', 'TIMESTAMP_NS'],
  ['TIMESTAMP WITH TIME ZONE', 'TIMESTAMPTZ_NS'],
  ['TIME', 'TIME_NS'],
];
/** A double holds every number of this many digits. */
export const DOUBLE_DIGITS = 15;

/** Whether every value of a number type is a value of another type, so that a cast to that type needs no check. */
export function widens(from: string, to: string): boolean {
  const [narrow, wide] = [scalarOf(from, 'integer'), scalarOf(to, 'integer')];
  if (narrow && wide)
    return narrow.isSigned === wide.isSigned ? narrow.bits <= wide.bits : wide.isSigned && narrow.bits < wide.bits;
  const [own, room] = [digitsOf(from), digitsOf(to)];
  if (to === 'DOUBLE') return own ? own.whole + own.scale <= DOUBLE_DIGITS : isOf(from, 'float');
  return own !== undefined && room !== undefined && !wide && own.whole <= room.whole && own.scale <= room.scale;
}

/** The narrowest type that holds every value of all the types unchanged, if there is one. */
export function commonType(all: readonly DataType[], path: readonly string[], fits: FitsDouble): DataType | undefined {
  const types = all.filter((type) => !isOf(type, 'null'));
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
    const parts = group.map((field) => field.type);
    const type = commonType(parts, [...path, key], fits);
    if (!type) return undefined;
    fields.push({ name: group[0].name, type });
  }
  return { kind: 'struct', fields };
}

function commonScalar(names: readonly string[], valuesFitDouble: () => boolean): string | undefined {
  if (names.length === 1) return names[0];
  const hasNoText = (name: string): boolean =>
    isOf(name, 'blob', 'variant', 'geometry') || scalarOf(name, 'time', 'timestamp')?.isZoned === true;
  if (names.includes('VARCHAR')) return names.some(hasNoText) ? undefined : 'VARCHAR';
  const ladder = LADDERS.find((steps) => names.every((name) => steps.includes(name)));
  if (ladder) return ladder.findLast((step) => names.includes(step));

  const holdsAll = (type: string): boolean => names.every((name) => widens(name, type));
  const integer = Object.keys(INTEGER_DIGITS).find(holdsAll);
  if (integer) return integer;
  const exactNames = names.filter((name) => !isOf(name, 'float'));
  const digits = exactNames.flatMap((name) => digitsOf(name) ?? []);
  if (digits.length < exactNames.length) return undefined;
  if (exactNames.length < names.length) return holdsAll('DOUBLE') || valuesFitDouble() ? 'DOUBLE' : undefined;
  const scale = Math.max(...digits.map((own) => own.scale));
  const precision = Math.max(...digits.map((own) => own.whole)) + scale;
  // With too few digits for the widest declared type, a value that does not fit is an error, never a rounding.
  return `DECIMAL(${Math.min(precision, MAX_PRECISION)},${scale})`;
}

/** The digits before and after the point. */
function digitsOf(name: string): { whole: number; scale: number } | undefined {
  const decimal = scalarOf(name, 'decimal');
  if (decimal) return { whole: decimal.precision - decimal.scale, scale: decimal.scale };
  const whole = INTEGER_DIGITS[name];
  return whole === undefined ? undefined : { whole, scale: 0 };
}
