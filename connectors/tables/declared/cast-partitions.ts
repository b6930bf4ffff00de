import { type Column, SpringbokError } from '../../../base/index.ts';
import { fitsType } from '../../casts/fits-type.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { listSql, type PathValue, unlessNullSpelling } from '../partition-values.ts';

export interface SpelledPartition {
  readonly values: readonly PathValue[];
  /** Where the values were found, for an error. */
  readonly origin: string;
}

type CastPartition = { values: PathValue[]; rank: number };

/**
 * Each partition's values in the canonical text of their types, and its rank in their order, which equal ones share.
 * A value that its type would not hold unchanged is an error.
 */
export async function castPartitions(
  table: string,
  columns: readonly Column[],
  partitions: readonly SpelledPartition[],
  context: ReadContext,
): Promise<CastPartition[]> {
  if (columns.length === 0 || partitions.length === 0) return partitions.map(() => ({ values: [], rank: 1 }));
  const lists = columns.map(({ type }, position) => {
    const texts = partitions.map(({ values }) => values[position] ?? null);
    const known = type === 'VARCHAR' ? texts : texts.map(unlessNullSpelling);
    return `unnest(${listSql(known, 'VARCHAR')}) AS t${position}`;
  });
  const typed = columns.map(({ type }, position) => `TRY_CAST(t${position} AS ${type})`);
  const misfits = columns.map(
    ({ type }, position) =>
      `WHEN t${position} IS NOT NULL AND (${fitsType(`t${position}`, type)}) IS NOT TRUE THEN ${position}`,
  );
  const sql = `SELECT [${typed.map((value) => `CAST(${value} AS VARCHAR)`).join(', ')}] AS "values",
      CAST(dense_rank() OVER (ORDER BY ${typed.join(', ')}) AS INTEGER) AS rank, CASE ${misfits.join(' ')} END AS misfit
    FROM (SELECT unnest(range(${partitions.length})) AS place, ${lists.join(', ')}) ORDER BY place`;
  const rows = await context.kernel.rows<CastPartition & { misfit: number | null }>(sql, context.statement);
  for (const [index, { misfit }] of rows.entries()) {
    if (misfit === null) continue;
    const { values, origin } = partitions[index] as SpelledPartition;
    const { name, type } = columns[misfit] as Column;
    const problem = `"${values[misfit]}" in '${origin}' does not fit the type ${type} of partition column '${name}'`;
    throw new SpringbokError('BAD_DATA', `Cannot read table ${table}: ${problem}`);
  }
  return rows;
}
