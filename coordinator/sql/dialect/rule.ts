import { isInteger, isNumber, isOf, NULL_TYPE } from '../../../base/index.ts';
import { fragment, type Operand, type Part, type Sql, separated, spaced, sql, text } from './sql.ts';
import { isText, isTime } from './types.ts';

/** A call that cannot be made. It is shown with a caret under the call. */
export class Misuse extends Error {}

/** Calls a kernel aggregate with the DISTINCT, ORDER BY, FILTER and OVER that the user wrote. */
export type Aggregate = (name: string, ...args: Part[]) => Sql;

interface Signature {
  readonly names: readonly string[];
  readonly signature: string;
  readonly parameters: readonly string[];
  readonly minimum: number;
  readonly isVariadic: boolean;
  accepts(operand: Operand, index: number): boolean;
}

/** An operand may be written more than once in a scalar's SQL, but not inside a lambda: see `once`. */
type Scalar = (...operands: Operand[]) => Sql;

/** Gives undefined to leave the call as it is written. */
type OverRows = (aggregate: Aggregate, ...operands: Operand[]) => Sql | undefined;

export type Form = Signature & ({ readonly scalar: Scalar } | { readonly aggregate: OverRows });

/**
 * Nothing is asked about the type of an `any`. A `time` is a DATE or a TIMESTAMP, or a string that is read as one. It
 * comes without nanoseconds, and a `timestamp` is the same with them.
 */
const PARAMETERS: Readonly<Record<string, (type: string) => boolean>> = {
  any: () => true,
  value: () => true,
  text: isText,
  integer: isInteger,
  seconds: isInteger,
  number: isNumber,
  time: (type) => isTime(type) || isText(type),
  timestamp: (type) => isTime(type) || isText(type),
  boolean: (type) => type === 'BOOLEAN',
  binary: (type) => type === 'BLOB',
  interval: (type) => type === 'INTERVAL',
  list: (type) => isOf(type, 'list'),
  map: (type) => isOf(type, 'map'),
};

export const parameterAt = ({ parameters }: Pick<Signature, 'parameters'>, index: number): string =>
  parameters[index] ?? parameters.at(-1) ?? 'any';

export const takes = (form: Form, count: number): boolean =>
  count >= form.minimum && (form.isVariadic || count <= form.parameters.length);

/** Reads `name other_name(text, integer?)`. A last parameter that ends in `...` repeats. */
function readSignature(written: string): Signature {
  const [names = '', list = ''] = written.split(/[()]/);
  const listed = list.split(', ').filter(Boolean);
  const parameters = listed.map((parameter) => parameter.replace(/\W/g, ''));
  return {
    names: names.split(' '),
    signature: `(${list})`,
    parameters,
    minimum: listed.filter((parameter) => !parameter.includes('?')).length,
    isVariadic: list.endsWith('...'),
    accepts: ({ type }, index) => type === NULL_TYPE || Boolean(PARAMETERS[parameterAt({ parameters }, index)]?.(type)),
  };
}

export const scalar = (signature: string, build: Scalar): Form => ({ ...readSignature(signature), scalar: build });

export const aggregate = (signature: string, build: OverRows): Form => ({
  ...readSignature(signature),
  aggregate: build,
});

export function constantText({ literal }: Sql, what: string): string {
  if (literal?.kind !== 'text') throw new Misuse(`${what} must be a string in quotes`);
  return literal.value;
}

export function constantInteger({ literal }: Sql, what: string): number {
  if (literal?.kind !== 'number' || !Number.isInteger(Number(literal.value)))
    throw new Misuse(`${what} must be written as a whole number`);
  return Number(literal.value);
}

/** What `build` makes of the entry that a string names. If the string is no constant, each row picks its own. */
export function byChoice<Choice>(
  operand: Sql,
  what: string,
  choices: Readonly<Record<string, Choice>>,
  build: (choice: Choice) => Sql,
): Sql {
  if (operand.literal?.kind === 'text') return build(chosen(operand, what, choices));
  const arms = [...new Set(Object.values(choices))].map((choice) => {
    const names = Object.keys(choices).filter((name) => choices[name] === choice);
    return fragment`WHEN lower(${operand}) IN (${separated(names.map(text))}) THEN ${build(choice)}`;
  });
  const problem = sql`${text(`${what} cannot be '`)} || ${operand} || ''''`;
  return sql`CASE ${spaced(arms)} WHEN ${operand} IS NOT NULL THEN error(${problem}) END`;
}

/** The entry of a table that a string names, in any case. */
export function chosen<Choice>(operand: Sql, what: string, choices: Readonly<Record<string, Choice>>): Choice {
  const key = constantText(operand, what).toLowerCase();
  if (Object.hasOwn(choices, key)) return choices[key] as Choice;
  throw new Misuse(`${what} cannot be '${key}'. It is one of ${Object.keys(choices).join(', ')}`);
}
