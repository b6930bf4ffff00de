import { getOrCreate, invalid, MAX_PRECISION } from '../../../base/index.ts';
import type { Dialect } from '../../settings.ts';
import { backticked, quoteString } from '../lexer.ts';
import { type Digits, digitsOf } from '../numerals.ts';

export type Parameter =
  | null
  | boolean
  | number
  | bigint
  | string
  | Date
  | Uint8Array
  | readonly Parameter[]
  | ReadonlyMap<Parameter, Parameter>
  | { readonly [name: string]: Parameter };

type Value = NonNullable<Parameter>;
type Kind = 'boolean' | 'number' | 'string' | 'Date' | 'Uint8Array' | 'array' | 'Map' | 'object';

interface Target {
  /** The parameter as the statement names it. */
  readonly name: string;
  readonly dialect: Dialect;
}

function refuse({ name }: Target, problem: string): never {
  invalid(`The parameter ${name} ${problem}`);
}

function kindOf(value: Value, target: Target): Kind {
  if (typeof value === 'number' || typeof value === 'bigint') return 'number';
  if (typeof value === 'string') return 'string';
  if (typeof value === 'boolean') return 'boolean';
  if (value instanceof Date) return 'Date';
  if (value instanceof Uint8Array) return 'Uint8Array';
  if (value instanceof Map) return 'Map';
  if (Array.isArray(value)) return 'array';
  return [Object.prototype, null].includes(Object.getPrototypeOf(value)) ? 'object' : refuse(target, 'is no SQL value');
}

/** Text such as `007` is a code, which a number would not keep. */
const digitsIn = (value: Value): Digits | undefined =>
  /^[+-]?0\d/.test(String(value)) ? undefined : digitsOf(String(value));

/** Whether a DOUBLE reads back as the same number. */
function fitsDouble(value: Value): boolean {
  const [given, rounded] = [digitsIn(value), digitsIn(Number(value))];
  return given?.whole === rounded?.whole && given?.fraction.replace(/0+$/, '') === rounded?.fraction;
}

/** Numbers, and text that spells numbers, in one type that holds them all. */
function numbersOf(values: readonly Value[], target: Target): string[] {
  const word = values.find((value) => typeof value === 'string' && !digitsIn(value));
  if (word !== undefined) refuse(target, 'mixes numbers with text that is no plain number. Give its items one type');
  const isInteger = (value: Value): boolean =>
    typeof value === 'string' ? /^-?\d+$/.test(value) : typeof value === 'bigint' || Number.isSafeInteger(value);
  if (values.every(isInteger)) {
    const integers = values.map((value) => BigInt(value as bigint | number | string));
    const isWide = integers.some((value) => BigInt.asIntN(128, value) !== value);
    return integers.map((value) => (isWide ? `CAST('${value}' AS BIGNUM)` : `(${value})`));
  }
  if (values.some((value) => typeof value === 'number' && !isInteger(value)) && values.every(fitsDouble))
    return values.map((value) => `CAST('${value}' AS DOUBLE)`);
  const unfit = (): never => refuse(target, 'has numbers that no one type holds exactly. Give them all as text');
  const numbers = values.map((value) => digitsIn(value) ?? unfit());
  const scale = numbers.reduce((most, { fraction }) => Math.max(most, fraction.length), 0);
  const precision = scale + numbers.reduce((most, { whole }) => Math.max(most, whole.length), 1);
  if (precision > MAX_PRECISION) unfit();
  return numbers.map(
    ({ sign, whole, fraction }) => `CAST('${sign}${whole || 0}.${fraction || 0}' AS DECIMAL(${precision},${scale}))`,
  );
}

function listsOf(lists: ReadonlyArray<readonly Parameter[]>, target: Target): string[] {
  // A hole in an array is a missing value, which `flat` alone would drop.
  const all = lists.flatMap((list) => [...list]);
  const items = constantsOf(all, target);
  let end = 0;
  return lists.map(({ length }) => {
    end += length;
    return `[${items.slice(end - length, end).join(', ')}]`;
  });
}

/** The kernel matches the fields of structs by name, in any letter case. */
function structsOf(objects: ReadonlyArray<Readonly<Record<string, Parameter>>>, target: Target): string[] {
  const entries = objects.map((object) => Object.entries(object));
  const fields = new Map<string, Parameter[]>();
  for (const [key, value] of entries.flat()) getOrCreate(fields, key.toLowerCase(), () => []).push(value);
  const constants = new Map([...fields].map(([key, values]) => [key, constantsOf(values, target).values()]));
  const fieldOf = (key: string): string => `${backticked(key)} := ${constants.get(key.toLowerCase())?.next().value}`;
  return entries.map((own) => `struct_pack(${own.map(([key]) => fieldOf(key)).join(', ')})`);
}

function scalarOf(value: Value, target: Target): string {
  // A bare string takes the type that its place needs, such as DATE.
  if (typeof value === 'string') return quoteString(value, target.dialect);
  if (value instanceof Uint8Array) return `from_hex('${Buffer.from(value).toString('hex')}')`;
  if (!(value instanceof Date)) return String(value);
  if (Number.isNaN(value.getTime())) refuse(target, 'is an invalid Date');
  return `CAST('${value.toISOString()}' AS TIMESTAMPTZ)`;
}

function presentConstantsOf(values: readonly Value[], target: Target): string[] {
  const kinds = new Set(values.map((value) => kindOf(value, target)));
  if (kinds.has('number')) kinds.delete('string');
  if (kinds.size > 1) refuse(target, `mixes ${[...kinds].join(' and ')} values. Give its items one type`);
  if (kinds.has('number')) return numbersOf(values, target);
  if (kinds.has('array')) return listsOf(values as Parameter[][], target);
  if (kinds.has('object')) return structsOf(values as Record<string, Parameter>[], target);
  if (!kinds.has('Map')) return values.map((value) => scalarOf(value, target));
  const entries = (values as Map<Parameter, Parameter>[]).map((map) =>
    [...map].map(([key, value]) => ({ key, value })),
  );
  return listsOf(entries, target).map((list) => `map_from_entries(${list})`);
}

/**
 * Constants for values that will share a type: the items of a list, or one field of its structs, at any depth. The
 * kernel would take the type of some and round the others to it.
 */
function constantsOf(values: ReadonlyArray<Parameter | undefined>, target: Target): string[] {
  if (values.includes(undefined)) invalid(`No value was given for the parameter ${target.name}`);
  const present = presentConstantsOf(values.filter((value) => value !== null) as Value[], target).values();
  return values.map((value) => (value === null ? 'NULL' : (present.next().value as string)));
}

/** SQL for exactly this value. */
export function constantOf(value: Parameter | undefined, name: string, dialect: Dialect): string {
  return constantsOf([value], { name, dialect })[0] as string;
}

/** For separate parameters that get one type, if that would be DOUBLE and round one of them. */
export function unroundedConstantsOf(
  values: readonly Parameter[],
  name: string,
  dialect: Dialect,
): string[] | undefined {
  const scalars = (values as readonly unknown[]).flat(Number.POSITIVE_INFINITY);
  const hasDouble = scalars.some((value) => typeof value === 'number' && !Number.isSafeInteger(value));
  const isRounded = (value: unknown): boolean =>
    (typeof value === 'bigint' || (typeof value === 'string' && digitsIn(value) !== undefined)) && !fitsDouble(value);
  return hasDouble && scalars.some(isRounded) ? constantsOf(values, { name, dialect }) : undefined;
}

/** Text, a safe integer, or any other value as an SQL constant of its exact type. */
export type ParameterValue = string | number | { readonly constant: string };
