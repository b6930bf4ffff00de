import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { loadOnce } from '../../base/load-once.ts';
import { cachedFolder } from '../../test/services/support/cache.ts';
import { type Python, pythonWith } from '../../test/services/support/python.ts';
import { run } from '../../test/services/support/tools.ts';
import { ensureTables, scaled } from '../data/generated.ts';
import { THREADS, workerFile } from '../engines/engine.ts';
import { library } from '../engines/springbok.ts';
import { startWorker } from '../engines/worker.ts';
import type { Contender, Suite, Target } from '../harness/suite.ts';
import { VISIT_COLUMNS } from './csv.ts';

const ROWS = 500_000;
const TINY_ROWS = 100;
const MEMORY = '256MB';
const PACKAGES = ['polars==2.2.0', 'pyarrow==21.0.0', 'xlsxwriter==3.2.9', 'lxml==6.2.1', 'fastexcel==0.16.0'];

/** All Python here sees `CSV`, the path of the visits, and `FILE`, that of the input. */
interface Input {
  readonly name: string;
  readonly file: string;
  /** Python that writes `FILE`. */
  readonly make: string;
  /** Springbok's query. By default it is `totals` of the file. */
  sql?(file: string): string;
  /** Where the answer is not `totals` of the visits. */
  reference?(csv: string): string;
  /** Set for a source, whose name `sql` gets in place of a path. */
  readonly isSource?: boolean;
  /** It takes so long at ten times the size that one run is steady enough. */
  readonly isSlow?: boolean;
  /** It is shown without a target. */
  readonly isBaseline?: boolean;
  /** The reader to compare with. Its imports are not timed, and its code leaves the answer in `rows`. */
  readonly peer: { readonly label: string; readonly imports: string; readonly code: string };
}

const totals = (table: string): string =>
  `SELECT country, count(*), sum(duration), max(visitor) FROM ${table} GROUP BY country ORDER BY country`;
const polarsTotals = (frame: string): string =>
  `rows = ${frame}.group_by('country').agg(pl.len(), pl.sum('duration'), pl.max('visitor')).sort('country').collect().rows()`;
const feather = (codec: string): Input => ({
  name: `arrow-${codec}`,
  file: 'visits.feather',
  make: `import pyarrow.csv, pyarrow.feather as f; f.write_feather(pyarrow.csv.read_csv(CSV), FILE, compression='${codec}')`,
  peer: { label: 'Polars', imports: 'import polars as pl', code: polarsTotals('pl.scan_ipc(FILE)') },
});

/** Python that writes a text for each visit. The text is an f-string of the row, `v`. */
const eachVisit = (text: string, { head = '', tail = '', where = 'True' } = {}): string => `import csv
with open(FILE, 'w') as file:
  file.write('${head}')
  file.writelines(f"""${text}\\n""" for v in csv.DictReader(open(CSV)) if ${where})
  file.write('${tail}')`;
const APP_LOG = eachVisit(
  "{v['seen_at']} INFO [{v['country']}] {v['visitor']} {v['duration']} ms {v['page']} {v['remark']}",
);
const APP_PATTERN = String.raw`\S+ \S+ \w+ \[(?<country>[^]]+)\] (?<visitor>\d+) (?<duration>\d+) ms .*`;
const ACCESS_PATTERN = String.raw`\S+ \S+ \S+ \[[^]]+\] "(?:[^"\\]|\\.)*" (?<status>\d+) (?<bytes>\d+) "(?:[^"\\]|\\.)*" "(?:[^"\\]|\\.)*"`;
const polarsGroups = (pattern: string, numbers: string): string =>
  `pl.scan_lines(FILE).select(pl.col('line').str.extract_groups(r'^${pattern}$')).unnest('line').with_columns(pl.col(${numbers}).cast(int))`;

const LOGS_AND_XML: readonly Input[] = [
  {
    name: 'lines-search',
    file: 'app.log',
    make: APP_LOG,
    sql: (file) => `SELECT count(*) FROM '${file}' WHERE line LIKE '%unfit%'`,
    reference: (csv) => `SELECT count(*) FROM '${csv}' WHERE remark LIKE '%unfit%'`,
    peer: {
      label: 'Polars',
      imports: 'import polars as pl',
      code: "rows = pl.scan_lines(FILE).filter(pl.col('line').str.contains('unfit')).select(pl.len()).collect().rows()",
    },
  },
  {
    name: 'lines',
    file: 'app.log',
    make: APP_LOG,
    sql: (file) => `SELECT count(DISTINCT line[:10]) FROM '${file}'`,
    reference: (csv) => `SELECT count(DISTINCT seen_at::DATE) FROM '${csv}'`,
    peer: {
      label: 'Polars',
      imports: 'import polars as pl',
      code: "rows = pl.scan_lines(FILE).select(pl.col('line').str.head(10).n_unique()).collect().rows()",
    },
  },
  {
    name: 'log-pattern',
    file: 'app.log',
    make: APP_LOG,
    sql: (file) => totals(`read_log('${file}', pattern => '${APP_PATTERN}')`),
    peer: {
      label: "Polars' regular expressions",
      imports: 'import polars as pl',
      code: polarsTotals(polarsGroups(APP_PATTERN, "'visitor', 'duration'")),
    },
  },
  {
    name: 'log-combined',
    file: 'access.log',
    make: eachVisit(
      `10.0.0.{v['country'][8:]} - - [05/Mar/2024:{v['seen_at'][11:]} +0000] "GET {v['page']} HTTP/1.1" {200 + int(v['id']) % 3} {v['duration']} "-" "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko)"`,
    ),
    sql: (file) => `SELECT status, sum(bytes) FROM read_log('${file}', format => 'combined') GROUP BY 1 ORDER BY 1`,
    reference: (csv) => `SELECT 200 + id % 3, sum(duration) FROM '${csv}' GROUP BY 1 ORDER BY 1`,
    peer: {
      label: "Polars' regular expressions",
      imports: 'import polars as pl',
      code: `rows = ${polarsGroups(ACCESS_PATTERN, "'status', 'bytes'")}.group_by('status').agg(pl.sum('bytes')).sort('status').collect().rows()`,
    },
  },
  {
    // XML is so much longer than CSV that a quarter of the visits are written.
    name: 'xml',
    isSlow: true,
    file: 'visits.xml',
    make: eachVisit(
      `<visit id="{v['id']}">{''.join(f'{chr(10)}  <{key}>{v[key]}</{key}>' for key in list(v)[1:])}\\n</visit>`,
      { head: '<visits>', tail: '</visits>', where: "int(v['id']) % 4 == 0" },
    ),
    reference: (csv) => totals(`(FROM '${csv}' WHERE id % 4 = 0)`),
    peer: {
      label: 'lxml',
      imports: 'from lxml import etree',
      code: `groups = {}
for _, visit in etree.iterparse(FILE, tag='visit'):
  values = {child.tag: child.text for child in visit.iterchildren('country', 'duration', 'visitor')}
  count, total, most = groups.get(values['country'], (0, 0, 0))
  groups[values['country']] = (count + 1, total + int(values['duration']), max(most, int(values['visitor'])))
  visit.getparent().remove(visit)
rows = sorted((country, *values) for country, values in groups.items())`,
    },
  },
];

const INPUTS: readonly Input[] = [
  {
    // What a process's first query costs whatever it reads.
    name: 'one-row',
    isBaseline: true,
    file: 'one.parquet',
    make: 'import polars as pl; pl.read_csv(CSV, n_rows=1).write_parquet(FILE)',
    reference: (csv) => totals(`(FROM '${csv}' LIMIT 1)`),
    peer: { label: 'Polars', imports: 'import polars as pl', code: polarsTotals('pl.scan_parquet(FILE)') },
  },
  ...LOGS_AND_XML,
  {
    name: 'zip',
    isSlow: true,
    file: 'visits.zip',
    make: "import zipfile\nwith zipfile.ZipFile(FILE, 'w', zipfile.ZIP_DEFLATED) as z: z.write(CSV, 'visits.csv')",
    peer: {
      label: 'zipfile and Polars',
      imports: 'import zipfile, polars as pl',
      code: polarsTotals("pl.scan_csv(zipfile.ZipFile(FILE).read('visits.csv'))"),
    },
  },
  {
    name: 'bzip2',
    isSlow: true,
    file: 'visits.csv.bz2',
    make: "import bz2, shutil\nwith bz2.open(FILE, 'wb') as packed: shutil.copyfileobj(open(CSV, 'rb'), packed)",
    peer: {
      label: 'libbz2 and Polars',
      imports: 'import bz2, polars as pl',
      code: polarsTotals('pl.scan_csv(bz2.open(FILE).read())'),
    },
  },
  {
    name: 'avro',
    isBaseline: true,
    file: 'visits.avro',
    make: "import polars as pl; pl.read_csv(CSV).write_avro(FILE, 'snappy', name='visit')",
    peer: {
      label: 'Polars',
      imports: 'import polars as pl',
      code: polarsTotals("pl.read_avro(FILE, columns=['visitor', 'country', 'duration']).lazy()"),
    },
  },
  {
    name: 'xlsx-read',
    isBaseline: true,
    isSlow: true,
    file: 'tenth.xlsx',
    make: "import polars as pl; pl.read_csv(CSV).filter(pl.col('id') % 10 == 0).write_excel(FILE)",
    reference: (csv) => totals(`(FROM '${csv}' WHERE id % 10 = 0)`),
    peer: {
      label: 'calamine and Polars',
      imports: 'import fastexcel, polars as pl',
      code: polarsTotals('pl.read_excel(FILE).lazy()'),
    },
  },
  feather('lz4'),
  feather('zstd'),
  {
    name: 'sqlite',
    file: 'visits.db',
    make: `import csv, sqlite3
db, lines = sqlite3.connect(FILE), csv.reader(open(CSV))
next(lines)
db.execute('''CREATE TABLE visits (id INTEGER PRIMARY KEY, seen_at DATETIME, visitor INT, country TEXT, page TEXT,
  duration INT, amount REAL, is_mobile TEXT, remark TEXT)''')
with db: db.executemany('INSERT INTO visits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)', lines)`,
    isSource: true,
    sql: (source) => totals(`${source}.visits`),
    peer: {
      label: 'SQLite',
      imports: 'import sqlite3',
      code: `rows = sqlite3.connect(FILE).execute('${totals('visits')}').fetchall()`,
    },
  },
  {
    // A sheet holds about a million rows, so a tenth of the visits are written.
    name: 'xlsx-write',
    isSlow: true,
    file: 'tenth.parquet',
    make: 'import polars as pl; pl.read_csv(CSV, try_parse_dates=True).gather_every(10).write_parquet(FILE)',
    sql: (file) => `COPY '${file}' TO 'springbok.xlsx' (SHEET 'Visits', OVERWRITE)`,
    reference: () => 'SELECT 1 WHERE false',
    peer: {
      label: 'XlsxWriter',
      imports: 'import xlsxwriter, polars as pl',
      code: `with xlsxwriter.Workbook('peer.xlsx', {'constant_memory': True, 'default_date_format': 'yyyy-mm-dd hh:mm:ss'}) as book:
  sheet, rows = book.add_worksheet('Visits'), []
  for number, row in enumerate(pl.read_parquet(FILE).iter_rows()): sheet.write_row(number, 0, row)`,
    },
  },
];

const pathsInPython = (csv: string, file: string): string => `CSV, FILE = ${JSON.stringify([csv, file])}\n`;

async function ensureFile({ name, file, make }: Input, csv: string, { python, env }: Python): Promise<string> {
  const digest = createHash('sha256')
    .update(csv + make)
    .digest('hex')
    .slice(0, 8);
  const folder = await cachedFolder(`bench-${name}-${digest}`, async (target) => {
    await run([python, '-c', pathsInPython(csv, join(target, file)) + make], { env });
  });
  return join(folder, file);
}

/**
 * Each input has processes of its own, so that their memory is its own. Its file is made only if it runs. With `tinyCsv`,
 * each side first runs its query on a file of those rows: a peer's imports are not timed, while our code loads on first use.
 */
function contendersOf(input: Input, csv: string, scale: number, python: Python, tinyCsv?: string): Contender[] {
  const { peer, isSource, isSlow = false, sql = (path) => totals(`'${path}'`) } = input;
  const [name, title] = tinyCsv ? [`${input.name}-second`, `${input.name}, second file`] : [input.name, input.name];
  const file = loadOnce(() => ensureFile(input, csv, python));
  const tinyFile = loadOnce(async () => tinyCsv && ensureFile(input, tinyCsv, python));
  const common = {
    only: input.name,
    isOptional: !tinyCsv && input.name !== 'one-row',
    runsOnce: isSlow && scale >= 10,
  };
  return [
    {
      ...common,
      name,
      label: `${title}: Springbok`,
      sqlOf: async () => sql(isSource ? 'db' : await file()),
      async start(sandbox) {
        const [db, tiny] = [await file(), await tinyFile()];
        const sources = isSource ? { db, ...(tiny && { tiny }) } : {};
        const engine = await library({ threads: THREADS, memory: MEMORY, sources })(sandbox);
        if (tiny) await engine.ask(sql(isSource ? 'tiny' : tiny));
        return engine;
      },
    },
    {
      ...common,
      name: `${name}-peer`,
      label: `${title}: ${peer.label}`,
      isPeer: true,
      sqlOf: () => peer.code,
      async start(sandbox) {
        const tiny = await tinyFile();
        const firstQuery = tiny ? [pathsInPython(csv, tiny) + peer.code] : [];
        const setUp = [peer.imports, ...firstQuery, pathsInPython(csv, await file())].join('\n');
        return startWorker([python.python, workerFile('python_worker.py'), setUp], sandbox, python.env);
      },
    },
  ];
}

function targetsOf({ name, peer, isBaseline }: Input): Target[] {
  const pair = { of: `${name}-second`, to: `${name}-second-peer` };
  const title = `${name}, after a tiny file on both sides`;
  return [
    { ...pair, title: `${title}, of the time of ${peer.label}`, ...(isBaseline ? {} : { atMost: 2 }) },
    { ...pair, title: `${title}, of its CPU time`, measure: 'cpuMs' },
    { of: name, to: `${name}-peer`, title: `${name}, a process's first query, of its time` },
  ];
}

async function ensureVisits(name: string, rows: number): Promise<string> {
  const { visits } = await ensureTables(name, { visits: { rows, columns: VISIT_COLUMNS } }, 'csv');
  return `${visits}/part-0.csv`;
}

export const inputs: Suite = {
  scales: [1, 10],
  async plan(scale) {
    const rows = scaled(ROWS, scale);
    const [csv, tinyCsv] = [
      await ensureVisits(`inputs-sf${scale}`, rows),
      await ensureVisits('inputs-tiny', TINY_ROWS),
    ];
    // Each of the many workers listens for this process's exit.
    process.setMaxListeners(0);
    const python = await pythonWith(PACKAGES.join('-').replaceAll('==', '-'), PACKAGES);
    return {
      title: `Other inputs, of ${rows.toLocaleString('en')} rows`,
      queries: INPUTS.map(({ name, reference }) => ({ name, sql: reference?.(csv) ?? totals(`'${csv}'`) })),
      referenceOf: ({ sql }) => sql,
      contenders: INPUTS.flatMap((input) =>
        [undefined, tinyCsv].flatMap((tiny) => contendersOf(input, csv, scale, python, tiny)),
      ),
      targets: INPUTS.flatMap(targetsOf),
      restarts: true,
      warmups: 0,
      runs: 3,
    };
  },
};
