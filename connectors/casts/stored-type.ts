import {
  type Column,
  type DataType,
  isOf,
  parseType,
  printType,
  SpringbokError,
  type TypeFamily,
} from '../../base/index.ts';

const KEPT: TypeFamily[] = ['boolean', 'integer', 'float', 'decimal', 'varchar', 'blob', 'date', 'timestamp'];
/** Hive has no such types. The text casts back to the very same value. */
const AS_TEXT: TypeFamily[] = ['null', 'interval', 'time', 'uuid', 'json', 'bit', 'geometry', 'enum'];

/** Hive and Impala would read unsigned numbers as signed, and the kernel would write the widest as doubles. */
const WIDENED: Readonly<Record<string, string>> = {
  UTINYINT: 'SMALLINT',
  USMALLINT: 'INTEGER',
  UINTEGER: 'BIGINT',
  UBIGINT: 'DECIMAL(20,0)',
  HUGEINT: 'DECIMAL(38,0)',
  UHUGEINT: 'DECIMAL(38,0)',
  BIGNUM: 'DECIMAL(38,0)',
  TIMESTAMP_S: 'TIMESTAMP',
  TIMESTAMP_MS: 'TIMESTAMP',
};

/** The type that a table stores a query's column as, with no value changed. Throws if there is none. */
export function storedTypeOf({ name, type }: Column): string {
  const refuse = (advice: string): never => {
    throw new SpringbokError('UNSUPPORTED', `Column '${name}' has the type ${type}, which cannot be stored. ${advice}`);
  };
  const stored = (tree: DataType): DataType => {
    switch (tree.kind) {
      case 'list':
        return { ...tree, element: stored(tree.element) };
      case 'map':
        return { ...tree, key: stored(tree.key), value: stored(tree.value) };
      case 'struct':
        if (tree.fields.some((field) => field.name === '')) refuse("Name its fields, as in {'a': 1, 'b': 2}");
        return { ...tree, fields: tree.fields.map((field) => ({ ...field, type: stored(field.type) })) };
      case 'scalar':
        if (tree.name in WIDENED) return parseType(WIDENED[tree.name] as string);
        if (isOf(tree, ...KEPT)) return tree;
        if (isOf(tree, ...AS_TEXT)) return parseType('VARCHAR');
        return refuse('Cast it to another type, such as JSON or VARCHAR');
    }
  };
  return printType(stored(parseType(type)));
}
