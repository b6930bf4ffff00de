import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { cachedFolder } from '../../test/services/support/cache.ts';
import { openBareDuckDb } from '../../test/support/answers.ts';
import type { Tables } from '../engines/engine.ts';

const FILES_PER_TABLE = 4;
const LARGEST_SINGLE_FILE_TABLE = 100_000;

/** Its columns are expressions of the row's number, `i`. */
export interface GeneratedTable {
  readonly rows: number;
  readonly columns: string;
}

/** A whole number below `limit` that looks random, and depends only on the row and on `salt`. */
export const below = (limit: number, salt: number): string => `(hash(i * 64 + ${salt}) % ${limit})::INTEGER`;

/** As `below`, but small numbers are far more common. */
export const skewed = (limit: number, salt: number): string =>
  `floor(${limit} * pow(${below(1e9, salt)} / 1e9, 3))::INTEGER`;

export const scaled = (rows: number, scale: number): number => Math.max(1, Math.round(rows * scale));

/** Writes a folder of files for each table into the cache, once. A CSV table is one file. */
export async function ensureTables(
  name: string,
  definitions: Readonly<Record<string, GeneratedTable>>,
  format: 'parquet' | 'csv' = 'parquet',
): Promise<Tables> {
  const digest = createHash('sha256').update(JSON.stringify(definitions)).digest('hex').slice(0, 8);
  const root = await cachedFolder(`bench-${name}-${digest}`, async (folder) => {
    const duckdb = await openBareDuckDb({ memory_limit: '2GB' });
    for (const [table, { rows, columns }] of Object.entries(definitions)) {
      mkdirSync(join(folder, table));
      const parts = format === 'parquet' && rows > LARGEST_SINGLE_FILE_TABLE ? FILES_PER_TABLE : 1;
      for (let part = 0; part < parts; part++) {
        const range = [part, part + 1].map((bound) => Math.floor((rows * bound) / parts));
        const file = join(folder, table, `part-${part}.${format}`);
        await duckdb.run(`COPY (SELECT ${columns} FROM range(${range}) t(i)) TO '${file}'`);
      }
    }
    duckdb.close();
  });
  return Object.fromEntries(Object.keys(definitions).map((table) => [table, join(root, table)]));
}
