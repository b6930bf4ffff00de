import { type Column, type DataType, invalid, parseType, printType, SpringbokError } from '../../../base/index.ts';
import { indexOfColumn } from './columns.ts';

// A field is named by its path. As in Spark, `element`, `key` and `value` lead into lists and maps.

/** The path of each column and of each field inside one, with dots and in lower case. */
export function pathsIn(columns: readonly Column[]): string[] {
  const inside = (type: DataType, path: string): string[] => {
    if (type.kind === 'list') return inside(type.element, `${path}.element`);
    if (type.kind === 'map') return [...inside(type.key, `${path}.key`), ...inside(type.value, `${path}.value`)];
    if (type.kind === 'scalar') return [];
    return type.fields.flatMap((field) => [`${path}.${field.name}`, ...inside(field.type, `${path}.${field.name}`)]);
  };
  return columns
    .flatMap(({ name, type }) => [name, ...inside(parseType(type), name)])
    .map((path) => path.toLowerCase());
}

/** A column's type with one more field at the end of the struct that `parents` lead to. The first of them is the column. */
export function withField(column: Column, parents: readonly string[], field: Column, isLenient: boolean): string {
  const add = (type: DataType, depth: number): DataType => {
    const [name, path] = [parents[depth]?.toLowerCase(), parents.slice(0, depth).join('.')];
    // A list of structs needs no `element`, as there is nothing else that could be meant.
    if (type.kind === 'list') return { ...type, element: add(type.element, name === 'element' ? depth + 1 : depth) };
    if (type.kind === 'map' && name === 'value') return { ...type, value: add(type.value, depth + 1) };
    if (type.kind !== 'struct')
      return invalid(`${path} is no struct. A field of a map's values is added to ${path}.value`);
    const at = indexOfColumn(type.fields, name ?? field.name);
    const known = type.fields[at];
    if (name !== undefined) {
      if (!known) throw new SpringbokError('NOT_FOUND', `${path} has no field named ${name}`);
      return { ...type, fields: type.fields.with(at, { ...known, type: add(known.type, depth + 1) }) };
    }
    if (!known) return { ...type, fields: [...type.fields, { name: field.name, type: parseType(field.type) }] };
    return isLenient ? type : invalid(`${path} already has a field named ${field.name}`);
  };
  return printType(add(parseType(column.type), 1));
}
