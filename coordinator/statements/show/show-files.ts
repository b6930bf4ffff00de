import type { PlanContext } from '../../../connectors/contracts/context.ts';
import { listFiles } from '../../../connectors/tables/paths/index.ts';
import { rowsAsQuery } from '../../sql/rows-as-query.ts';
import { textColumns } from '../../sql/text-columns.ts';

export async function filesQuery(location: string, context: PlanContext): Promise<string> {
  const columns = [
    ...textColumns('name', 'kind'),
    { name: 'size', type: 'BIGINT' },
    { name: 'modified', type: 'TIMESTAMPTZ' },
  ];
  const rows = (await listFiles(location, context)).map(({ name, kind, size, modified }) => [
    name,
    kind,
    kind === 'file' ? size : null,
    modified === undefined ? null : new Date(modified),
  ]);
  return rowsAsQuery(columns, rows);
}
