import { invalid } from '../../../base/index.ts';
import { locate } from '../../catalog/locate.ts';
import type { Statement } from '../../sql/parser/statement.ts';
import type { DdlContext } from '../context.ts';
import { sqlOfPlace } from '../ddl/names.ts';
import { columnsOfQuery } from '../subqueries.ts';

/** For the statements that no other table takes. */
async function onlyIceberg(
  { path, kind }: Statement<'setPartitionSpec' | 'executeAction'>,
  ddl: DdlContext,
): Promise<never> {
  await columnsOfQuery(`FROM ${sqlOfPlace(await locate(path, ddl))}`, ddl, 'standard');
  return invalid(
    `${path.join('.')} is not an Iceberg table, so it has no ${kind === 'executeAction' ? 'snapshots' : 'partition spec'}`,
  );
}

export { onlyIceberg as executeAction, onlyIceberg as setPartitionSpec };
