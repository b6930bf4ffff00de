import { INTEGERS, isInteger, MAX_PRECISION, maxOf, NULL_TYPE } from '../../../../base/index.ts';
import type { ListItem } from '../../long-lists.ts';
import { numeralOf, placesOf } from '../../numerals.ts';
import { cast, fragment, type Operand, type Sql, sql, subquery, text, typed } from '../sql.ts';
import { decimalType, isDecimal, isText } from '../types.ts';

// A long list of constants reaches the kernel as one string, which it reads as the query runs.

type Items = ReadonlyArray<ListItem | null>;

/** The type that the kernel would give a list of these numerals. */
function typeOfNumerals(numerals: readonly string[]): string {
  if (numerals.some((numeral) => /e/i.test(numeral))) return 'DOUBLE';
  const parts = numerals.map((numeral) => numeral.replace('-', '').split('.'));
  const [whole = 0, scale = 0] = [0, 1].map((at) => maxOf(parts, (one) => one[at]?.length ?? 0));
  if (parts.some(({ length }) => length > 1))
    return whole + scale > MAX_PRECISION ? 'DOUBLE' : decimalType({ precision: whole + scale, scale });
  const integers = numerals.map(BigInt);
  const rank = [32, 64, 128].findIndex((bits) => integers.every((value) => BigInt.asIntN(bits, value) === value));
  return rank < 0 ? 'BIGNUM' : (INTEGERS[INTEGERS.indexOf('INTEGER') + rank] as string);
}

function typeOfItems(items: Items): string {
  const present = items.filter((item) => item !== null);
  const kind = present[0]?.kind ?? 'string';
  if (kind === 'number') return typeOfNumerals(present.map((item) => item.text));
  return kind === 'string' ? 'VARCHAR' : kind;
}

/** The optimiser would fold a function of a constant, and write its items out again. It leaves VALUES alone. */
function selectFrom(items: Items, type: string, select: (list: Sql) => Sql): Sql {
  const json = text(JSON.stringify(items.map((item) => item?.text ?? null)));
  const list = cast(sql`from_json(_items, '["VARCHAR"]')`, `${type}[]`);
  return subquery(fragment`SELECT ${select(list)} FROM (VALUES (${json})) AS _packed(_items)`);
}

export function packedList(items: Items): Sql {
  const type = typeOfItems(items);
  const whole = selectFrom(items, type, (list) => list);
  return typed(`${type}[]`, whole);
}

/** As in a short list, strings take the type of the subject, and a subject that is text takes the type of other items. */
export function inPackedList(subject: Operand, items: Items, isNegated: boolean): Sql {
  const texts = items.flatMap((item) => (item ? [item.text] : []));
  const isExact = isInteger(subject.type) || isDecimal(subject.type);
  const wouldRound = isExact && texts.some(placesOf) && texts.every(numeralOf);
  const own = wouldRound ? typeOfNumerals(texts.flatMap((one) => numeralOf(one) ?? [])) : typeOfItems(items);
  const type = own === 'VARCHAR' && !isText(subject.type) && subject.type !== NULL_TYPE ? subject.type : own;
  const value = isText(subject.type) && own !== 'VARCHAR' ? cast(subject, own) : subject;
  const rows = selectFrom(items, type, (list) => sql`unnest(${list})`);
  return typed('BOOLEAN', sql`${value} ${isNegated ? 'NOT IN' : 'IN'} ${rows}`);
}
