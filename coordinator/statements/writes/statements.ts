import { invalid } from '../../../base/index.ts';
import { displayLocation } from '../../../connectors/index.ts';
import { noSuchTable } from '../../analyzer/not-found.ts';
import { locate, relationAt, showPlace } from '../../catalog/locate.ts';
import { targetOf } from '../../catalog/table-target.ts';
import type { Command } from '../context.ts';
import { runCopy } from './copy.ts';
import { exportRows } from './export-rows.ts';
import { insertFiles } from './insert-files.ts';
import { reported } from './write-query.ts';

export const copy: Command<'copy'> = async (statement, ddl) => ({
  keepsState: true,
  profile: await reported(`'${displayLocation(statement.target)}'`, ddl, () => runCopy(statement, ddl)),
});

export const insert: Command<'insert'> = async (statement, ddl) => ({
  keepsState: true,
  profile: await reported(statement.table.join('.'), ddl, async () => {
    const { table: path } = statement;
    const place = await locate(path, ddl);
    if (place.kind === 'source') {
      const source = await ddl.pool.named(ddl.sourceUrls, place.source);
      const target = { sourceName: place.source, source, path: place.path };
      return exportRows(target, statement, ddl);
    }
    const relation = await relationAt(place, ddl);
    if (!relation) throw await noSuchTable(place, path.join('.'), ddl);
    if (relation.kind === 'view') invalid(`${showPlace(place)} is a view, not a table`);
    return insertFiles(targetOf({ place, relation }, ddl, ddl.context), statement, ddl);
  }),
});
