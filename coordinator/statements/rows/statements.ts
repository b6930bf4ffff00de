import { counted } from '../../../base/index.ts';
import {
  Conflict,
  OutcomeUnknown,
  openRowFinder,
  type Rewrite,
  type TableChange,
  withStagedRows,
} from '../../../connectors/index.ts';
import { hideSecrets } from '../../access/secrets.ts';
import { rowsAsQuery, textColumns } from '../../sql/rows-as-query.ts';
import type { Command, DdlContext } from '../context.ts';
import { writeBound } from '../writes/write-query.ts';
import { applyChanges, type Counts } from './apply-changes.ts';
import { type Change, changeQueryOf } from './find-changes.ts';
import { byGroups, planCompaction } from './optimize.ts';
import { openChange } from './target.ts';

/** For `catch`. Any step may fail once another write has removed a file that it reads, and the conflict is then the cause. */
function blameConflict(table: TableChange, rewrite: Rewrite, ddl: DdlContext): (error: unknown) => Promise<never> {
  return async (error) => {
    if (!(error instanceof Conflict || error instanceof OutcomeUnknown || ddl.context.signal.aborted))
      await table.checkUnchanged(rewrite).catch((cause: unknown) => cause instanceof Conflict && Promise.reject(cause));
    throw error;
  };
}

function describeCounts({ kind, table }: Change, counts: Counts): string {
  const name = table.join('.');
  if (kind === 'delete') return `Deleted ${counted(counts.delete, 'row')} from ${name}`;
  if (kind === 'update') return `Updated ${counted(counts.update, 'row')} in ${name}`;
  const [updated, deleted, inserted] = [counts.update, counts.delete, counts.insert].map((rows) =>
    counted(rows, 'row'),
  );
  return `Updated ${updated}, deleted ${deleted} and inserted ${inserted} in ${name}`;
}

const changeRows: Command<Change['kind']> = async (change, ddl) => {
  const table = await openChange(change.table, ddl);
  const finder = await openRowFinder(table);
  const query = await changeQueryOf(change, finder, ddl);
  const { counts, profile } = await withStagedRows(table.location, ddl.context, (staged) =>
    applyChanges({ change, query, table, finder, staged }, ddl),
  ).catch(blameConflict(table, { operation: change.kind, replaced: [], scans: finder.scans }, ddl));
  ddl.executor.tell(describeCounts(change, counts), 'written');
  return { keepsState: true, profile };
};

export { changeRows as delete, changeRows as merge, changeRows as update };

export const optimize: Command<'optimize'> = async (statement, ddl) => {
  const name = statement.table.join('.');
  const table = await openChange(statement.table, ddl);
  const finder = await openRowFinder(table);
  const { replaced, spec } = await planCompaction(statement, table, finder, ddl).catch((error: unknown) => {
    finder.noteWholeScan();
    return blameConflict(table, { operation: 'optimize', replaced: [], scans: finder.scans }, ddl)(error);
  });
  if (replaced.length === 0) return { keepsState: true, info: `No files of ${name} need to be rewritten` };
  const rewrite: Rewrite = { operation: 'optimize', replaced, scans: [] };
  const { profile, files } = await table
    .beginWrite(rewrite)
    .then((write) => writeBound(spec.bind, byGroups(write), ddl))
    .catch(blameConflict(table, rewrite, ddl));
  ddl.executor.tell(`Rewrote ${counted(replaced.length, 'file')} of ${name} as ${files.length}`, 'written');
  return { keepsState: true, profile };
};

export const explainChange: Command<'explainChange'> = async ({ statement }, ddl) => {
  const table = await openChange(statement.table, ddl);
  const finder = await openRowFinder(table);
  const isCompaction = statement.kind === 'optimize';
  const { bind } = isCompaction
    ? (await planCompaction(statement, table, finder, ddl)).spec
    : await changeQueryOf(statement, finder, ddl);
  const work = isCompaction
    ? 'rewrites the files that this plan reads'
    : 'rewrites the files of the rows that this plan finds';
  const plan = await ddl.executor.explain({ output: 'arrow', bind });
  const lines = [`${statement.kind.toUpperCase()} ${table.snapshot.name}: ${work}`, ...plan];
  const rows = lines.map((line) => [hideSecrets(line)]);
  return { query: rowsAsQuery(textColumns('plan'), rows), isPlan: true };
};
