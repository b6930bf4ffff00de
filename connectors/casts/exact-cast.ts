import { isDeepStrictEqual } from 'node:util';
import type { DataType, Field } from '../../base/data-type.ts';
import {
  type Column,
  fieldSql,
  invalid,
  isOf,
  parseType,
  printType,
  quoteName,
  type Selected,
  sameLetters,
  scalarOf,
} from '../../base/index.ts';
import { fitsType } from './fits-type.ts';
import { printable, refusal } from './refuse-values.ts';
import { widens } from './widening.ts';

const asText = (value: string): string => `CAST(${value} AS VARCHAR)`;
const digitsOf = (value: string): string => `trim(regexp_replace(${asText(value)}, 'e.*|\\D', '', 'g'), '0')`;

/** The cast, and the condition that it has kept the value. */
function attempt(value: string, from: string, to: string): readonly [cast: string, isKept: string] {
  const [direct, fromText] = [`TRY_CAST(${value} AS ${to})`, `TRY_CAST(${asText(value)} AS ${to})`];
  if (from === 'BLOB' && to === 'VARCHAR') return [`decode(${value})`, `try(decode(${value})) IS NOT NULL`];
  if (from === 'VARCHAR' && to === 'BLOB') return [`encode(${value})`, 'true'];
  if (to === 'JSON') return [direct, `${direct} IS NOT NULL`];
  const isThroughText =
    isOf(from, 'varchar', 'json', 'bignum', 'enum') ||
    (isOf(from, 'float') && isOf(to, 'decimal')) ||
    (from === 'TIME' && to === 'INTERVAL');
  if (isThroughText) return [fromText, fitsType(asText(value), to)];
  const comesBack = (cast: string): string => `TRY_CAST(${cast} AS ${from}) = ${value}`;
  if (!isOf(to, 'float') || isOf(from, 'boolean', 'integer')) return [direct, comesBack(direct)];
  // No float is exactly 0.1, but one of them is printed so.
  const printsAlike = `${digitsOf(fromText)} = ${digitsOf(value)}`;
  if (isOf(from, 'float')) return [direct, `${comesBack(direct)} OR (${direct} = ${fromText} AND ${printsAlike})`];
  const isWhole = scalarOf(from, 'decimal')?.scale === 0;
  return [fromText, isWhole ? `TRY_CAST(${fromText} AS HUGEINT) = ${value}` : printsAlike];
}

/** What a cast does with the parts of a value. */
export interface CastRules {
  /** For two types that are not both lists, both maps or both structs. */
  castLeaf(value: string, from: DataType, to: DataType): string;
  /** For each wanted field, the position of the given one that fills it, or -1 for NULL. */
  matchFields(given: readonly Field[], wanted: readonly Field[]): number[];
}

/** Casts a value part by part. The kernel's own cast would round, cut, and drop a struct's fields. */
export function castByParts(value: string, from: DataType, to: DataType, rules: CastRules, depth = 0): string {
  if (isDeepStrictEqual(from, to) || isOf(from, 'null')) return `CAST(${value} AS ${printType(to)})`;
  const item = `springbok_item_${depth}`;
  const each = (list: string, given: DataType, wanted: DataType): string =>
    `list_transform(${list}, lambda ${item}: ${castByParts(item, given, wanted, rules, depth + 1)})`;
  if (from.kind === 'list' && to.kind === 'list') return each(value, from.element, to.element);
  if (from.kind === 'map' && to.kind === 'map') {
    return `map(${each(`map_keys(${value})`, from.key, to.key)}, ${each(`map_values(${value})`, from.value, to.value)})`;
  }
  if (from.kind !== 'struct' || to.kind !== 'struct') return rules.castLeaf(value, from, to);
  const positions = rules.matchFields(from.fields, to.fields);
  const fields = to.fields.map(({ name, type }, index) => {
    const at = positions[index] as number;
    const given = from.fields[at];
    const field = given && castByParts(fieldSql(value, at), given.type, type, rules, depth);
    return `${quoteName(name)} := ${field ?? `CAST(NULL AS ${printType(type)})`}`;
  });
  return `CASE WHEN ${value} IS NOT NULL THEN struct_pack(${fields.join(', ')}) END`;
}

/**
 * Casts a query's column to a table's, and fails on a value that the cast would change. `given` is for a part of a
 * column, as `printType` has no text for the type of NULL.
 */
export function exactCast(source: Selected, target: Column, given = parseType(source.type)): string {
  const refuse = (): never => {
    const problem = `Column '${target.name}' has the type ${target.type}, and the query gives it ${source.type}`;
    return invalid(`${problem}. Convert it in the query`);
  };
  return castByParts(source.sql, given, parseType(target.type), {
    castLeaf(value, from, to) {
      const type = printType(to);
      if (from.kind !== 'scalar' || to.kind !== 'scalar') return type === 'JSON' ? `to_json(${value})` : refuse();
      if (type === 'VARCHAR' && from.name !== 'BLOB')
        return asText(printable({ sql: value, name: target.name, type: from.name }));
      if (widens(from.name, type)) return `CAST(${value} AS ${type})`;
      const [converted, isKept] = attempt(value, from.name, type);
      const misfit = refusal(value, target.name, `the type ${type} does not hold it unchanged`);
      return `CASE WHEN ${value} IS NULL THEN NULL WHEN ${isKept} THEN ${converted} ELSE ${misfit} END`;
    },
    matchFields(given, wanted) {
      const positions = wanted.map(({ name }, position) =>
        given.findIndex((field, at) => (field.name ? sameLetters(field.name, name) : at === position)),
      );
      return given.length === wanted.length && !positions.includes(-1) ? positions : refuse();
    },
  });
}
