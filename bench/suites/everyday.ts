import { cachedFolder } from '../../test/services/support/cache.ts';
import { openBareDuckDb, type TextRow } from '../../test/support/answers.ts';
import { scaled } from '../data/generated.ts';
import { nodeCommand } from '../engines/command.ts';
import { duckdb } from '../engines/duckdb.ts';
import { type Engine, type Reply, THREADS, workerFile } from '../engines/engine.ts';
import { homeIn, library, SPRINGBOK_BIN } from '../engines/springbok.ts';
import type { Contender, Suite, Target } from '../harness/suite.ts';
import { VISIT_COLUMNS } from './csv.ts';

const MEMORY = '1GB';
const FULL = { rows: 10_000_000, copiedRows: 2_000_000, partitions: 5000, tables: 1000, repeats: 50 };
const TINY = { rows: 100, copiedRows: 100, partitions: 10, tables: 0, repeats: 1 };
const ROWS_PER_PARTITION = 100;
/** Separates statements that are sent one by one. */
const THEN = ';\n';

type Sizes = typeof FULL;

/** `folder` holds the files to read, and `name` is that of whatever is written. */
type Data = Sizes & { readonly folder: string; readonly name: string };

interface Job {
  readonly name: string;
  /** Of DuckDB's time. */
  readonly atMost?: number;
  readonly dialect?: 'impala';
  /** Statements outside the clock. */
  setUp?(data: Data): string[];
  sql(data: Data): string;
  /** Where the answer is not the result of `sql`. */
  reference?(data: Data): string;
  /** The answer, which bare DuckDB reads from the written path. */
  readBack?(path: string): string;
  /** The answer, which the engine itself reads from its tables. */
  readonly check?: string;
  /** Each side is a new process that prints the rows to a pipe, and the answer is the count of lines. */
  readonly isPiped?: boolean;
}

const times = (count: number, sqlOf: (index: number) => string): string[] =>
  Array.from({ length: count }, (_, index) => sqlOf(index));

const digest = (table: string): string => `SELECT count(*),
  sum(hash(id, seen_at, visitor::BIGINT, country, page, duration::BIGINT, amount::DECIMAL(9,2), is_mobile, remark)) FROM ${table}`;

const copy = (name: string, suffix: string, options = '', files = ''): Job => ({
  name,
  atMost: 1.3,
  sql: (data) => `COPY (FROM '${data.folder}/copied.parquet') TO '${data.name}${suffix}' ${options}`,
  reference: ({ folder }) => digest(`'${folder}/copied.parquet'`),
  readBack: (path) => digest(`'${path}${suffix}${files}'`),
});

const sumOfDays = ({ folder }: Data): string => `SELECT count(*), sum(amount) FROM '${folder}/days/*/*.parquet'`;

/** Each file of text, with the options of the COPY that writes it. */
const TEXT_FILES = {
  csv: '(FORMAT csv)',
  'csv.gz': '(FORMAT csv, COMPRESSION gzip)',
  jsonl: '(FORMAT json)',
  json: '(FORMAT json, ARRAY true)',
};

const firstQuery = (extension: string): Job => ({
  name: `first-${extension}`,
  atMost: 1.5,
  sql: ({ folder }) =>
    `SELECT country, count(*), sum(duration) FROM '${folder}/text.${extension}' GROUP BY 1 ORDER BY 1`,
});

const JOBS: readonly Job[] = [
  ...Object.keys(TEXT_FILES).map(firstQuery),
  {
    // DuckDB divides as DOUBLE, so only the whole part of the sum is compared.
    name: 'decimal-division',
    atMost: 5,
    dialect: 'impala',
    sql: ({
      folder,
    }) => `SELECT CAST(floor(sum(CAST(amount AS DECIMAL(15,2)) / CAST(duration + 1 AS DECIMAL(15,2)))) AS BIGINT)
      FROM read_parquet('${folder}/visits.parquet')`,
  },
  copy('copy-csv', '.csv'),
  copy('copy-parquet', '.parquet'),
  { ...copy('copy-json', '.jsonl', '(FORMAT json)'), atMost: undefined },
  copy('copy-partitioned', '', '(FORMAT parquet, PARTITION_BY (country))', '/*/*.parquet'),
  {
    name: 'pipe',
    atMost: 3,
    isPiped: true,
    sql: ({ folder, copiedRows }) => `FROM '${folder}/copied.parquet' WHERE id < ${copiedRows >> 1}`,
    reference: ({ copiedRows }) => `SELECT ${copiedRows >> 1}`,
  },
  { name: 'all-partitions', atMost: 1, sql: sumOfDays },
  { name: 'one-partition', atMost: 1, sql: (data) => `${sumOfDays(data)} WHERE day = ${data.partitions >> 1}` },
  {
    // Springbok always takes a path's columns from all its files. With this option DuckDB does so too.
    name: 'one-partition-by-name',
    sql: ({ folder, partitions }) => `SELECT count(*), sum(amount)
      FROM read_parquet('${folder}/days/*/*.parquet', union_by_name => true) WHERE day = ${partitions >> 1}`,
  },
  {
    name: 'offset',
    atMost: 2,
    sql: ({ folder, rows }) => `SELECT * FROM '${folder}/visits.parquet' LIMIT 10 OFFSET ${Math.floor(rows * 0.9)}`,
  },
  {
    name: 'lookup',
    atMost: 1.5,
    sql: ({ folder, rows }) => `SELECT * FROM '${folder}/visits.parquet' WHERE id = ${Math.floor(rows * 0.7)}`,
  },
  {
    name: `${FULL.repeats}-inserts`,
    setUp: ({ name }) => [`CREATE TABLE ${name} (id INT, note STRING)`],
    sql: ({ name, repeats }) => times(repeats, (id) => `INSERT INTO ${name} VALUES (${id}, 'note')`).join(THEN),
    reference: ({ repeats }) => `SELECT range, 'note' FROM range(${repeats})`,
    check: 'FROM written ORDER BY id',
  },
  {
    name: `${FULL.repeats}-creates`,
    setUp: ({ tables }) => times(tables, (index) => `CREATE TABLE other_${index} (id INT, note STRING)`),
    sql: ({ name, repeats }) =>
      times(repeats, (index) => `CREATE TABLE ${name}_${index} (id INT, note STRING)`).join(THEN),
    reference: ({ repeats }) => `SELECT ${repeats}`,
    check: "SELECT count(*) FROM information_schema.tables WHERE table_name LIKE 'written%'",
  },
];

async function ensureData(name: string, sizes: Sizes): Promise<Data> {
  const { rows, copiedRows, partitions } = sizes;
  const folder = await cachedFolder(`bench-everyday-files-${rows}-${copiedRows}-${partitions}`, async (target) => {
    const bare = await openBareDuckDb({ memory_limit: MEMORY });
    const visits = (from: number, to: number): string => `SELECT ${VISIT_COLUMNS} FROM range(${from}, ${to}) t(i)`;
    await bare.run(`COPY (${visits(0, rows)}) TO '${target}/visits.parquet'`);
    await bare.run(`COPY (${visits(0, copiedRows)}) TO '${target}/copied.parquet'`);
    for (const [extension, options] of Object.entries(TEXT_FILES))
      await bare.run(`COPY (${visits(0, copiedRows >> 1)}) TO '${target}/text.${extension}' ${options}`);
    // Each open partition takes memory, so a hundred are written at a time.
    for (let day = 0; day < partitions; day += 100) {
      const days = visits(day * ROWS_PER_PARTITION, Math.min(day + 100, partitions) * ROWS_PER_PARTITION);
      await bare.run(`COPY (SELECT *, id // ${ROWS_PER_PARTITION} AS day FROM (${days}))
        TO '${target}/days' (FORMAT parquet, PARTITION_BY (day), OVERWRITE_OR_IGNORE)`);
    }
    bare.close();
  });
  return { ...sizes, folder, name };
}

async function askInTurn(engine: Engine, sql: string): Promise<Reply> {
  const replies: Reply[] = [];
  for (const statement of sql.split(THEN)) replies.push(await engine.ask(statement));
  return { ...replies[replies.length - 1], ms: replies.reduce((sum, { ms }) => sum + ms, 0) };
}

async function askBare(sql: string): Promise<TextRow[]> {
  const bare = await openBareDuckDb({ memory_limit: MEMORY });
  return (await bare.ask(sql).finally(() => bare.close())).rows;
}

function pipedContenders({ name, sql }: Job, data: Data): Contender[] {
  return [
    {
      only: name,
      name,
      label: `${name}: Springbok`,
      sqlOf: () => sql(data),
      start: async (sandbox) =>
        nodeCommand([SPRINGBOK_BIN, '-B', `--memory=${MEMORY}`, '-q'], homeIn(sandbox), 'wc -l'),
    },
    {
      only: name,
      name: `${name}-peer`,
      label: `${name}: DuckDB`,
      sqlOf: () => `COPY (${sql(data)}) TO '/dev/stdout' (FORMAT csv, DELIMITER '\t', HEADER false)`,
      start: async () => nodeCommand([workerFile('duckdb-once.mjs')], {}, 'wc -l'),
    },
  ];
}

/** Each side first does the job on tiny files, so that its code is loaded and none of its caches knows the real ones. */
function contendersOf(job: Job, data: Data, tiny: Data): Contender[] {
  const { name, dialect, setUp, sql, readBack, check } = job;
  const sqlOf = (): string => sql(data);
  const startWith =
    (start: Contender['start'], first: readonly string[]): Contender['start'] =>
    async (sandbox) => {
      const engine = await start(sandbox);
      for (const statement of [...first, ...(setUp?.(tiny) ?? []), sql(tiny), ...(setUp?.(data) ?? [])])
        await engine.ask(statement);
      return {
        ...engine,
        async ask(text) {
          const reply = await askInTurn(engine, text);
          if (readBack) return { ...reply, rows: () => askBare(readBack(sandbox.path(data.name))) };
          return check ? { ...reply, rows: async () => (await engine.ask(check)).rows() } : reply;
        },
      };
    };
  // DuckDB's tables are kept on disk, as ours are.
  const peerSetUp = [`SET memory_limit = '${MEMORY}'`, ...(setUp ? ["ATTACH 'stored.duckdb'", 'USE stored'] : [])];
  const [ours, peer] = [library({ threads: THREADS, memory: MEMORY }), duckdb(sqlOf).start];
  return [
    {
      only: name,
      sqlOf,
      name,
      label: `${name}: Springbok`,
      start: startWith(ours, dialect ? [`SET dialect = ${dialect}`] : []),
    },
    { only: name, sqlOf, name: `${name}-peer`, label: `${name}: DuckDB`, start: startWith(peer, peerSetUp) },
  ];
}

function targetsOf({ name, atMost }: Job): Target[] {
  const pair = { of: name, to: `${name}-peer` };
  return [
    { ...pair, title: `${name}, of DuckDB's time`, atMost },
    { ...pair, title: `${name}, of its CPU time`, measure: 'cpuMs' },
  ];
}

export const everyday: Suite = {
  scales: [1],
  async plan(scale) {
    const [rows, copiedRows, partitions, tables] = [FULL.rows, FULL.copiedRows, FULL.partitions, FULL.tables].map(
      (size) => scaled(size, scale),
    );
    const data = await ensureData('written', { ...FULL, rows, copiedRows, partitions, tables });
    const tiny = await ensureData('tiny', TINY);
    // Each of the many workers listens for this process's exit.
    process.setMaxListeners(0);
    return {
      title: 'Everyday jobs, on files that no cache has seen',
      queries: JOBS.map(({ name, sql, reference = sql }) => ({ name, sql: reference(data) })),
      referenceOf: ({ sql }) => sql,
      contenders: JOBS.flatMap((job) => (job.isPiped ? pipedContenders(job, data) : contendersOf(job, data, tiny))),
      targets: JOBS.flatMap(targetsOf),
      restarts: true,
      warmups: 0,
      runs: 3,
    };
  },
};
