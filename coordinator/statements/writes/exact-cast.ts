import {
  type Column,
  type DataType,
  fieldSql,
  parseType,
  printType,
  quoteName,
  SpringbokError,
} from '../../../base/index.ts';
import { fitsType } from '../../../connectors/formats/text/checked-cast.ts';
import { decimalShape, isFloat, isInteger } from '../../../connectors/sources/sql/remote-type.ts';
import type { Selected } from '../../planner/plan-query.ts';
import { printable, refusal } from './refuse-values.ts';

const TEXTUAL = /^(VARCHAR|JSON|BIGNUM|ENUM\(.*)$/s;
const SIGNED_INTEGERS = ['TINYINT', 'SMALLINT', 'INTEGER', 'BIGINT', 'HUGEINT'];
/** A double holds every number of this many digits. */
const DOUBLE_DIGITS = 15;

const asText = (value: string): string => `CAST(${value} AS VARCHAR)`;
const digitsOf = (value: string): string => `trim(regexp_replace(${asText(value)}, 'e.*|\\D', '', 'g'), '0')`;

function alwaysFits(from: string, to: string): boolean {
  if (to === 'DOUBLE')
    return (
      /^(FLOAT|U?(TINYINT|SMALLINT|INTEGER))$/.test(from) ||
      (decimalShape(from)?.precision ?? Infinity) <= DOUBLE_DIGITS
    );
  const width = SIGNED_INTEGERS.indexOf(from.replace(/^U/, ''));
  return width >= 0 && width < SIGNED_INTEGERS.indexOf(to);
}

/** The cast, and the condition that it has kept the value. */
function attempt(value: string, from: string, to: string): readonly [cast: string, isKept: string] {
  const [direct, fromText] = [`TRY_CAST(${value} AS ${to})`, `TRY_CAST(${asText(value)} AS ${to})`];
  if (from === 'BLOB' && to === 'VARCHAR') return [`decode(${value})`, `try(decode(${value})) IS NOT NULL`];
  if (from === 'VARCHAR' && to === 'BLOB') return [`encode(${value})`, 'true'];
  if (to === 'JSON') return [direct, `${direct} IS NOT NULL`];
  const isThroughText =
    TEXTUAL.test(from) || (isFloat(from) && decimalShape(to)) || (from === 'TIME' && to === 'INTERVAL');
  if (isThroughText) return [fromText, fitsType(asText(value), to)];
  const comesBack = (cast: string): string => `TRY_CAST(${cast} AS ${from}) = ${value}`;
  if (!isFloat(to) || from === 'BOOLEAN' || isInteger(from)) return [direct, comesBack(direct)];
  // No float is exactly 0.1, but one of them is printed so.
  const printsAlike = `${digitsOf(fromText)} = ${digitsOf(value)}`;
  if (isFloat(from)) return [direct, `${comesBack(direct)} OR (${direct} = ${fromText} AND ${printsAlike})`];
  return [fromText, decimalShape(from)?.scale === 0 ? `TRY_CAST(${fromText} AS HUGEINT) = ${value}` : printsAlike];
}

/** Casts a query's column to a table's. The kernel's own cast would round, cut, and drop a struct's fields. */
export function exactCast(source: Selected, target: Column): string {
  const refuse = (): never => {
    const problem = `Column '${target.name}' has the type ${target.type}, and the query gives it ${source.type}`;
    throw new SpringbokError('INVALID_QUERY', `${problem}. Convert it in the query`);
  };
  const cast = (value: string, from: DataType, to: DataType, depth: number): string => {
    const type = printType(to);
    const item = `springbok_item_${depth}`;
    if (JSON.stringify(from) === JSON.stringify(to) || (from.kind === 'scalar' && from.name === '"NULL"'))
      return `CAST(${value} AS ${type})`;
    if (from.kind === 'scalar' && to.kind === 'scalar') {
      if (type === 'VARCHAR' && from.name !== 'BLOB')
        return asText(printable({ sql: value, name: target.name, type: from.name }));
      if (alwaysFits(from.name, type)) return `CAST(${value} AS ${type})`;
      const [converted, isKept] = attempt(value, from.name, type);
      const misfit = refusal(value, target.name, `the type ${type} does not hold it unchanged`);
      return `CASE WHEN ${value} IS NULL THEN NULL WHEN ${isKept} THEN ${converted} ELSE ${misfit} END`;
    }
    if (type === 'JSON') return `to_json(${value})`;
    if (from.kind === 'list' && to.kind === 'list')
      return `list_transform(${value}, lambda ${item}: ${cast(item, from.element, to.element, depth + 1)})`;
    if (from.kind === 'map' && to.kind === 'map') {
      const [key, content] = (['key', 'value'] as const).map((part) =>
        cast(fieldSql(item, part === 'key' ? 0 : 1), from[part], to[part], depth + 1),
      );
      return `map_from_entries(list_transform(map_entries(${value}), lambda ${item}: {'key': ${key}, 'value': ${content}}))`;
    }
    if (from.kind !== 'struct' || to.kind !== 'struct' || from.fields.length !== to.fields.length) return refuse();
    const fields = to.fields.map(({ name, type: fieldType }, position) => {
      const index = from.fields.findIndex((field, at) =>
        field.name === '' ? at === position : field.name.toLowerCase() === name.toLowerCase(),
      );
      const field = from.fields[index] ?? refuse();
      return `${quoteName(name)} := ${cast(fieldSql(value, index), field.type, fieldType, depth)}`;
    });
    return `CASE WHEN ${value} IS NOT NULL THEN struct_pack(${fields.join(', ')}) END`;
  };
  return cast(source.sql, parseType(source.type), parseType(target.type), 0);
}
