import { stat } from 'node:fs/promises';
import { sep } from 'node:path';
import { type Column, isNumber, isOf, quoteName, quoteText } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { EncodingOptions } from '../../formats/encoding.ts';
import { sortNaturally } from '../listing/natural-order.ts';
import { parsePartitionFolder } from '../partition-values.ts';
import type { FolderSink, PartitionKey } from '../sinks.ts';
import { checkPartitionCount } from './partition-keys.ts';

/** The kernel names a folder by each key. In hex any text is safe there, and a long text takes several names. */
const BYTES_IN_NAME = 85;
const PARTITIONS_AT_ONCE = 100;

let nextTableId = 1;

export interface EncodedFile {
  readonly path: string;
  readonly size: number;
}

interface Encoded<File> {
  readonly rows: number;
  readonly files: readonly File[];
}

/** With less than this for each thread, rows are encoded by one thread. */
const PARALLEL_ENCODING_BYTES = 512e6;
/** Or with less than this many rows take, if their size is known: twice the most that the kernel gathers to deal them out. */
const ROWS_HELD_BY_THREAD = 1 << 20;
const VALUE_BYTES = 16;
/** A row group is held as rows and as pages at once, beside whatever the query needs. */
const ROW_GROUPS_IN_MEMORY = 8;

const memoryByKernel = new WeakMap<object, number>();

async function memoryOfThread({ kernel }: ReadContext): Promise<number> {
  const sql = "SELECT parse_formatted_bytes(current_setting('memory_limit')) / current_setting('threads') AS bytes";
  const bytes = memoryByKernel.get(kernel) ?? (await kernel.rows<{ bytes: number }>(sql))[0]?.bytes ?? 0;
  memoryByKernel.set(kernel, bytes);
  return bytes;
}

/** A COPY that fits the kernel's memory, which cannot spill the rows that it is encoding. */
async function copyWithinMemory(
  select: string,
  options: EncodingOptions,
  context: ReadContext,
  rowBytes: number,
): Promise<[string, EncodingOptions]> {
  const bytes = await memoryOfThread(context);
  const hasOwnGroups = options.FORMAT !== 'parquet' || 'ROW_GROUP_SIZE' in options;
  const bounded = hasOwnGroups
    ? options
    : { ...options, ROW_GROUP_SIZE_BYTES: Math.floor(bytes / ROW_GROUPS_IN_MEMORY) };
  // To keep the rows' order, each thread holds 122,880 rows whatever their size. With a source that is not cut into
  // numbered batches, such as this empty one, the kernel passes them through one thread as they come.
  const serial = `SELECT * EXCLUDE ("springbok none") FROM ((${select}\n) UNION ALL BY NAME SELECT NULL AS "springbok none" FROM repeat(true, 0))`;
  return [bytes < Math.min(PARALLEL_ENCODING_BYTES, rowBytes * ROWS_HELD_BY_THREAD) ? serial : select, bounded];
}

/** The kernel only ever writes to a scratch path of ours. No row takes more than `rowBytes`. */
export async function encode(
  select: string,
  options: EncodingOptions,
  path: string,
  context: ReadContext,
  rowBytes = Infinity,
): Promise<Encoded<EncodedFile>> {
  const [query, bounded] = await copyWithinMemory(select, options, context, rowBytes);
  const listed = Object.entries(bounded).map(([name, value]) => `${name} ${value}`);
  const sql = `COPY (${query}\n) TO ${quoteText(path)} (${listed.join(', ')}, RETURN_FILES)`;
  const [copied] = await context.kernel.rows<{ Count: bigint; Files: string[] }>(sql, context.statement);
  const paths = sortNaturally(copied?.Files ?? [], (file) => file);
  const files = await Promise.all(paths.map(async (file) => ({ path: file, size: (await stat(file)).size })));
  return { rows: Number(copied?.Count), files };
}

/** SQL for a bound on a row's size in memory, which is NULL if a type has none. */
function rowBytesSql(columns: readonly Column[]): string {
  const sizes = columns.map(({ name, type }) => {
    if (isOf(type, 'varchar')) return `${VALUE_BYTES} + coalesce(strlen(${quoteName(name)}), 0)`;
    const isFixed = isNumber(type) || isOf(type, 'boolean', 'date', 'time', 'timestamp', 'uuid', 'interval');
    return isFixed ? VALUE_BYTES : 'NULL';
  });
  // So many columns are too wide whatever they hold.
  return sizes.length > PARALLEL_ENCODING_BYTES / ROWS_HELD_BY_THREAD / VALUE_BYTES ? 'NULL' : sizes.join(' + ');
}

function foldersOf({ column, isFreeText }: PartitionKey, longestBytes: number): string[] {
  const value = quoteName(column);
  if (!isFreeText) return [value];
  if (longestBytes <= BYTES_IN_NAME) return [`hex(${value})`];
  return [0, 1, 2].map((index) => `substr(hex(${value}), ${2 * BYTES_IN_NAME * index + 1}, ${2 * BYTES_IN_NAME})`);
}

/**
 * The kernel sets buffers aside for each partition that it meets, some 300 kB for 16 columns, and spills them without
 * bound. So the rows are stored, their partitions counted, and a few written at a time.
 */
async function encodePartitions(
  select: string,
  keys: readonly PartitionKey[],
  encoding: EncodingOptions,
  context: ReadContext,
): Promise<Encoded<EncodedFile> & { readonly longestBytes: number }> {
  const { kernel, statement } = context;
  const table = `springbok_written_${nextTableId++}`;
  const columns = keys.map(({ column }) => quoteName(column)).join(', ');
  context.onCleanUp(async () => void (await kernel.run(`DROP TABLE IF EXISTS ${table}`)));
  const rows = await kernel.run(`CREATE TABLE ${table} AS ${select}`, statement);
  const hash = `hash(${keys.map(({ column }) => `encode(${quoteName(column)})`).join(', ')})`;
  const lengths = keys.map(({ column }) => `strlen(${quoteName(column)})`).join(', ');
  const countSql = `SELECT count(DISTINCT ${hash}) AS count, max(greatest(${lengths})) AS longest,
    max(${rowBytesSql(await kernel.describe(`FROM ${table}`))}) AS widest FROM ${table}`;
  const [counted] = await kernel.rows<{ count: bigint; longest: bigint | null; widest: bigint | number | null }>(
    countSql,
    statement,
  );
  checkPartitionCount(Number(counted?.count));

  const longestBytes = Number(counted?.longest);
  const levels = keys
    .flatMap((key) => foldersOf(key, longestBytes))
    .map((sql, index) => ({ sql, name: `springbok_key_${index}` }));
  const waves = Math.ceil(Number(counted?.count) / PARTITIONS_AT_ONCE);
  const keyed = `SELECT * EXCLUDE (${columns}), ${levels.map(({ sql, name }) => `${sql} AS ${name}`).join(', ')} FROM ${table}`;
  const options = { ...encoding, PARTITION_BY: `(${levels.map(({ name }) => name).join(', ')})` };
  const files: EncodedFile[] = [];
  for (let wave = 0; wave < waves; wave++) {
    const where = waves > 1 ? ` WHERE (${hash} >> 28) % ${waves} = ${wave}` : '';
    files.push(
      ...(await encode(keyed + where, options, context.scratchPath(), context, Number(counted?.widest ?? Infinity)))
        .files,
    );
  }
  return { rows, files, longestBytes };
}

/** A task's rows as files in scratch folders, each with its partition's values. */
export async function encodeFolder(
  select: string,
  { encoding, partitionBy }: Pick<FolderSink, 'encoding' | 'partitionBy'>,
  context: ReadContext,
): Promise<Encoded<EncodedFile & { readonly partition: Array<string | null> }>> {
  const keys = partitionBy.filter((key) => 'column' in key);
  const { rows, files, longestBytes } =
    keys.length === 0
      ? { ...(await encode(select, encoding, context.scratchPath(), context)), longestBytes: 0 }
      : await encodePartitions(select, keys, encoding, context);
  const depth = keys.flatMap((key) => foldersOf(key, longestBytes)).length;
  const placed = files.map((file) => {
    const folders = file.path.split(sep).slice(-1 - depth, -1);
    const texts = folders.map((name) => parsePartitionFolder(name).value);
    const partition = partitionBy.map((key) => {
      if ('value' in key) return key.value;
      const parts = texts.splice(0, foldersOf(key, longestBytes).length);
      return key.isFreeText && parts[0] !== null ? Buffer.from(parts.join(''), 'hex').toString() : (parts[0] ?? null);
    });
    return { ...file, partition };
  });
  return { rows, files: placed };
}
