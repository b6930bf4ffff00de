import { resolveStored } from '../../analyzer/stored-table.ts';
import { withCaching } from '../../catalog/caching.ts';
import type { Command } from '../context.ts';
import { updateRelation } from './change-table.ts';
import { requireAlteredTable } from './names.ts';
import { selectorOf } from './partitions.ts';

const REMARKS = {
  held: undefined,
  loading: 'The table is still being loaded. Queries need not wait for that',
  full: 'Only a part of the table fits the hot tier. --hot_memory sets its size',
  failed: 'The table could not be loaded. A query of all its columns shows why',
} as const;

export const setCached: Command<'setCached'> = async (statement, ddl) => {
  const found = await requireAlteredTable(statement, ddl);
  const selector = await selectorOf(statement.partition, found.relation, ddl);
  const named = found.relation.partitionColumns.map(({ name }, at) => [name, selector[at]] as const);
  const values = Object.fromEntries(named.flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])));
  await updateRelation(found, ddl, (relation) => {
    relation.properties = withCaching(relation.properties, values, statement.clause);
  });
  const { place, relation } = await requireAlteredTable(statement, ddl);
  const reply = await ddl.executor.cache((context) =>
    resolveStored(place.database, relation, { ...ddl.queryEnvironment(context), mentionedNames: new Set() }),
  );
  return { info: REMARKS[reply] };
};
