import { Decimal128, Double, Long } from 'mongodb';
import { describe, expect, it } from 'vitest';
import { connect } from '../../../coordinator/library.ts';
import { requireService } from '../../services/index.ts';
import { sourceSuite } from '../source-suite.ts';
import { useMongo } from './support.ts';

const env = await requireService('mongodb');

const STORED = {
  INTEGER: Number,
  BIGINT: (text) => Long.fromString(text),
  DOUBLE: (text) => new Double(Number(text)),
  'DECIMAL(12,2)': (text) => Decimal128.fromString(text),
  VARCHAR: String,
  BOOLEAN: (text) => text === 'true',
  DATE: (text) => new Date(text),
  TIMESTAMP: (text) => new Date(`${text.replace(' ', 'T')}Z`),
};

describe.skipIf(!env)('MongoDB as a source', () => {
  const url = env?.TEST_MONGODB_URL ?? 'mongodb://127.0.0.1';
  const mongo = useMongo(url);
  sourceSuite({
    sources: { mongo: url },
    // BSON has no DATE, and the cast below keeps the suite's aggregate in the engine.
    pushes: ['filters', 'limits', 'topN', 'joinKeys'],
    async load({ name, columns, rows }) {
      // Every other NULL is a missing field.
      const fieldsOf = (row, id) =>
        columns.map(({ name, type }, i) => [name, row[i] === null ? [null, undefined][id % 2] : STORED[type](row[i])]);
      await mongo.create(rows.map(fieldsOf).map(Object.fromEntries), {}, name);
      const list = columns.map(({ name, type }) => (type === 'DATE' ? `${name}::DATE AS ${name}` : name));
      return `(SELECT ${list} FROM mongo.${mongo.db.databaseName}.${name})`;
    },
  });

  it('has the server group and count', async () => {
    const documents = Array.from({ length: 900 }, (_, id) => ({ kind: `k${id % 3}`, n: id }));
    await mongo.create(documents, {}, 'grouped');
    const db = await connect({ sources: { mongo: url } });
    const table = `mongo.${mongo.db.databaseName}.grouped`;
    const rows = await db
      .rows(`SELECT kind, count(*) AS documents, sum(n) AS total FROM ${table} GROUP BY kind ORDER BY kind`)
      .finally(() => db.close());
    expect(rows).toEqual([0, 1, 2].map((k) => ({ kind: `k${k}`, documents: 300n, total: BigInt(134_550 + 300 * k) })));
    expect(db.profile?.rowsFetched).toEqual({ mongo: 3 });
  });
});
