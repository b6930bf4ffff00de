import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { quoteText } from '../../../base/index.ts';
import type { DeclaredTable } from '../../../connectors/tables/declared/declared-table.ts';
import { resolveDeclared } from '../../../connectors/tables/declared/snapshot.ts';
import type { Harness, TestScan } from '../harness.ts';

type Types = Record<string, string>;
type Declaration = Partial<Omit<DeclaredTable, 'partitionColumns'>> & { partitionBy?: Types };

const columnsOf = (types: Types) => Object.entries(types).map(([name, type]) => ({ name, type }));

/** Tables in folders of the harness's working directory. */
export function tablesOn(harness: Harness) {
  const path = (name: string) => join(harness.directory, name);
  const declare = (folder: string, types: Types, { partitionBy = {}, ...rest }: Declaration = {}): DeclaredTable => ({
    name: folder,
    columns: columnsOf(types),
    partitionColumns: columnsOf(partitionBy),
    location: path(folder),
    format: { name: 'parquet' },
    partitions: [],
    ...rest,
  });
  const resolve = (table: DeclaredTable, ...mentioned: string[]) =>
    resolveDeclared(table, { mentionedNames: new Set(mentioned) }, harness.context);
  return {
    path,
    declare,
    resolve,
    read: async (table: DeclaredTable, scan?: TestScan) => harness.scanRows(await resolve(table), scan),
    /** Each row's values as the kernel prints them. */
    async texts(table: DeclaredTable, scan?: TestScan) {
      const rows = await harness.scanRows(await resolve(table), {
        ...scan,
        sql: 'SELECT COLUMNS(*)::VARCHAR FROM scan',
      });
      return rows.map((row) => Object.values(row));
    },
    async parquet(name: string, select: string, options = '') {
      mkdirSync(dirname(path(name)), { recursive: true });
      await harness.kernel.run(`COPY (${select}) TO ${quoteText(path(name))} (FORMAT parquet${options})`);
    },
  };
}
