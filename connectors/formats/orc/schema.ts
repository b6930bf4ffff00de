import { sizedCache } from '../../../base/caches.ts';
import { foldName } from '../../../base/index.ts';
import type { Leaf, LeafSchema } from '../columnar/profile.ts';
import type { Domain } from '../comparable.ts';
import { columnsOf, type OrcType, typedOf } from './types.ts';

export interface OrcSchema extends LeafSchema {
  readonly root: OrcType;
  readonly leaves: ReadonlyArray<Leaf & { readonly id: number }>;
}

function domainOf({ kind, scale = 0 }: OrcType): Domain | undefined {
  switch (kind) {
    case 'byte':
    case 'short':
    case 'int':
    case 'long':
    case 'decimal':
      return { kind: 'exact', scale };
    case 'float':
    case 'double':
      return { kind: 'float' };
    case 'string':
      return { kind: 'text' };
    case 'boolean':
      return { kind: 'boolean' };
    case 'date':
      return { kind: 'time', unit: 86_400e9 };
    case 'localMicros':
      return { kind: 'time', unit: 1e3 };
    case 'timestamp':
    case 'instant':
      return { kind: kind === 'instant' ? kind : 'time', unit: 1e6 };
    default:
      // A CHAR's bounds have its padding, which its values lose.
      return undefined;
  }
}

function leavesOf(type: OrcType, leaf: Leaf): OrcSchema['leaves'] {
  if (type.children.length === 0)
    return [{ ...leaf, id: type.id, domain: type.unreadType ? undefined : domainOf(type) }];
  const isPlain = leaf.isPlain && type.kind === 'struct';
  return type.children.flatMap((child) =>
    leavesOf(child, { ...leaf, isPlain, path: isPlain ? [...leaf.path, foldName(child.name)] : leaf.path }),
  );
}

const known = sizedCache<OrcSchema>(8 << 20);

/** Files with equal types get the same object, by which a table's merge is remembered. */
export function schemaOf(root: OrcType): OrcSchema {
  const key = JSON.stringify(root);
  const types = columnsOf(root);
  const schema = known.get(key) ?? {
    root,
    columns: types.map((type) => ({ name: type.name, type: typedOf(type)[0] })),
    leaves: types.flatMap((type, column) => leavesOf(type, { column, path: [foldName(type.name)], isPlain: true })),
  };
  known.set(key, schema, { size: key.length });
  return schema;
}
