import type { ResolveRequest, Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { tableOfLake } from '../lake/snapshot.ts';
import { lakeOf } from './lake.ts';
import type { IcebergTable } from './table.ts';

/** A query reads one commit of the table that `key` stands for, however often it names the table or is run again. */
export async function resolveIceberg(
  key: string,
  load: () => Promise<IcebergTable>,
  request: ResolveRequest,
  context: PlanContext,
): Promise<Table> {
  const table = await (context.snapshot?.once(`iceberg ${key}`, load) ?? load());
  return tableOfLake(await lakeOf(table, request.asOf, context), request, context);
}
