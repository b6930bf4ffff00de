import { stat } from 'node:fs/promises';
import { dirname, relative, sep } from 'node:path';
import type { ReadContext } from '../../connectors/context.ts';
import { sortNaturally } from '../../connectors/files/natural-order.ts';
import { parsePartitionFolder } from '../../connectors/files/partition-values.ts';
import { quoteName, quoteText } from '../../kernel/index.ts';
import { checkPartitionCount, withinLimit } from './partition-limit.ts';
import type { FolderSink, PartitionKey } from './sink.ts';

/** The kernel names a folder by each key. In hex, any text is safe there, and three names hold the longest. */
const HEX_STARTS = [1, 171, 341];
const HEX_DIGITS = 170;

export interface EncodedFile {
  readonly path: string;
  readonly size: number;
}

interface Encoded<File> {
  readonly rows: number;
  readonly files: readonly File[];
}

/** The kernel only ever writes to a scratch path of ours. */
export async function encode(
  select: string,
  options: readonly string[],
  path: string,
  context: ReadContext,
): Promise<Encoded<EncodedFile>> {
  const sql = `COPY (${select}\n) TO ${quoteText(path)} (${[...options, 'RETURN_FILES'].join(', ')})`;
  const [copied] = await context.kernel.rows<{ Count: bigint; Files: string[] }>(sql, context.statement);
  const files = sortNaturally(copied?.Files ?? [], (file) => file).map(async (file) => ({
    path: file,
    size: (await stat(file)).size,
  }));
  return { rows: Number(copied?.Count), files: await Promise.all(files) };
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
): Promise<Encoded<EncodedFile & { readonly partition: Array<string | null> }>> {
  const folder = context.scratchPath();
  const keys = partitionBy.filter((key) => 'column' in key);
  const levels = keys.flatMap(foldersOf).map((sql, index) => ({ sql, name: `springbok_key_${index}` }));
  const keyed = `SELECT * EXCLUDE (${keys.map(({ column }) => quoteName(column)).join(', ')}),
    ${levels.map(({ sql, name }) => `${sql} AS ${name}`).join(', ')} FROM (${select}\n)`;
  const options = [...encoding, `PARTITION_BY (${levels.map(({ name }) => name).join(', ')})`];
  const { rows, files } = await (keys.length === 0
    ? encode(select, encoding, folder, context)
    : withinLimit(folder, context, (limited) => encode(keyed, options, folder, limited)));
  checkPartitionCount(new Set(files.map(({ path }) => dirname(path))).size);
  const placed = files.map((file) => {
    const texts = relative(folder, file.path)
      .split(sep)
      .map((name) => parsePartitionFolder(name).value);
    const partition = partitionBy.map((key) => {
      if ('value' in key) return key.value;
      const parts = texts.splice(0, foldersOf(key).length);
      return key.isFreeText && parts[0] !== null ? Buffer.from(parts.join(''), 'hex').toString() : (parts[0] ?? null);
    });
    return { ...file, partition };
  });
  return { rows, files: placed };
}
