import { displayLocation } from '../../../connectors/index.ts';
import { noSuchTable } from '../../analyzer/not-found.ts';
import { locate, relationAt } from '../../catalog/locate.ts';
import { asTable, targetOf } from '../../catalog/table-target.ts';
import type { Command } from '../context.ts';
import { requireInSource } from '../source-tables.ts';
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
    const place = await locate(statement.table, ddl);
    if (place.kind === 'source') {
      const { catalog } = await ddl.pool.named(ddl.sourceUrls, place.source);
      if (!catalog) return exportRows(place, statement, ddl);
      return insertFiles(await (await requireInSource(place, ddl)).target(), statement, ddl);
    }
    const relation = await relationAt(place, ddl);
    if (!relation) throw await noSuchTable(place, statement.table.join('.'), ddl);
    return insertFiles(targetOf(asTable({ place, relation }), ddl, ddl.context), statement, ddl);
  }),
});
