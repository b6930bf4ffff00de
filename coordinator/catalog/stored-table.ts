import type { Table } from '../../connectors/connector.ts';
import type { Partition } from '../../connectors/tables/index.ts';
import { declare, type TableDefinition } from './definitions.ts';
import type { Catalog } from './resolve-table.ts';

export function bytesOf(partitions: readonly Partition[]): number {
  return partitions.flatMap(({ files }) => files).reduce((sum, { size }) => sum + size, 0);
}

/** A table of the catalog, with what COMPUTE STATS found in the place of guesses. */
export async function resolveStored(database: string, definition: TableDefinition, catalog: Catalog): Promise<Table> {
  const { resolveDeclared } = await import('../../connectors/tables/index.ts');
  const { statistics } = definition;
  const rowsPerByte = statistics?.bytes ? statistics.rows / statistics.bytes : undefined;
  const table = await resolveDeclared({ ...declare(database, definition), rowsPerByte }, catalog, catalog.context);
  return { ...table, distinctCounts: new Map(statistics?.columns.map(({ name, distinct }) => [name, distinct])) };
}
