import { DuckDBInstance } from '@duckdb/node-api';
import { describe, expect, it } from 'vitest';
import { ensureTpcds, ensureTpch } from './data.ts';

const suites = [
  { name: 'TPC-H', data: await ensureTpch(0.01), tableCount: 8, queryCount: 22 },
  { name: 'TPC-DS', data: await ensureTpcds(0.1), tableCount: 24, queryCount: 99 },
];

const db = await (await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })).connect();

for (const { name, data, tableCount, queryCount } of suites) {
  describe.skipIf(!data)(name, () => {
    const tables = Object.entries(data?.tables ?? {});

    it('has every table and query', () => {
      expect(tables).toHaveLength(tableCount);
      expect(data?.queries).toHaveLength(queryCount);
    });

    it('splits all but tiny tables into several files of several row groups', async () => {
      for (const [table, folder] of tables) {
        const result = await db.runAndReadAll(
          'SELECT sum(num_rows), count(*), min(num_row_groups) FROM parquet_file_metadata($1)',
          [`${folder}/*.parquet`],
        );
        const [rows = 0, files, fewestGroups] = result.getRows().flat().map(Number);
        expect(rows, table).toBeGreaterThan(0);
        if (rows <= 300) continue;
        expect(files, table).toBeGreaterThan(1);
        expect(fewestGroups, table).toBeGreaterThan(1);
      }
    });
  });
}
