import { createHash } from 'node:crypto';
import { afterAll, expect, test } from 'vitest';
import { ask, difference, openBareDuckDb } from '../support/answers.ts';
import { uniqueName, useFolder, useHdfs, useS3, useSession } from '../writes/support.ts';

// DuckDB runs the same seeded statements on tables of its own.

const SEED = Number(process.env.CHANGES_SEED ?? 1);
const STATEMENTS = Number(process.env.CHANGES_STATEMENTS ?? 12);

const folder = useFolder();
const [hdfs, s3] = [await useHdfs(), await useS3()];
const embedded = await useSession({ threads: 2 });
const cluster = await useSession({ daemons: 3, threads: 1 });
const duckdb = await openBareDuckDb();
afterAll(() => duckdb.close());

type Pick = <T>(choices: readonly T[]) => T;

/** Ids repeat, and so do whole rows. */
const rowsFrom = (first: number) => `SELECT CAST(nullif(i % 170, 5) AS INT) AS id, CAST(nullif(i % 17, 3) AS INT) AS v,
  nullif('s' || i % 5, 's0') AS s, CAST(nullif(i % 5, 4) AS INT) AS p FROM range(${first}, ${first + 200}) r(i)`;

function statementOn(table: string, source: string, pick: Pick): string {
  const n = () => pick([0, 1, 2, 3, 5, 8]);
  const condition = () =>
    pick([
      `t.v % 7 = ${n()}`,
      `t.v > ${10 + n()}`,
      `t.p = ${n()} AND t.v < 4`,
      `t.id BETWEEN ${10 * n()} AND ${10 * n() + 9}`,
      `t.s IS NULL AND t.v IS DISTINCT FROM ${n()} AND t.id % 3 = 0`,
      `t.id IN (SELECT id FROM ${source} WHERE v = ${n()})`,
      `t.v NOT IN (SELECT v FROM ${source} WHERE v <> ${n()})`,
      `EXISTS (SELECT 1 FROM ${source} o WHERE o.id = t.id + 1 AND o.v = t.v + ${n()})`,
      `t.v = (SELECT max(v) FROM ${table} i WHERE i.p = t.p)`,
    ]);
  const assignments = () =>
    pick([
      'v = t.v + 1',
      "s = t.s || 'x', v = NULL",
      'p = (t.p + 1) % 4',
      'v = t.id, id = t.v',
      'p = nullif(t.v % 3, 1), s = CASE WHEN t.v > 5 THEN t.s END',
    ]);
  const keyed = `(SELECT id + ${pick([0, 0, 100])} AS id, v, s, p FROM ${source} WHERE id % 3 = ${n() % 3}) AS s`;
  const when = (head: string, conditions: string[], actions: string[], isLast: boolean) =>
    `WHEN ${head}${pick(isLast ? ['', ...conditions] : conditions)} THEN ${pick(actions)}`;
  const some = (head: string, conditions: string[], actions: string[]) =>
    pick([[], [true], [false, true]]).map((isLast) => when(head, conditions, actions, isLast));
  const clauses = [
    ...some(
      'MATCHED',
      [' AND t.v < s.v', ' AND s.s IS NULL'],
      ['DELETE', 'UPDATE SET *', 'UPDATE SET v = s.v, p = s.p', `UPDATE SET ${assignments()}`],
    ),
    ...some(
      'NOT MATCHED',
      [' AND v > 4', ' AND s.p = 1'],
      ['INSERT *', 'INSERT (p, id) VALUES (p, id + v)', "INSERT VALUES (s.id, 0, 'new', 7)"],
    ),
    ...some(
      'NOT MATCHED BY SOURCE',
      [' AND v = 2', ' AND t.p = 0 AND id < 30'],
      [`UPDATE SET ${assignments()}`, 'UPDATE SET v = v - 1'],
    ),
    ...pick([[], ['WHEN NOT MATCHED BY SOURCE AND t.id % 11 = 0 THEN DELETE']]),
  ];
  const reachable = clauses.filter(
    (clause, at) =>
      !clause.includes('SOURCE') || !clauses.slice(0, at).some((earlier) => earlier.includes('SOURCE THEN')),
  );
  const merge = `MERGE INTO ${table} AS t USING ${keyed} ON t.id = s.id${pick(['', ' AND t.p = s.p', ' AND t.v > 3'])}
    ${reachable.join('\n') || 'WHEN MATCHED THEN DELETE'}`;
  return pick([
    `DELETE FROM ${table} AS t WHERE ${condition()}`,
    `DELETE FROM ${table} AS t USING ${source} AS s WHERE t.v = s.v AND t.p = s.p AND s.id < ${4 * n()}`,
    `UPDATE ${table} AS t SET ${assignments()} WHERE ${condition()}`,
    `UPDATE ${table} AS t SET v = (SELECT count(*) FROM ${source} o WHERE o.v = t.v) WHERE ${condition()}`,
    `UPDATE ${table} AS t SET v = s.v + t.v, p = s.p FROM ${keyed} WHERE t.id = s.id`,
    merge,
    merge,
    merge,
  ]);
}

test.for([
  { format: 'PARQUET', isPartitioned: true, place: folder, engine: embedded, settings: [] },
  { format: 'PARQUET', isPartitioned: false, place: folder, engine: embedded, settings: ['dialect = impala'] },
  { format: 'TEXTFILE', isPartitioned: true, place: folder, engine: embedded, settings: [] },
  { format: 'ICEBERG', isPartitioned: false, place: folder, engine: embedded, settings: [] },
  { format: 'ICEBERG', isPartitioned: true, place: hdfs?.url, engine: cluster, settings: ['shortcuts = false'] },
  { format: 'JSONFILE', isPartitioned: false, place: s3?.url, engine: embedded, settings: [] },
  { format: 'PARQUET', isPartitioned: true, place: hdfs?.url, engine: cluster, settings: ['shortcuts = false'] },
  {
    format: 'TEXTFILE',
    isPartitioned: false,
    place: folder,
    engine: cluster,
    settings: ['join_distribution = shuffle'],
  },
])(
  '$format, partitioned: $isPartitioned, with $settings',
  { timeout: 60_000 + 5000 * STATEMENTS },
  async (variant, { skip }) => {
    const { format, isPartitioned, place, engine, settings } = variant;
    if (!place) skip();
    const [table, source] = [uniqueName(), uniqueName()];
    let draws = 0;
    const pick: Pick = (choices) =>
      choices[
        createHash('sha256').update(`${SEED} ${format} ${settings} ${draws++}`).digest().readUInt32BE() % choices.length
      ];
    const columns = isPartitioned
      ? '(id INT, v INT, s STRING) PARTITIONED BY (p INT)'
      : '(id INT, v INT, s STRING, p INT)';
    await engine.run(`CREATE TABLE ${table} ${columns} STORED AS ${format} LOCATION '${place}/${table}'`);
    await duckdb.run(`CREATE TABLE ${table} (id INT, v INT, s STRING, p INT)`);
    const inserts = [0, 40].map((first) => `INSERT INTO ${table} ${rowsFrom(first)}`);
    for (const sql of [...inserts, `CREATE TABLE ${source} AS FROM (${rowsFrom(7)} LIMIT 150)`])
      await Promise.all([engine.run(sql), duckdb.run(sql)]);
    await engine.run(...settings.map((setting) => `SET ${setting}`));
    try {
      let changed = 0;
      for (let step = 0; step < STATEMENTS; step++) {
        const sql = step % 9 === 8 ? pick(inserts) : statementOn(table, source, pick);
        const { rowsChanged } = await duckdb.run(sql);
        expect((await ask(engine.session, sql)).profile.rows, sql).toBe(rowsChanged);
        if (step % 9 === 5) await engine.run(`OPTIMIZE TABLE ${table}`);
        const all = `SELECT * FROM ${table}`;
        expect(
          difference(await ask(engine.session, all), await duckdb.ask(all), { ordered: false }),
          sql,
        ).toBeUndefined();
        changed += rowsChanged;
      }
      expect(changed).toBeGreaterThan(STATEMENTS);
    } finally {
      await engine.run(...settings.map((setting) => `RESET ${setting.split(' ')[0]}`));
    }
  },
);
