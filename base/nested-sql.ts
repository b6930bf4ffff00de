import type { DataType, ScalarType } from './data-type.ts';
import { quoteName } from './sql-text.ts';

/** Gives SQL over a scalar's value, or undefined if its type needs none. `index` counts the scalars, depth first. */
type OfScalar = (value: string, type: ScalarType, index: number) => string | undefined;

const ITEM = 'springbok_item';

/** By position, since a tuple's fields have no names. */
export const fieldSql = (value: string, index: number): string => `struct_extract_at(${value}, ${index + 1})`;

/** SQL for a value of any type with some of the scalars inside it changed. */
export function rewriteScalarsSql(whole: string, wholeType: DataType, rewrite: OfScalar): string {
  let index = 0;
  const each = (list: string, element: DataType): string => {
    const rewritten = visit(ITEM, element);
    return rewritten === ITEM ? list : `list_transform(${list}, lambda ${ITEM}: ${rewritten})`;
  };
  const visit = (value: string, type: DataType): string => {
    if (type.kind === 'scalar') return rewrite(value, type, index++) ?? value;
    if (type.kind === 'list') return each(value, type.element);
    if (type.kind === 'map') {
      const [keys, values] = [`map_keys(${value})`, `map_values(${value})`];
      const [newKeys, newValues] = [each(keys, type.key), each(values, type.value)];
      return newKeys === keys && newValues === values ? value : `map(${newKeys}, ${newValues})`;
    }
    const parts = type.fields.map((field, at) => visit(fieldSql(value, at), field.type));
    if (parts.every((part, at) => part === fieldSql(value, at))) return value;
    const named = type.fields.map(({ name }, at) => `${quoteName(name)} := ${parts[at]}`);
    const packed = type.fields[0]?.name ? `struct_pack(${named.join(', ')})` : `row(${parts.join(', ')})`;
    return `CASE WHEN ${value} IS NOT NULL THEN ${packed} END`;
  };
  return visit(whole, wholeType);
}

/** The condition that one of the scalars in a value meets its own, or undefined if none has one. */
export function holdsScalarSql(whole: string, wholeType: DataType, conditionOf: OfScalar): string | undefined {
  let index = 0;
  const anyOf = (conditions: ReadonlyArray<string | undefined>): string | undefined =>
    conditions.filter(Boolean).join(' OR ') || undefined;
  const inList = (list: string, element: DataType): string | undefined => {
    const condition = visit(ITEM, element);
    return condition && `len(list_filter(${list}, lambda ${ITEM}: ${condition})) > 0`;
  };
  const visit = (value: string, type: DataType): string | undefined => {
    if (type.kind === 'scalar') return conditionOf(value, type, index++);
    if (type.kind === 'list') return inList(value, type.element);
    if (type.kind === 'struct') return anyOf(type.fields.map((field, at) => visit(fieldSql(value, at), field.type)));
    return anyOf([inList(`map_keys(${value})`, type.key), inList(`map_values(${value})`, type.value)]);
  };
  return visit(whole, wholeType);
}
