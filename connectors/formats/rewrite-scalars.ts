import { quoteName } from '../../kernel/index.ts';
import { parseType, type TypeTree } from './parquet/type-tree.ts';

/** Gives SQL for a scalar's new value, or the same SQL to keep it. `index` counts the type's scalars, depth first. */
type Rewrite = (value: string, type: string, index: number) => string;

/** SQL for a value of any type with some of the scalars inside it changed. */
export function rewriteScalarsSql(whole: string, wholeType: string, rewrite: Rewrite): string {
  const item = 'scalar_item';
  let index = 0;
  const each = (list: string, element: TypeTree): string => {
    const rewritten = visit(item, element);
    return rewritten === item ? list : `list_transform(${list}, lambda ${item}: ${rewritten})`;
  };
  const visit = (value: string, type: TypeTree): string => {
    if (type.kind === 'scalar') return rewrite(value, type.name, index++);
    if (type.kind === 'list') return each(value, type.element);
    if (type.kind === 'map') {
      const [keys, values] = [`map_keys(${value})`, `map_values(${value})`];
      const [newKeys, newValues] = [each(keys, type.key), each(values, type.value)];
      return newKeys === keys && newValues === values ? value : `map(${newKeys}, ${newValues})`;
    }
    const fields = type.fields.map((field, at) => {
      const stored = `struct_extract_at(${value}, ${at + 1})`;
      return { name: quoteName(field.name), stored, rewritten: visit(stored, field.type) };
    });
    if (fields.every(({ stored, rewritten }) => stored === rewritten)) return value;
    const list = fields.map(({ name, rewritten }) => `${name} := ${rewritten}`);
    return `CASE WHEN ${value} IS NOT NULL THEN struct_pack(${list.join(', ')}) END`;
  };
  return visit(whole, parseType(wholeType));
}
