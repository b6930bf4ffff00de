import { type Column, type DataType, type Field, parseType } from '../../../base/index.ts';
import type { SchemaNode } from './footer.ts';

interface Tree extends SchemaNode {
  readonly children: readonly Tree[];
}

/** By Parquet's rules for lists, which older writers laid out in one or two levels. */
function elementOf(list: Tree | undefined): Tree | undefined {
  if (list?.repeated) return { ...list, repeated: false };
  const repeated = list?.children[0];
  const isWrapper = repeated?.children.length === 1 && repeated.name !== 'array' && !repeated.name.endsWith('_tuple');
  return isWrapper ? repeated.children[0] : repeated && { ...repeated, repeated: false };
}

function idsIn(node: Tree | undefined, type: DataType): Array<number | null> {
  if (type.kind === 'scalar') return [];
  if (type.kind === 'struct') return idsOfFields(node, type.fields);
  if (type.kind === 'list') return idsIn(elementOf(node), type.element);
  const [key, value] = (node?.repeated ? node : node?.children[0])?.children ?? [];
  return [...idsIn(key, type.key), ...idsIn(value, type.value)];
}

function idsOfFields(node: Tree | undefined, fields: readonly Field[]): Array<number | null> {
  const children = node?.children.length === fields.length ? node.children : [];
  return fields.flatMap(({ type }, at) => [children[at]?.fieldId ?? null, ...idsIn(children[at], type)]);
}

/** As `Format.fieldIds`. The columns are the kernel's reading of the nodes. */
export function fieldIdsOf(nodes: readonly SchemaNode[], columns: readonly Column[]): Array<number | null> {
  let next = 0;
  const tree = (): Tree => {
    const node = nodes[next++] as SchemaNode;
    return { ...node, children: Array.from({ length: node.childCount }, tree) };
  };
  return idsOfFields(
    tree(),
    columns.map(({ name, type }) => ({ name, type: parseType(type) })),
  );
}
