import { quoteName } from '../../../../base/index.ts';
import { withVariables } from '../once.ts';
import { constantText, type Form, Misuse, scalar } from '../rule.ts';
import { cast, fragment, type Operand, type Sql, separated, sql, text } from '../sql.ts';

function pairsOf(operands: readonly Operand[]): Array<[key: Operand, value: Operand]> {
  if (operands.length % 2 === 1) throw new Misuse('Each key needs a value after it');
  return operands.flatMap((value, index) => (index % 2 === 1 ? [[operands[index - 1] as Operand, value]] : []));
}

function mapOf(...operands: Operand[]): Sql {
  const pairs = pairsOf(operands);
  return sql`map([${separated(pairs.map(([key]) => key))}], [${separated(pairs.map(([, value]) => value))}])`;
}

function structOf(...operands: Operand[]): Sql {
  const fields = pairsOf(operands).map(
    ([name, value]) => fragment`${quoteName(constantText(name, "A field's name"))} := ${value}`,
  );
  return sql`struct_pack(${separated(fields)})`;
}

function textToMap(value: Sql, between: Sql = text(','), within: Sql = text(':')): Sql {
  return withVariables([value, between, within], (whole, pairs, keys) => {
    const key = sql`regexp_split_to_array(_pair, ${keys})[1]`;
    const rest = sql`regexp_extract_all(_pair, '(?s)^.*?(?:' || ${keys} || ')(.*)', 1)[1]`;
    return sql`map_from_entries(list_transform(regexp_split_to_array(${whole}, ${pairs}), lambda _pair: (${key}, ${rest})))`;
  });
}

/** Hive's and Drill's functions of arrays, maps and structs. */
export const COLLECTIONS: readonly Form[] = [
  scalar('array(any?...)', (...items) => sql`list_value(${separated(items)})`),
  scalar('map(any?...)', mapOf),
  scalar('named_struct(any, any...)', structOf),
  scalar('str_to_map(text, text?, text?)', textToMap),
  // Hive gives -1 for NULL.
  scalar('size(list)', (list) => cast(sql`coalesce(len(${list}), -1)`, 'INTEGER')),
  scalar('size(map)', (map) => sql`coalesce(CAST(cardinality(${map}) AS INTEGER), -1)`),
  scalar('sort_array(list)', (list) => sql`list_sort(${list}, 'ASC', 'NULLS FIRST')`),
  scalar('explode(list)', (list) => ({ ...sql`unnest(${list})`, isConstant: false })),
  scalar('repeated_count(list)', (list) => cast(sql`coalesce(len(${list}), 0)`, 'INTEGER')),
];
