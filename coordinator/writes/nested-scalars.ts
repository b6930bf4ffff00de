import type { TypeTree } from '../../connectors/formats/parquet/type-tree.ts';
import { quoteName } from '../../kernel/index.ts';
import { fieldOf } from './read-type.ts';

/** Gives SQL over a scalar's value, or undefined if its type needs none. */
type OfScalar = (value: string, type: string) => string | undefined;

/** The condition that one of the scalars in a value meets its own. */
export function holdsScalar(value: string, tree: TypeTree, conditionOf: OfScalar, depth = 0): string | undefined {
  const item = `springbok_check_${depth}`;
  const inList = (list: string, element: TypeTree): string | undefined => {
    const condition = holdsScalar(item, element, conditionOf, depth + 1);
    return condition && `len(list_filter(${list}, lambda ${item}: ${condition})) > 0`;
  };
  const anyOf = (conditions: ReadonlyArray<string | undefined>): string | undefined =>
    conditions.filter(Boolean).join(' OR ') || undefined;
  if (tree.kind === 'scalar') return conditionOf(value, tree.name);
  if (tree.kind === 'list') return inList(value, tree.element);
  if (tree.kind === 'map')
    return anyOf([inList(`map_keys(${value})`, tree.key), inList(`map_values(${value})`, tree.value)]);
  return anyOf(
    tree.fields.map((field, index) => holdsScalar(fieldOf(value, field, index), field.type, conditionOf, depth)),
  );
}

/** The value with its scalars replaced. */
export function mapScalars(value: string, tree: TypeTree, replace: OfScalar, depth = 0): string {
  const item = `springbok_part_${depth}`;
  const inList = (list: string, element: TypeTree): string =>
    `list_transform(${list}, lambda ${item}: ${mapScalars(item, element, replace, depth + 1)})`;
  if (tree.kind === 'scalar') return replace(value, tree.name) ?? value;
  if (tree.kind === 'list') return inList(value, tree.element);
  if (tree.kind === 'map')
    return `map(${inList(`map_keys(${value})`, tree.key)}, ${inList(`map_values(${value})`, tree.value)})`;
  const fields = tree.fields.map((field, index) => {
    const replaced = mapScalars(fieldOf(value, field, index), field.type, replace, depth);
    return field.name === '' ? replaced : `${quoteName(field.name)} := ${replaced}`;
  });
  return `CASE WHEN ${value} IS NOT NULL THEN ${tree.fields[0]?.name ? 'struct_pack' : 'row'}(${fields.join(', ')}) END`;
}
