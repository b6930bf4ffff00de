import { type Column, invalid, isNested, isOf, quoteText, type Selected, SpringbokError } from '../../../base/index.ts';
import { printable, refusal } from '../../casts/refuse-values.ts';
import { HIVE_NULL, type PathValue } from '../partition-values.ts';

const MAX_PARTITIONS = 10_000;
const MAX_NAME_BYTES = 255;
const ESCAPED = /[^ -~\u0080-\uffff]|["#%'*/:=?\\{[\]^]/g;

const escapeName = (text: string): string =>
  text.replace(ESCAPED, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);

export const isFreeText = ({ type }: Column): boolean => !isOf(type, 'boolean', 'integer', 'decimal', 'date');

/** A partition column's value as the text that names its folder. */
export function keyText({ sql, name, type }: Selected): string {
  if (isNested(type) || isOf(type, 'blob', 'variant', 'union'))
    throw new SpringbokError('UNSUPPORTED', `Column '${name}' cannot name partitions: it has the type ${type}`);
  if (/^[._]/.test(name)) invalid(`Column '${name}' cannot name partitions: folders that start so are hidden`);
  const text = `CAST(${printable({ sql, name, type })} AS VARCHAR)`;
  if (!isFreeText({ name, type })) return text;
  const asNull = `in Hive's layout that partition is NULL's. To mean NULL, write nullif(${name}, '')`;
  return `CASE WHEN strlen(${text}) > ${MAX_NAME_BYTES} THEN ${refusal(text, name, "it is too long for a folder's name")}
    WHEN strlen(${text}) = 0 OR encode(${text}) = encode(${quoteText(HIVE_NULL)}) THEN ${refusal(text, name, asNull)} ELSE ${text} END`;
}

/** The path of a partition's folder below its table's, as Hive spells it. */
export function partitionFolder(names: readonly string[], values: readonly PathValue[]): string {
  const folders = names.map((name, index) => {
    const value = values[index] ?? null;
    const folder = `${escapeName(name)}=${value === null ? HIVE_NULL : escapeName(value)}`;
    if (Buffer.byteLength(folder) <= MAX_NAME_BYTES) return folder;
    const problem = `Cannot write "${value?.slice(0, 60)}" to column '${name}': it is too long for a folder's name`;
    throw new SpringbokError('LIMIT_EXCEEDED', problem);
  });
  return folders.join('/');
}

export const keyOf = (values: readonly PathValue[]): string => JSON.stringify(values);

export function checkPartitionCount(count: number): void {
  if (count <= MAX_PARTITIONS) return;
  const limit = `A statement can write at most ${MAX_PARTITIONS.toLocaleString('en-US')} partitions`;
  const advice = 'Partition by coarser values, or write a part of them at a time';
  throw new SpringbokError('LIMIT_EXCEEDED', `${limit}. ${advice}`);
}
