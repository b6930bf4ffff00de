import { isUtf8 } from 'node:buffer';
import { writeFile } from 'node:fs/promises';
import { sizedCache } from '../../../base/caches.ts';
import { type Column, type DataType, foldName, messageOf, parseType, throwIfCancelled } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { withOwnCleanUps } from '../../contracts/read-context.ts';
import { isRestricted } from '../../storage/access/access.ts';
import { displayLocation, isOnDisk } from '../../storage/index.ts';
import type { FileInfo } from '../../storage/storage.ts';
import type { Leaf } from '../columnar/profile.ts';
import { kernelPath } from '../scan-sql.ts';
import { fieldIdsOf } from './field-ids.ts';
import { damaged, type Footer, leafNodes, type SchemaNode } from './footer.ts';
import type { FileSchema } from './profile.ts';
import { domainOf } from './statistics.ts';

const knownSchemas = sizedCache<FileSchema>(32 << 20);

/** Writers that always mark their text leave one of these. */
const TYPED_WRITER_KEY = /^(ARROW:schema|org\.apache\.spark\.|parquet\.avro\.|avro\.schema|parquet\.proto\.|iceberg\.)/;

/** Impala and early Hive and Spark write text as bare bytes, which other writers use only for binary data. */
export function holdsUnmarkedText(footer: Footer): boolean {
  const nodes = leafNodes(footer);
  const isBare = (node: SchemaNode): boolean => node.convertedType === undefined && node.logicalType === undefined;
  const ofType = (type: string): SchemaNode[] => nodes.filter((node) => node.physical === type);
  if (!ofType('BINARY').some(isBare) || ofType('FIXED').some(isBare)) return false;
  if (/^impala/i.test(footer.createdBy)) return true;
  if (/^duckdb/i.test(footer.createdBy) || [...footer.metadata.keys()].some((key) => TYPED_WRITER_KEY.test(key)))
    return false;
  const UTF8 = 0;
  if (nodes.some((node) => node.convertedType === UTF8)) return false;
  const bare = new Set(ofType('BINARY').filter(isBare));
  return footer.groups.every(({ chunks }) =>
    chunks.every(({ statistics: { min, max } }, index) => {
      return !bare.has(nodes[index] as SchemaNode) || [min, max].every((bound) => !bound || isUtf8(bound));
    }),
  );
}

/** Asks the kernel, once for each distinct schema, so that the types are exactly those that it will read. */
export async function fileSchema(
  file: FileInfo,
  footer: Footer,
  footerBytes: Uint8Array,
  { binaryAsText, int96InParts }: { readonly binaryAsText: boolean; readonly int96InParts: boolean },
  context: ReadContext,
): Promise<FileSchema> {
  const options = `binary_as_string=${binaryAsText}${int96InParts ? ", int96_as='struct'" : ''}`;
  const key = options + footer.schemaKey;
  const known = knownSchemas.get(key);
  if (known) return known;
  const columns = await withOwnCleanUps(context, async ({ scratchPath, kernel, statement }) => {
    // A server's kernel may be shut out of a file that a metastore's table opens.
    const path = isOnDisk(file) && !isRestricted(context.access) ? file.location : scratchPath();
    if (path !== file.location) await writeFile(path, [Buffer.from('PAR1'), footerBytes], { mode: 0o600 });
    const call = `read_parquet(${kernelPath(path)}, hive_partitioning=false, ${options})`;
    return kernel.describe(`FROM ${call}`, statement).catch((error: unknown) => {
      throwIfCancelled(context.signal);
      const [reason = ''] = messageOf(error).split('\n');
      throw damaged(file, reason.replaceAll(path, displayLocation(file.location)));
    });
  });
  // Files that were inspected at the same time share one schema too, by which later steps know that they are alike.
  const schema = knownSchemas.get(key) ?? {
    columns,
    leaves: leavesOf(footer.schema, columns),
    binaryAsText,
    fieldIds: fieldIdsOf(footer.schema, columns),
  };
  knownSchemas.set(key, schema, { size: key.length });
  return schema;
}

/** Walks the file's schema and the kernel's types side by side. */
function leavesOf(nodes: readonly SchemaNode[], columns: readonly Column[]): Leaf[] {
  const leaves: Leaf[] = [];
  let next = 1;
  const visit = (column: number, type: DataType | undefined, path: readonly string[]): void => {
    const node = nodes[next++] as SchemaNode;
    if (node.childCount === 0) {
      const isPlain = !node.repeated && type?.kind === 'scalar';
      leaves.push({ column, path, isPlain, domain: isPlain ? domainOf(node, type.name) : undefined });
    }
    const fields =
      !node.repeated && type?.kind === 'struct' && type.fields.length === node.childCount ? type.fields : [];
    for (let child = 0; child < node.childCount; child++) {
      const field = fields[child];
      visit(column, field?.type, field ? [...path, foldName(field.name)] : path);
    }
  };
  for (const [index, { name, type }] of columns.entries()) visit(index, parseType(type), [foldName(name)]);
  return leaves;
}
