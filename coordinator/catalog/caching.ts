import * as v from 'valibot';
import { quoteName, quoteText } from '../../base/index.ts';
import type { Caching, Properties } from '../../connectors/index.ts';
import type { CacheClause } from '../sql/parser/statement.ts';
import type { TableDefinition } from './definitions.ts';

// What SET CACHED has said of a table is in its properties, where SHOW CREATE TABLE finds it.

/** Some partitions, by the values of some of their columns, and whether they are cached. A later rule wins. */
const Rules = v.array(v.tuple([v.record(v.string(), v.nullable(v.string())), v.boolean()]));
const StoredRules = v.fallback(v.pipe(v.string(), v.parseJson(), Rules), []);

type PartitionValues = v.InferOutput<typeof Rules>[number][0];

/** The properties with some partitions cached or uncached. With no values, that is the whole table. */
export function withCaching(
  properties: Properties,
  values: PartitionValues,
  clause: CacheClause | undefined,
): Properties {
  const { cache_pool, cache_replication, cache_partitions, ...others } = properties;
  const given = clause && { cache_pool: clause.pool, cache_replication: String(clause.replication) };
  if (Object.keys(values).length === 0) return { ...others, ...given };
  const before = cache_pool === undefined ? [[{}, false]] : v.parse(StoredRules, cache_partitions);
  const kept = before.filter(([other]) => JSON.stringify(other) !== JSON.stringify(values));
  if (!given && cache_pool === undefined) return properties;
  return { ...properties, ...given, cache_partitions: JSON.stringify([...kept, [values, clause !== undefined]]) };
}

export function cachingOf({ properties, partitionColumns }: TableDefinition): Caching | undefined {
  if (properties.cache_pool === undefined) return undefined;
  const replication = Math.max(1, Math.floor(Number(properties.cache_replication)) || 1);
  const cases = v.parse(StoredRules, properties.cache_partitions).map(([values, isCached]) => {
    const tests = partitionColumns.flatMap(({ name, type }) => {
      const value = values[name];
      if (!Object.hasOwn(values, name)) return [];
      return `${quoteName(name)} IS NOT DISTINCT FROM CAST(${typeof value === 'string' ? quoteText(value) : 'NULL'} AS ${type})`;
    });
    return `WHEN ${tests.join(' AND ') || 'true'} THEN ${isCached}`;
  });
  const sql = `CASE ${cases.reverse().join(' ')} ELSE true END`;
  return {
    replication,
    predicates: cases.length > 0 ? [{ sql, columns: partitionColumns.map(({ name }) => name) }] : [],
  };
}
