import { invalid } from '../../../base/index.ts';
import { beginPathWrite, findPathTarget, type RowLayout } from '../../../connectors/index.ts';
import type { QueryProfile } from '../../query-profile.ts';
import type { Copy } from '../../sql/parser/statement.ts';
import type { DdlContext } from '../context.ts';
import { findColumn } from './assign-columns.ts';
import { readCopyOptions } from './copy-options.ts';
import { writeQuery } from './write-query.ts';

function layoutOf(partitionBy: readonly string[]): RowLayout {
  return (columns) => {
    const twice = columns.find(
      ({ name }, index) => columns.findIndex((other) => other.name.toLowerCase() === name.toLowerCase()) < index,
    );
    if (twice) invalid(`The query has two columns named '${twice.name}'. Rename one with AS`);
    const keys = partitionBy.map(
      (name) => findColumn(columns, name) ?? invalid(`PARTITION_BY names '${name}', and the query has no such column`),
    );
    if (new Set(keys).size < keys.length) invalid('PARTITION_BY names a column twice');
    const stored = columns.filter((column) => !keys.includes(column));
    if (stored.length === 0) invalid('PARTITION_BY must leave at least one column for the files');
    return { keys, stored };
  };
}

export async function runCopy(copy: Copy, ddl: DdlContext): Promise<QueryProfile> {
  const target = await findPathTarget(copy.target, ddl.context);
  const options = await readCopyOptions(copy, target.existing?.kind);
  if ('sheet' in options) {
    const { copyToWorkbook } = await import('./copy-workbook.ts');
    return copyToWorkbook(copy.query, target, options, ddl);
  }
  const request = { ...options, layout: layoutOf(options.partitionBy) };
  return writeQuery(copy.query, await beginPathWrite(target, request, ddl.context, ddl.executor.tell), ddl);
}
