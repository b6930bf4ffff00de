import { SpringbokError } from '../../../base/index.ts';
import {
  findTableFormat,
  openDeclaredChange,
  openIcebergChange,
  type TableChange,
  type TableTarget,
} from '../../../connectors/index.ts';
import { openIceberg } from '../../catalog/iceberg-tables.ts';
import { locate, showPlace } from '../../catalog/locate.ts';
import { asTable, type FoundTable, targetOf } from '../../catalog/table-target.ts';
import type { Path } from '../../sql/parser/statement.ts';
import type { DdlContext } from '../context.ts';
import { updateRelation } from '../ddl/change-table.ts';
import { requireRelation } from '../ddl/names.ts';
import { selects } from '../ddl/partitions.ts';

/** A partition that was added by name goes with its last row. One with a location stays, as that says where new rows go. */
function forgetEmptied(found: FoundTable, ddl: DdlContext): TableTarget['onEmptied'] {
  return async (emptied) => {
    const isKept = ({ values, location }: FoundTable['relation']['partitions'][number]): boolean =>
      location !== undefined || !emptied.some((own) => selects(own, values));
    if (found.relation.partitions.every(isKept)) return;
    // The rows are committed, so a failure here must not fail the statement or start it again.
    await updateRelation(found, ddl, (table) => {
      table.partitions = table.partitions.filter(isKept);
    }).catch(() => undefined);
  };
}

/** Begins a change of the rows of whatever table has this name. */
export async function openChange(path: Path, ddl: DdlContext): Promise<TableChange> {
  const { context, executor } = ddl;
  const place = await locate(path, ddl);
  const iceberg = await openIceberg(place, ddl);
  if (iceberg) return openIcebergChange(iceberg, context);
  if (place.kind === 'source') {
    const source = await ddl.pool.named(ddl.sourceUrls, place.source);
    if (source.openChange) return source.openChange(place.path, context, executor.tell);
    const problem = `Cannot change the rows of ${showPlace(place)}: it is not a table of files`;
    throw new SpringbokError('UNSUPPORTED', `${problem}. Run the statement in its own database`);
  }
  const found = asTable(await requireRelation(path, ddl));
  const format = findTableFormat(found.relation.format.name);
  if (format)
    throw new SpringbokError('UNSUPPORTED', `${showPlace(place)} is ${format.description}, which can only be queried`);
  const target = { ...targetOf(found, ddl, context), onEmptied: forgetEmptied(found, ddl) };
  return openDeclaredChange(target, context, executor.tell);
}
