import { dirname, relative, sep } from 'node:path';
import type { ReadContext } from '../../connectors/context.ts';
import { parsePartitionFolder } from '../../connectors/files/partition-values.ts';
import { sortNaturally } from '../../connectors/files/natural-order.ts';
import { quoteName, quoteText } from '../../kernel/index.ts';
import { checkPartitionCount, withinLimit } from './partition-limit.ts';
import type { FolderSink, PartitionKey } from './sink.ts';

/** The kernel names a folder by each key. In hex, any text is safe there, and three names hold the longest. */
const HEX_STARTS = [1, 171, 341];
const HEX_DIGITS = 170;

export interface EncodedFile {
  readonly path: string;
  readonly size: number;
  readonly rows: number;
}

interface CopiedFile {
  readonly filename: string;
  readonly count: bigint;
  readonly file_size_bytes: bigint;
}

/** The kernel only ever writes to a scratch path of ours. */
export async function encode(select: string, options: readonly string[], path: string, context: ReadContext): Promise<EncodedFile[]> {
  const sql = `COPY (${select}\n) TO ${quoteText(path)} (${[...options, 'RETURN_STATS'].join(', ')})`;
  const files = await context.kernel.rows<CopiedFile>(sql, context.statement);
  return sortNaturally(files, ({ filename }) => filename).map(({ filename, count, file_size_bytes }) => {
    return { path: filename, size: Number(file_size_bytes), rows: Number(count) };
  });
}

function foldersOf({ column, isFreeText }: PartitionKey): string[] {
  const value = quoteName(column);
  return isFreeText ? HEX_STARTS.map((start) => `substr(hex(${value}), ${start}, ${HEX_DIGITS})`) : [value];
}

/** A task's rows as files in a scratch folder, each with its partition's values. */
export async function encodeFolder(
  select: string,
  { encoding, partitionBy }: FolderSink,
  context: ReadContext,
): Promise<Array<EncodedFile & { readonly partition: Array<string | null> }>> {
  const folder = context.scratchPath();
  const keys = partitionBy.filter((key) => 'column' in key);
  const levels = keys.flatMap(foldersOf).map((sql, index) => ({ sql, name: `springbok_key_${index}` }));
  const keyed = `SELECT * EXCLUDE (${keys.map(({ column }) => quoteName(column)).join(', ')}),
    ${levels.map(({ sql, name }) => `${sql} AS ${name}`).join(', ')} FROM (${select}\n)`;
  const options = [...encoding, `PARTITION_BY (${levels.map(({ name }) => name).join(', ')})`];
  const files = await (keys.length === 0
    ? encode(select, encoding, folder, context)
    : withinLimit(folder, context, (limited) => encode(keyed, options, folder, limited)));
  checkPartitionCount(new Set(files.map(({ path }) => dirname(path))).size);
  return files.map((file) => {
    const texts = relative(folder, file.path).split(sep).map((name) => parsePartitionFolder(name).value);
    const partition = partitionBy.map((key) => {
      if ('value' in key) return key.value;
      const parts = texts.splice(0, foldersOf(key).length);
      return key.isFreeText && parts[0] !== null ? Buffer.from(parts.join(''), 'hex').toString() : (parts[0] ?? null);
    });
    return { ...file, partition };
  });
}
