import { quoteName } from '../../../kernel/index.ts';
import { FIRST_GREGORIAN_DAY, fromJulianSql, isSparksJulian } from '../julian.ts';
import { type Footer, leafNodes, PHYSICAL_TYPES, type SchemaNode, type Thrift } from './footer.ts';
import type { FileSchema } from './profile.ts';
import { boundsOf, timestampUnit } from './statistics.ts';
import { parseType, type TypeTree } from './type-tree.ts';

const CONVERTED_TYPES = { date: 6, timestampMillis: 9, timestampMicros: 10 };

/** How many of a leaf's units make a day, if its writer says that it has the Julian calendar. */
function julianUnits(node: SchemaNode, { metadata }: Footer): number | undefined {
  const find = (key: string): string | undefined => metadata.get(key);
  if (PHYSICAL_TYPES[node.physical ?? -1] === 'INT96') return isSparksJulian(find, true) ? 1 : undefined;
  if (node.convertedType === CONVERTED_TYPES.date)
    return isSparksJulian(find) || find('writer.date.proleptic') === 'false' ? 1 : undefined;
  const isTimestamp =
    node.convertedType === CONVERTED_TYPES.timestampMillis || node.convertedType === CONVERTED_TYPES.timestampMicros;
  // Spark's TIMESTAMP_NTZ never had the old calendar.
  const isLocal = (node.logicalType?.field_8 as Thrift | undefined)?.field_1 === false;
  return isTimestamp && !isLocal && isSparksJulian(find) ? 86_400e9 / timestampUnit(node) : undefined;
}

/** For each leaf, whether it may have values of the Julian calendar. */
export function julianLeaves(footer: Footer): boolean[] {
  return leafNodes(footer).map((node, leaf) => {
    const units = julianUnits(node, footer);
    if (units === undefined) return false;
    return footer.groups.some(({ chunks }) => {
      const statistics = chunks[leaf]?.statistics;
      const { min } = statistics ? boundsOf(node, { kind: 'exact', scale: 0 }, statistics) : {};
      return min === undefined || Number(min) <= FIRST_GREGORIAN_DAY * units;
    });
  });
}

/** The same by column, for those that have any. */
export function julianColumns({ leaves }: FileSchema, julian: readonly boolean[]): Record<number, boolean[]> {
  const columns = new Set(leaves.filter((_, leaf) => julian[leaf]).map(({ column }) => column));
  return Object.fromEntries(
    [...columns].map((column) => [column, julian.filter((_, leaf) => leaves[leaf]?.column === column)]),
  );
}

/** A column's value with the dates that its writer was given. `julian` has an entry for each of the type's scalars. */
export function gregorianSql(stored: string, columnType: string, julian: readonly boolean[]): string {
  let leaf = 0;
  const visit = (value: string, type: TypeTree): string => {
    const first = leaf;
    const converted = convert(value, type);
    return julian.slice(first, leaf).includes(true) ? converted : value;
  };
  const convert = (value: string, type: TypeTree): string => {
    const each = (list: string, element: TypeTree): string =>
      `list_transform(${list}, lambda calendar_item: ${visit('calendar_item', element)})`;
    if (type.kind === 'list') return each(value, type.element);
    if (type.kind === 'map')
      return `map(${each(`map_keys(${value})`, type.key)}, ${each(`map_values(${value})`, type.value)})`;
    if (type.kind === 'struct') {
      const fields = type.fields.map(
        (field, at) => `${quoteName(field.name)} := ${visit(`struct_extract_at(${value}, ${at + 1})`, field.type)}`,
      );
      return `CASE WHEN ${value} IS NOT NULL THEN struct_pack(${fields.join(', ')}) END`;
    }
    leaf++;
    return fromJulianSql(value, type.name);
  };
  return visit(stored, parseType(columnType));
}
