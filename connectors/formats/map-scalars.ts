import type { TypeTree } from './parquet/type-tree.ts';

/** The same lists, maps and structs around other scalar types. */
export function mapScalars(type: TypeTree, rename: (name: string, isKey: boolean) => string, isKey = false): TypeTree {
  switch (type.kind) {
    case 'scalar':
      return { ...type, name: rename(type.name, isKey) };
    case 'list':
      return { ...type, element: mapScalars(type.element, rename) };
    case 'map':
      return { ...type, key: mapScalars(type.key, rename, true), value: mapScalars(type.value, rename) };
    case 'struct':
      return { ...type, fields: type.fields.map((field) => ({ ...field, type: mapScalars(field.type, rename) })) };
  }
}
