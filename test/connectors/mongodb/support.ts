import { randomUUID } from 'node:crypto';
import { MongoClient } from 'mongodb';
import { afterAll, expect } from 'vitest';
import { quoteName, quoteText } from '../../../base/index.ts';
import { createSource } from '../../../connectors/sources/mongodb/index.ts';
import { emptyScanMetrics } from '../../../connectors/storage/scan-metrics.ts';
import { useHarness } from '../harness.ts';

/** Strings are VARCHAR, numbers DECIMAL or BIGINT, and anything else is written as `[type, text]`. */
export function literal(value) {
  if (Array.isArray(value)) return { type: value[0], text: value[1] };
  if (typeof value === 'string') return { type: 'VARCHAR', text: value };
  if (typeof value === 'boolean') return { type: 'BOOLEAN', text: String(value) };
  return { type: typeof value === 'number' && value % 1 ? 'DECIMAL(38,4)' : 'BIGINT', text: String(value) };
}

/** `where('a.b', '>', 1)`, `where('a', 'in', [1, 2])` or `where('a', 'isNull')`. */
export function where(path, op, value?) {
  const column = typeof path === 'string' ? path.split('.') : path;
  if (op === 'isNull' || op === 'isNotNull') return { kind: op, column };
  if (op === 'in' || op === 'notIn') return { kind: op, column, values: value.map(literal) };
  return { kind: 'compare', column, op, value: literal(value) };
}

export function filterSql(filter) {
  if (filter.filters) return `(${filter.filters.map(filterSql).join(` ${filter.kind} `)})`;
  const column = `scan.${filter.column.map(quoteName).join('.')}`;
  const constant = ({ type, text }) => `CAST(${quoteText(text)} AS ${type})`;
  if (filter.kind === 'compare') return `${column} ${filter.op} ${constant(filter.value)}`;
  if (!filter.values) return `${column} IS ${filter.kind === 'isNull' ? '' : 'NOT '}NULL`;
  if (filter.values.length === 0) return 'false';
  return `${column} ${filter.kind === 'in' ? '' : 'NOT '}IN (${filter.values.map(constant)})`;
}

export const whereSql = (filters) => `WHERE ${['true', ...filters.map(filterSql)].join(' AND ')}`;

/** A database of the calling file's own, and ways to read it with and without pushdown. */
export function useMongo(url) {
  const harness = useHarness();
  const client = new MongoClient(url);
  const db = client.db(`Test_${randomUUID().slice(0, 8)}`);
  const sources = new Map();
  let collections = 0;
  afterAll(async () => {
    await db.dropDatabase();
    await Promise.all([client, ...sources.values()].map((each) => each.close()));
  });

  const mongo = {
    harness,
    client,
    db,
    /** `suffix` follows the server's address in the URL. */
    source(suffix = '') {
      if (!sources.has(suffix)) sources.set(suffix, createSource('mongo', url + suffix));
      return sources.get(suffix);
    },
    resolve: (name, suffix = '', mentioned = []) =>
      mongo.source(suffix).resolve([db.databaseName, name], { mentionedNames: new Set(mentioned) }, harness.context),
    /** Documents without an `_id` get their position. */
    async create(documents, options = {}, name = `c${++collections}`) {
      const collection = await db.createCollection(name, options);
      const numbered = documents.map((document, _id) => ({ _id, ...document }));
      if (numbered.length > 0) await collection.insertMany(numbered, { ignoreUndefined: true });
      return collection;
    },
    table: async (documents, options = {}) => mongo.resolve((await mongo.create(documents, options)).collectionName),
    /** A table of field `v`. Undefined stands for a missing field. */
    tableOf: (values, options = {}) =>
      mongo.table(
        values.map((v) => ({ v })),
        options,
      ),
    /** A table whose sample holds `usual`, and that has `odd` with `_id` 77 outside it. */
    async withOutlier(usual, odd) {
      const collection = await mongo.create([usual, { _id: 77, ...odd }, usual]);
      return mongo.resolve(collection.collectionName, '/?sampleSize=2');
    },
    typeOf: (table, name = 'v') => table.columns.find((column) => column.name === name)?.type,
    values: async (table, expression = 'v') =>
      (await harness.scanRows(table, { sql: `SELECT ${expression} AS v FROM scan` })).map((row) => row.v),
    async fetched(table, scan) {
      const metrics = emptyScanMetrics();
      await harness.scanRows(table, { ...scan, metrics, sql: 'SELECT count(*) FROM scan' });
      return metrics.rowsFetched.mongo ?? 0;
    },
    /** The `_id`s that satisfy the filters, which must be the same whether they are pushed down or not. */
    async ids(table, ...filters) {
      const sql = `SELECT _id::VARCHAR AS id FROM scan ${whereSql(filters)} ORDER BY _id`;
      const pushed = await harness.scanRows(table, { filters, sql });
      expect(pushed).toEqual(await harness.scanRows(table, { sql }));
      return pushed.map((row) => row.id).join();
    },
    /** As `ids`, for the sort keys of the first rows. */
    async top(table, filters, limit) {
      const keys = limit.orderBy.map(({ column }) => quoteName(column));
      const order = limit.orderBy.map(
        (key, i) => `${keys[i]} ${key.descending ? 'DESC' : 'ASC'} NULLS ${key.nullsFirst ? 'FIRST' : 'LAST'}`,
      );
      const orderBy = keys.length > 0 ? `ORDER BY ${order}` : '';
      const sql = `SELECT ${keys.join() || 1} FROM scan ${whereSql(filters)} ${orderBy} LIMIT ${limit.rows}`;
      const pushed = await harness.scanRows(table, { filters, limit, sql });
      expect(pushed).toEqual(await harness.scanRows(table, { sql }));
      return pushed;
    },
    /** The merged groups, checked against the engine's own, or undefined if they are not pushed down. */
    async groups(table, { filters = [], groupBy = [], aggregates }) {
      const pushed = table.pushAggregate({ filters, groupBy, aggregates });
      if (!pushed) return undefined;
      const select = (keys, values, rest = '') =>
        `SELECT ${[...keys, ...values].map((each, i) => `(${each})::VARCHAR AS r${i}`)} FROM scan ${rest} GROUP BY ALL ORDER BY ALL`;
      const names = pushed.columns.map(({ name }) => name);
      const merges = aggregates.map(
        (each, i) => `${each.function.replace('count', 'sum')}(${names[groupBy.length + i]})`,
      );
      const merged = await harness.scanRows(pushed, { sql: select(names.slice(0, groupBy.length), merges) });
      const calls = aggregates.map((each) => `${each.function}(${each.column ? quoteName(each.column) : '*'})`);
      const sql = select(groupBy.map(quoteName), calls, whereSql(filters));
      expect(merged).toEqual(await harness.scanRows(table, { sql }));
      return merged.map((row) => Object.values(row).map(String).join());
    },
  };
  return mongo;
}
