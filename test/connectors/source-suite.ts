import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { connect } from '../../coordinator/library.ts';
import { ITEM_COUNT, randomConditions, SUITE_TABLES, type SuiteTable, selectOf } from './source-suite-data.ts';

export type { SuiteTable, SuiteType } from './source-suite-data.ts';

export type Pushdown = 'filters' | 'limits' | 'topN' | 'joinKeys' | 'aggregates' | 'joins';

export interface SourceUnderTest {
  /** As for `connect()`: none for files, else one source. */
  readonly sources: Record<string, string>;
  /** Stores the rows, and gives what stands for them after FROM. Its columns should have the table's types. */
  load(table: SuiteTable): Promise<string>;
  /** What must cut the rows that the source sends. */
  readonly pushes: readonly Pushdown[];
}

/** Each has one right order. `{keys}` is a CSV file with three ids. */
const QUERIES = [
  'SELECT * FROM {items} ORDER BY id',
  'SELECT count(*) FROM {items}',
  'SELECT count(*) FROM (SELECT id FROM {items} WHERE n > 0 LIMIT 7)',
  'SELECT count(n), sum(n), sum(big), sum(price), min(ratio), max(sold), min(seen), min(label), max(label) FROM {items}',
  'SELECT count(*), sum(price), max(label) FROM {items} WHERE id < 0',
  'SELECT label, count(*), sum(price) FROM {items} GROUP BY label ORDER BY label',
  "SELECT flag, sold, max(big) FROM {items} WHERE label >= 'a' GROUP BY ALL HAVING count(*) > 20 ORDER BY ALL",
  'SELECT DISTINCT label FROM {items} ORDER BY label',
  'SELECT id, label FROM {items} ORDER BY label, id LIMIT 300',
  'SELECT id, label FROM {items} ORDER BY label DESC NULLS FIRST, id DESC LIMIT 300 OFFSET 5',
  'SELECT id, price FROM {items} WHERE flag ORDER BY price DESC, id LIMIT 5',
  "SELECT id FROM {items} WHERE label LIKE 'a%' AND n % 2 = 1 ORDER BY id LIMIT 5",
  'SELECT t.id, count(*) FROM {items} i JOIN {tags} t USING (label) GROUP BY ALL ORDER BY ALL',
  'SELECT t.id, count(i.id) FROM {tags} t LEFT JOIN {items} i ON i.label = t.label AND i.n > 1 GROUP BY ALL ORDER BY ALL',
  'SELECT count(*) FROM {items} i LEFT JOIN {tags} t USING (label) WHERE t.id IS NULL',
  'SELECT count(*) FROM {items} WHERE label NOT IN (SELECT label FROM {tags})',
  'SELECT a.id, b.label FROM {items} a JOIN {items} b ON a.n = b.id WHERE a.id < 40 ORDER BY ALL',
  'SELECT i.* FROM {keys} k JOIN {items} i USING (id) ORDER BY id',
];

const CUT_BY: Record<Pushdown, string> = {
  filters: "SELECT id FROM {items} WHERE label = 'a' AND price > 0 ORDER BY id",
  limits: 'SELECT count(label IS NULL) FROM (SELECT label FROM {items} LIMIT 5)',
  topN: 'SELECT id, price FROM {items} ORDER BY price DESC, id LIMIT 5',
  joinKeys: 'SELECT i.label FROM {keys} k JOIN {items} i USING (id) ORDER BY id',
  aggregates: 'SELECT flag, count(*), sum(price), max(sold) FROM {items} GROUP BY flag ORDER BY flag',
  joins: 'SELECT a.id, b.id FROM {items} a JOIN {tags} b ON a.id = b.id ORDER BY ALL',
};

const RANDOM_FILTERS = 30;

/** Declares the tests that every connector must pass. Call it inside a `describe`, which also removes the data. */
export function sourceSuite(source: SourceUnderTest) {
  const names = new Map<string, string>();
  let folder: string;
  let oracle: DuckDBConnection;

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'springbok-suite-'));
    writeFileSync(join(folder, 'keys.csv'), 'id\n7\n1000\n1999\n');
    names.set('keys', `'${join(folder, 'keys.csv')}'`);
    oracle = await (await DuckDBInstance.create()).connect();
    await oracle.run(`CREATE TABLE keys AS FROM ${names.get('keys')}`);
    for (const table of SUITE_TABLES) {
      await oracle.run(`CREATE TABLE ${table.name} AS ${selectOf(table)}`);
      names.set(table.name, await source.load(table));
    }
  });
  afterAll(() => {
    oracle.closeSync();
    rmSync(folder, { recursive: true });
  });

  const asText = (query: string, nameOf: (table: string) => string | undefined) =>
    `SELECT CAST(COLUMNS(*) AS VARCHAR) FROM (${query.replace(/\{(\w+)\}/g, (_, table) => String(nameOf(table)))})`;

  describe.each([
    { mode: 'embedded', daemons: 0 },
    { mode: 'on two daemons', daemons: 2 },
  ])('$mode', ({ daemons }) => {
    let db: Awaited<ReturnType<typeof connect>>;
    beforeAll(async () => {
      db = await connect({ daemons, threads: 1, sources: source.sources });
    });
    afterAll(() => db.close());

    /** Gives the number of rows that the source sent. */
    async function check(query: string, pushdown: boolean) {
      await db.rows(`SET pushdown=${pushdown}`);
      const rows = await db.rows(asText(query, (table) => names.get(table)));
      const expected = (await oracle.runAndReadAll(asText(query, (table) => table))).getRows();
      expect(rows.map(Object.values), `${query}, with pushdown=${pushdown}`).toEqual(expected);
      return Object.values(db.profile?.rowsFetched ?? {}).reduce((sum, count) => sum + count, 0);
    }

    it.each(QUERIES)('%s', async (query) => {
      await check(query, true);
      await check(query, false);
    });

    it('agrees with DuckDB on random filters', async () => {
      for (const condition of randomConditions(daemons, RANDOM_FILTERS)) {
        await check(`SELECT count(*), bit_xor(hash(id::INTEGER)) FROM {items} WHERE ${condition}`, true);
      }
    });

    it.each(source.pushes)('fetches fewer rows by pushing down %s', async (kind) => {
      expect(await check(CUT_BY[kind], false)).toBeGreaterThanOrEqual(ITEM_COUNT);
      expect(await check(CUT_BY[kind], true)).toBeLessThan(kind === 'joins' ? 10 : ITEM_COUNT / 20);
    });
  });
}
