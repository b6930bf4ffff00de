import { createHash } from 'node:crypto';
import { afterAll, describe, expect, test } from 'vitest';
import { Session } from '../../coordinator/index.ts';
import { useCommand } from '../shell/command.ts';
import { ask } from '../support/answers.ts';
import { findAnomaly, type Operation } from './linearizable.ts';
import { uniqueName, useFolder, useHdfs, useS3 } from './support.ts';

// Clients of two processes write, change rows, redefine, drop and read one table at once. What they are told must fit one order.

const SEED = Number(process.env.HISTORY_SEED ?? 1);
const STATEMENTS = Number(process.env.HISTORY_STATEMENTS ?? 25);

const folder = useFolder();
const [hdfs, s3] = [await useHdfs(), await useS3()];
const writable = [folder, hdfs?.url, s3?.url].flatMap((place) => (place ? ['--allow_write', place] : []));
const server = useCommand().start(['coordinator', '--port', '0', '--memory', '512MB', ...writable]);
const coordinator = await server.address();
const options = [{ threads: 1 }, { threads: 1 }, { coordinator }, { coordinator }];
const clients = await Promise.all(options.map((one) => Session.open(one)));
afterAll(() => Promise.all(clients.map((client) => client.close())));

type Row = [id: number, generation: number, p: number];
/** Null while there is no table. */
type Table = { rows: Row[]; isPartitioned: boolean; added: string[] } | null;

interface Statement {
  sql: string;
  /** The table after it. Without `creates`, it fails if there is none. */
  change(table: Table): Table | undefined;
  creates?: boolean;
}

const sorted = (rows: Row[]) => rows.toSorted((a, b) => a[0] - b[0] || a[2] - b[2]);
const emptyTable = (): Table => ({ rows: [], isPartitioned: true, added: [] });

function statementsOn(name: string, formats: string[], id: number, pick: <T>(choices: T[]) => T): Statement[] {
  const [isPartitioned, format] = [pick([true, false]), pick(formats)];
  const insert = {
    sql: `INSERT INTO ${name} BY NAME SELECT ${id} AS id, 0 AS generation, range AS p FROM range(2)`,
    change: (table) => ({ ...table, rows: sorted([...table.rows, [id, 0, 0], [id, 0, 1]]) }),
  };
  const next = (rows: Row[]) => rows.map(([id, generation, p]): Row => [id, generation + 1, p]);
  const successors = `SELECT id, generation + 1 AS generation, p FROM ${name}`;
  const replace = {
    sql: `CREATE OR REPLACE TABLE ${name} ${isPartitioned ? 'PARTITIONED BY (p)' : ''} STORED AS ${format} AS ${successors}`,
    change: (table) => ({ rows: next(table.rows), isPartitioned, added: [] }),
  };
  const create = {
    sql: `CREATE TABLE IF NOT EXISTS ${name} (id INT, generation INT) PARTITIONED BY (p INT) STORED AS ${formats[0]}`,
    creates: true,
    change: (table) => table ?? emptyTable(),
  };
  const overwrite = {
    sql: `INSERT OVERWRITE ${name} BY NAME ${successors} WHERE p = 0`,
    change(table) {
      const kept = table.rows.filter(([, , p]) => p !== 0 && table.isPartitioned);
      return { ...table, rows: sorted([...kept, ...next(table.rows.filter(([, , p]) => p === 0))]) };
    },
  };
  const part = pick([0, 1]);
  const changes: Statement[] = [
    {
      sql: `DELETE FROM ${name} WHERE p = ${part} AND generation > 1`,
      change: (table) => ({ ...table, rows: table.rows.filter(([, generation, p]) => p !== part || generation <= 1) }),
    },
    {
      sql: `UPDATE ${name} SET generation = generation + 1 WHERE p = ${part}`,
      change: (table) => ({ ...table, rows: table.rows.map((row) => (row[2] === part ? next([row])[0] : row)) }),
    },
    {
      sql: `UPDATE ${name} SET p = 1 - p WHERE id = (SELECT max(id) FROM ${name} WHERE p = ${part})`,
      change(table) {
        const last = table.rows.findLast(([, , p]) => p === part)?.[0];
        return { ...table, rows: sorted(table.rows.map(([id, at, p]): Row => [id, at, id === last ? 1 - p : p])) };
      },
    },
    {
      sql: `MERGE INTO ${name} AS t USING (SELECT -1 AS id, ${part} AS p) AS s ON t.id = s.id AND t.p = s.p
        WHEN MATCHED THEN UPDATE SET generation = generation + 1 WHEN NOT MATCHED THEN INSERT (id, generation, p) VALUES (id, 0, p)`,
      change(table) {
        const isMatch = ([id, , p]: Row) => id === -1 && p === part;
        const rows = table.rows.map((row) => (isMatch(row) ? next([row])[0] : row));
        return { ...table, rows: rows.some(isMatch) ? rows : sorted([...rows, [-1, 0, part]]) };
      },
    },
    { sql: `OPTIMIZE TABLE ${name}`, change: (table) => table },
  ];
  const rare: Statement[] = [
    { sql: `TRUNCATE ${name}`, change: (table) => ({ ...table, rows: [] }) },
    { sql: `DROP TABLE IF EXISTS ${name}`, creates: true, change: () => null },
    {
      sql: `ALTER TABLE ${name} ADD COLUMN c${id} INT`,
      change: (table) => ({ ...table, added: [...table.added, `c${id}`] }),
    },
    { sql: `COMPUTE STATS ${name} (id)`, change: (table) => table },
  ];
  return [
    insert,
    insert,
    insert,
    insert,
    replace,
    replace,
    overwrite,
    create,
    create,
    pick(rare),
    pick(rare),
    ...changes,
  ];
}

/** Runs a statement or a read, and gives what its outcome says about the table. */
async function perform(client: Session, name: string, statement: Statement | undefined): Promise<Operation<Table>> {
  const sql = statement?.sql ?? `FROM ${name}`;
  const start = performance.now();
  const outcome = await ask(client, sql).catch((error) => ({ error }));
  const timed = (result: string, apply: Operation<Table>['apply']) => ({
    ...{ label: `${sql}: ${result}`, start, end: performance.now(), apply },
  });
  if ('error' in outcome) {
    const { code, message } = outcome.error;
    if (statement && code === 'UNAVAILABLE' && /changed nothing: run it again/.test(message))
      return timed('lost', (table) => table);
    const isMissing = code === 'NOT_FOUND' && /There is no table named/.test(message) && !statement?.creates;
    return timed(`${code} ${message}`, (table) => (isMissing && table === null ? null : undefined));
  }
  if (statement) return timed('done', (table) => (table || statement.creates ? statement.change(table) : undefined));
  const { names, rows } = outcome;
  const values = rows.map(
    (row) => ['id', 'generation', 'p'].map((column) => Number(row[names.indexOf(column)])) as Row,
  );
  const seen = JSON.stringify([sorted(values), names.filter((column) => /^c\d/.test(column))]);
  return timed(seen, (table) => (table && JSON.stringify([table.rows, table.added]) === seen ? table : undefined));
}

async function runClient(
  client: Session,
  number: number,
  name: string,
  formats: string[],
  steps: number,
): Promise<Operation<Table>[]> {
  let draws = 0;
  const pick = <T>(choices: T[]) =>
    choices[createHash('sha256').update(`${SEED} ${number} ${draws++}`).digest().readUInt32BE() % choices.length];
  const operations = [];
  for (let step = 0; step < steps; step++) {
    const statement = pick([true, true, false])
      ? pick(statementsOn(name, formats, 10_000 * number + step, pick))
      : undefined;
    operations.push(await perform(client, name, statement));
  }
  return operations;
}

describe.each([
  { storage: 'a local folder', place: folder },
  { storage: 'HDFS', place: hdfs?.url },
  { storage: 'S3', place: s3?.url },
])('on $storage', ({ place }) => {
  async function newTable(format = 'PARQUET') {
    const database = uniqueName();
    await ask(clients[0], `CREATE DATABASE ${database} LOCATION '${place}/${database}'`);
    await ask(
      clients[0],
      `CREATE TABLE ${database}.t (id INT, generation INT) PARTITIONED BY (p INT) STORED AS ${format}`,
    );
    return `${database}.t`;
  }

  test.skipIf(!place).each([{ formats: ['PARQUET', 'TEXTFILE', 'JSONFILE'] }, { formats: ['ICEBERG'] }])(
    'every read fits one order of the acknowledged statements, in $formats',
    async ({ formats }) => {
      const name = await newTable(formats[0]);
      // An Iceberg commit takes many requests, which are slow on the test services.
      const steps = formats[0] === 'ICEBERG' && place !== folder ? Math.ceil(STATEMENTS / 2) : STATEMENTS;
      const operations = (
        await Promise.all(clients.map((client, number) => runClient(client, number, name, formats, steps)))
      ).flat();
      operations.push(await perform(clients[0], name, undefined));
      expect(findAnomaly(operations, emptyTable())).toBeUndefined();
      expect(operations.filter(({ label }) => label.endsWith(': done')).length).toBeGreaterThan(steps);
    },
    120_000 + 4000 * STATEMENTS,
  );

  test.skipIf(!place)(
    'a table that is replaced from itself without pause keeps every row, and its folder',
    async () => {
      const name = await newTable();
      let [inserted, isOver] = [0, false];
      const repeat = async (client: Session, sqlOf: () => string) => {
        while (!isOver) await ask(client, sqlOf());
      };
      const others = [
        repeat(clients[2], () => `INSERT INTO ${name} VALUES (${++inserted}, 0, 0)`),
        repeat(clients[3], () => `SELECT sum(id) FROM ${name}`),
      ];
      const replacing = (async () => {
        for (let round = 0; round < 5; round++)
          await ask(clients[0], `CREATE OR REPLACE TABLE ${name} AS FROM ${name}`);
      })().finally(() => {
        isOver = true;
      });
      await Promise.all([replacing, ...others]);
      const counts = `SELECT count(*), count(DISTINCT id), bool_and(input__file__name LIKE '%/t/part-%') FROM ${name}`;
      expect((await ask(clients[1], counts)).rows).toEqual([[`${inserted}`, `${inserted}`, 'true']]);
    },
  );
});

test('the check finds a lost row and a stale read', () => {
  const add = (start: number, end: number) => ({ label: 'add', start, end, apply: (count: number) => count + 1 });
  const read = (start: number, end: number, seen: number) => ({
    ...{ label: 'read', start, end, apply: (count: number) => (count === seen ? count : undefined) },
  });
  expect(findAnomaly([add(0, 3), read(1, 2, 0), read(1, 2, 1)], 0)).toBeUndefined();
  expect(findAnomaly([add(0, 2), add(1, 3), read(4, 5, 1)], 0)).toEqual(['2', 'read']);
  expect(findAnomaly([add(0, 9), read(1, 2, 1), read(3, 4, 0)], 0)).toBeDefined();
});
