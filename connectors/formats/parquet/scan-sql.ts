import { type Column, type Group, groupAdjacent, NULL_TYPE, quoteName, quoteText, sumBy } from '../../../base/index.ts';
import { kernelPath, unionAll } from '../scan-sql.ts';
import { unshiftedSql } from './calendar.ts';
import { int96Sql } from './int96.ts';
import type { FileTraits } from './split.ts';

export interface FileScan {
  readonly path: string;
  /** As users know the file. */
  readonly location: string;
  /** In ascending order. Undefined for all row groups. */
  readonly groups: readonly number[] | undefined;
  /** A SELECT of the file's undecodable columns, with the same rows. */
  readonly decoded: string | undefined;
  readonly rows: number;
  readonly number: number | undefined;
  readonly traits: FileTraits;
}

type Batch = Group<FileScan>;

/** Neighbouring files that are read in the same way share one call of the kernel's reader. */
export function scanSql(columns: readonly Column[], scans: readonly FileScan[], withPositions = false): string {
  const wayOf = ({ groups, decoded, traits }: FileScan): string =>
    JSON.stringify([groups, decoded, traits.binaryAsText, traits.nestedTypes, traits.int96, traits.shifts]);
  const batches = groupAdjacent(scans, wayOf);
  return unionAll(
    batches.map((batch) => withDecoded(batchSql(columns, batch, withPositions), columns, batch[0], withPositions)),
  );
}

function batchSql(columns: readonly Column[], batch: Batch, withPositions: boolean): string {
  const [{ groups, number, traits }] = batch;
  const options = [`[${batch.map(({ path }) => kernelPath(path)).join(', ')}]`, 'hive_partitioning=false'];
  // Without this, NaN is lost or found by chance: writers leave it out of their statistics.
  options.push('can_have_nan=true');
  if (traits.binaryAsText) options.push('binary_as_string=true');
  if (Object.keys(traits.int96).length > 0) options.push("int96_as='struct'");
  const mapped = batch.some((scan) => scan.traits.needsSchema);
  if (mapped) options.push(`schema=${schemaSql(columns, traits)}`);
  // The kernel would guess the size of all from the first file.
  if (batch.length > 1 && !groups) options.push(`explicit_cardinality=${sumBy(batch, ({ rows }) => rows)}`);

  const misleading = new Set(batch.flatMap((scan) => scan.traits.misleading));
  const list = columns.map(({ name, type }, position) => {
    const ownType = traits.nestedTypes[position];
    const isUnread = ownType === NULL_TYPE || traits.undecodable.some((column) => column.position === position);
    if (isUnread) return `CAST(NULL AS ${type})`;
    const stored = mapped ? `c${position}` : quoteName(name);
    const int96 = traits.int96[position];
    const value = misleading.has(position) ? hideStatistics(stored) : stored;
    const shifts = traits.shifts[position];
    if (shifts) {
      const readType = ownType ?? type;
      const whole = int96 ? int96Sql(stored, int96, { name, type: readType }, locationSql(batch)) : value;
      return `CAST(${unshiftedSql(whole, readType, shifts)} AS ${type})`;
    }
    if (int96) return int96Sql(stored, int96, { name, type }, locationSql(batch));
    return ownType ? `CAST(${value} AS ${type})` : value;
  });
  if (number !== undefined) list.push(fileNumberSql(batch.map((scan) => scan.number as number)));
  if (withPositions) list.push('CAST(file_row_number AS BIGINT) AS row_position');
  const where = groups ? ` WHERE ${groupCondition(groups)}` : '';
  return `SELECT ${list.join(', ')} FROM read_parquet(${options.join(', ')})${where}`;
}

function withDecoded(
  select: string,
  columns: readonly Column[],
  { decoded, number, traits }: FileScan,
  withPositions: boolean,
): string {
  if (decoded === undefined) return select;
  const names = columns.map((_, position) => `c${position}`);
  const list = columns.map(({ type }, position) => {
    const column = traits.undecodable.find((undecodable) => undecodable.position === position);
    return column ? `CAST(decoded.${quoteName(column.name)} AS ${type})` : `others.c${position}`;
  });
  if (number !== undefined) list.push(fileNumberSql([number]));
  if (withPositions) list.push('others.row_position');
  return `SELECT ${list.join(', ')} FROM (${select}) AS others(${names.join(', ')}) POSITIONAL JOIN (${decoded}) AS decoded`;
}

/** Columns get new names, which cannot hide the kernel's own. */
function schemaSql(columns: readonly Column[], { nestedTypes, int96 }: FileTraits): string {
  const listed = columns.length > 0 ? columns : [{ name: 'unread', type: 'VARCHAR' }];
  const entries = listed.map(({ name, type }, position) => {
    const readType = int96[position]?.partsType ?? nestedTypes[position] ?? type;
    return `${quoteText(name)}: {name: 'c${position}', type: ${quoteText(readType)}, default_value: NULL}`;
  });
  return `MAP {${entries.join(', ')}}`;
}

/** The same value, through a function about whose result the kernel infers nothing. */
function hideStatistics(column: string): string {
  return `list_reduce([${column}], lambda first_value, other_value: first_value)`;
}

function locationSql(batch: Batch): string {
  return `[${batch.map(({ location }) => quoteText(location)).join(', ')}][CAST(file_index AS INTEGER) + 1]`;
}

function fileNumberSql(numbers: readonly number[]): string {
  const [first = 0] = numbers;
  if (numbers.every((number) => number === first)) return `CAST(${first} AS INTEGER)`;
  if (numbers.every((number, index) => number === first + index)) return `CAST(file_index AS INTEGER) + ${first}`;
  return `CAST('[${numbers.join(',')}]' AS INTEGER[])[CAST(file_index AS INTEGER) + 1]`;
}

/** The kernel tests this condition against each row group's number before it reads any of its pages. */
function groupCondition(groups: readonly number[]): string {
  const first = groups[0] as number;
  const last = groups.at(-1) as number;
  if (last - first + 1 === groups.length) return `file_row_group_number BETWEEN ${first} AND ${last}`;
  // The kernel would turn `list_contains` into a join, below which a join's keys no longer filter the scan.
  return `list_position(CAST('[${groups.join(',')}]' AS UBIGINT[]), file_row_group_number) IS NOT NULL`;
}
