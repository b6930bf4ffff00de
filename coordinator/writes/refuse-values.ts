import type { TypeTree } from '../../connectors/formats/parquet/type-tree.ts';
import { quoteText } from '../../kernel/index.ts';
import type { Selected } from '../planner/plan-query.ts';
import { isMisprinted } from '../result-types.ts';
import { fieldOf, readType } from './read-type.ts';

const SHOWN_CHARACTERS = 60;

/** SQL that fails the statement over a value. */
export function refusal(value: string, column: string, problem: string): string {
  const shown = `left(CAST(${value} AS VARCHAR), ${SHOWN_CHARACTERS})`;
  return `error('Cannot write "' || ${shown} || ${quoteText(`" to column '${column}': ${problem}`)})`;
}

/** The value itself, unless one of the scalars in it meets the condition that `isBad` gives for its type. */
export function refusing(
  { sql, name, type }: Selected,
  isBad: (value: string, type: string) => string | undefined,
  problem: string,
): string {
  const holdsBad = (value: string, tree: TypeTree, depth: number): string | undefined => {
    const item = `springbok_check_${depth}`;
    const inList = (list: string, element: TypeTree): string | undefined => {
      const condition = holdsBad(item, element, depth + 1);
      return condition && `len(list_filter(${list}, lambda ${item}: ${condition})) > 0`;
    };
    const anyOf = (conditions: ReadonlyArray<string | undefined>): string | undefined =>
      conditions.filter(Boolean).join(' OR ') || undefined;
    if (tree.kind === 'scalar') return isBad(value, tree.name);
    if (tree.kind === 'list') return inList(value, tree.element);
    if (tree.kind === 'map')
      return anyOf([inList(`map_keys(${value})`, tree.key), inList(`map_values(${value})`, tree.value)]);
    return anyOf(tree.fields.map((field, index) => holdsBad(fieldOf(value, field, index), field.type, depth)));
  };
  const condition = holdsBad(sql, readType(type), 0);
  return condition ? `CASE WHEN ${condition} THEN ${refusal(sql, name, problem)} ELSE ${sql} END` : sql;
}

/** The column, unless the text of an instant in it would be another instant. */
export function printable(column: Selected): string {
  return refusing(column, isMisprinted, "its text in this time zone is another instant. SET timezone = 'UTC' first");
}
