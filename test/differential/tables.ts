import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { BareDuckDb } from '../support/answers.ts';
import type { Dice } from './dice.ts';

export type Kind = 'integer' | 'decimal' | 'text' | 'date' | 'boolean' | 'list' | 'float';

export interface Relation {
  sql: string;
  columns: Array<{ name: string; kind: Kind }>;
  /** An upper bound. */
  rows: number;
}

const SMALL = ['0', '1', '2', '3', '4', '5', '6', '-1', '-2', '100'];
const BIG = ['9007199254740992', '9007199254740993', '9223372036854775807', '-9223372036854775807', '4294967297'];

export const VALUES: Record<Kind, string[]> = {
  integer: SMALL,
  decimal: ['0', '1', '1.5', '2', '2.25', '-1', '-0.75', '100'],
  text: ["''", "'a'", "'A'", "'a '", "'b'", "'ab'", "'é'", "'it''s'", "'a long text that is stored out of line'"],
  date: ["DATE '1969-12-31'", "DATE '2024-02-29'", "DATE '2024-03-01'", "DATE '2024-03-05'", "DATE '2025-01-01'"],
  boolean: ['true', 'false'],
  list: ['[]', '[1]', '[1, 2, 2]', '[NULL, 3]'],
  float: [],
};

function columnsOfTable(dice: Dice): Array<{ kind: Kind; type: string; values: string[] }> {
  const key = dice.pick([
    { type: 'TINYINT', values: SMALL },
    { type: 'INTEGER', values: SMALL },
    { type: 'BIGINT', values: [...SMALL, ...BIG] },
    { type: 'UBIGINT', values: ['0', '1', '2', '3', '9007199254740993', '18446744073709551615'] },
  ]);
  return [
    { kind: 'integer', ...key },
    { kind: 'integer', type: dice.pick(['SMALLINT', 'BIGINT']), values: SMALL },
    { kind: 'decimal', type: dice.pick(['DECIMAL(6,2)', 'DECIMAL(30,4)']), values: VALUES.decimal },
    { kind: 'text', type: 'VARCHAR', values: VALUES.text },
    { kind: 'date', type: 'DATE', values: VALUES.date },
    { kind: 'boolean', type: 'BOOLEAN', values: VALUES.boolean },
    { kind: 'list', type: 'INTEGER[]', values: VALUES.list },
  ];
}

/** Writes a table as Hive partitions of Parquet. Some partitions and tables are empty, and some values are hot or NULL. */
export async function writeTable(dice: Dice, folder: string, duckdb: BareDuckDb): Promise<Relation> {
  const columns = columnsOfTable(dice).map((column) => ({
    ...column,
    nullPercent: dice.pick([0, 10, 10, 45]),
    hotPercent: dice.pick([0, 0, 50]),
  }));
  const mostRows = dice.pick([0, 3, 12, 12, 25, 25, 40, 40, 40, 40, 40, 40]);
  let rows = 0;
  for (let part = 1 + dice.below(5); part > 0; part--) {
    const count = dice.chance(15) ? 0 : dice.below(mostRows + 1);
    const row = () =>
      columns.map(({ type, values, nullPercent, hotPercent }) => {
        const value = dice.chance(nullPercent) ? 'NULL' : dice.chance(hotPercent) ? values[1] : dice.pick(values);
        return `CAST(${value} AS ${type})`;
      });
    const values = Array.from({ length: Math.max(1, count) }, () => `(${row()})`);
    const partition = join(folder, `part=${part}`);
    mkdirSync(partition, { recursive: true });
    await duckdb.run(
      `COPY (FROM (VALUES ${values}) t(${columns.map((_, i) => `c${i}`)}) LIMIT ${count}) TO '${partition}/0.parquet'`,
    );
    rows += count;
  }
  return {
    sql: `SELECT ${columns.map((_, i) => `c${i}`)}, CAST(part AS BIGINT) AS part FROM '${folder}/*/*.parquet'`,
    columns: [...columns.map(({ kind }, i) => ({ name: `c${i}`, kind })), { name: 'part', kind: 'integer' }],
    rows: Math.max(1, rows),
  };
}
