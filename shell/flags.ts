import { Option } from 'commander';
import { PROTOCOLS } from '../coordinator/servers/protocols.ts';
import {
  coordinatorAddress,
  DEFAULT_PORT,
  delimiter,
  formatName,
  nonEmpty,
  oneOf,
  pairs,
  repeated,
  wholeNumber,
} from './flag-values.ts';

function option<T>(flags: string, description: string, parse?: (text: string, earlier: T) => T): Option {
  const created = new Option(flags, description);
  if (parse) return created.argParser(parse);
  return created.required ? created.argParser(nonEmpty) : created;
}

const under = (heading: string, options: Option[]): Option[] => options.map((one) => one.helpGroup(heading));

/** What a running coordinator has settled for itself. */
export const OWN_ENGINE_OPTIONS = ['daemons', 'threads', 'memory', 'hot_memory', 'cache_size', 'warehouse'];

const engineOptions = (): Option[] => [
  option('--threads <n>', 'threads for each daemon', wholeNumber(1, 4096)),
  option('--memory <size>', 'memory for each daemon, such as 4GB'),
  option('--hot_memory <size>', 'the part of it for decoded columns, or 0 (default: three eighths)'),
  option('--cache_size <size>', "each daemon's disk cache of remote files (default: 10GB)"),
  option('--config <file>', 'a JSON file of these options; flags win'),
];

const sourceOption = (): Option =>
  option(
    '--source <name=url>',
    'a mongodb://, postgres://, mysql:// or thrift:// (Hive metastore) source, or a SQLite file (repeatable)',
    pairs('NAME=URL'),
  );

const warehouseOption = (): Option =>
  option('--warehouse <path_or_url>', "where new tables' files go (default: in SPRINGBOK_HOME)");

const trustOptions = (): Option[] => [
  option('--ca_cert <file>', "the authority that signs the servers' certificates, as PEM"),
  option('--disable_tls', 'beyond loopback, send secrets and rows in the clear'),
];

const serverOptions = (port: number): Option[] => [
  option('--host <host>', 'address to listen on; beyond loopback it needs SPRINGBOK_SECRET and TLS').default(
    '127.0.0.1',
  ),
  option('--port <port>', 'port to listen on; 0 takes a free one', wholeNumber(0, 65_535)).default(port),
  option('--tls_cert <file>', "this server's certificate, as PEM"),
  option('--tls_key <file>', 'its private key, as PEM'),
  ...trustOptions(),
  option('--log_format <name>', 'text (default) or json, one entry a line', oneOf('text', 'json')),
  option('--log_level <name>', 'debug, info (default), warn or error', oneOf('debug', 'info', 'warn', 'error')),
];

const outputOptions = (): Option[] => [
  option('-o, --output_file <file>', 'write results to a .csv, .json, .jsonl, .md, .parquet, .arrow or .xlsx file'),
  option(
    '--format <name>',
    'table, csv, tsv, json, jsonl, markdown, parquet, arrow, arrows or xlsx',
    formatName,
  ).conflicts(['delimited', 'vertical']),
  option('-B, --delimited', 'print delimited rows instead of a table'),
  option('--print_header', 'with -B, print the column names first'),
  option('--output_delimiter <char>', 'with -B or csv, the delimiter (default for -B: tab)', delimiter),
  option('-E, --vertical', 'print one value a line').conflicts('delimited'),
  option('--quiet', 'print no progress, row counts or timings'),
  option('--disable_live_progress', 'show no progress bar'),
  // Scripts for impala-shell have these flags, which undo a configuration file's opposites.
  option('-V, --verbose', 'not --quiet').hideHelp(),
  option('--live_progress', 'not --disable_live_progress').hideHelp(),
  option('-p, --show_profiles', "print each query's plan and costs on standard error"),
  option('--profile_output <file>', "write the last query's profile as JSON"),
];

const promptOptions = (): Option[] => [
  option('--pager <command>', 'page long results with a program such as "less -RS", or not at all: off'),
  option('--history_file <file>', 'where to keep the history (default: in SPRINGBOK_HOME)'),
];

const sessionOptions = (): Option[] => [
  sourceOption(),
  option('-d, --database <name>', 'start in this database, as USE does'),
  option('--dialect <name>', 'standard (default) or impala'),
  option('-Q, --query_option <key=value>', 'as SET KEY=VALUE (repeatable)', pairs('KEY=VALUE')),
];

const ownEngineOptions = (): Option[] => [
  option('--daemons <n>', 'start this many daemons for the life of the command', wholeNumber(0, 64)),
  warehouseOption(),
  ...engineOptions(),
];

const remoteOptions = (): Option[] => [
  option('-i, --impalad <host:port>', 'use this coordinator', coordinatorAddress).conflicts(OWN_ENGINE_OPTIONS),
  option('-u, --user <name>', 'log in; the password is SPRINGBOK_PASSWORD, or is asked for'),
  option('--ssl', 'use TLS on loopback too'),
  ...trustOptions(),
];

export const shellOptions = (): Option[] => [
  option<string[]>('-q, --query <sql>', 'run these statements and exit', (sql, earlier = []) => [...earlier, sql]),
  option('-f, --query_file <file>', 'run a script and exit; - is standard input').conflicts('query'),
  option('-c, --ignore_query_failure', 'go on after a statement fails'),
  option('--var <name=value>', `what \${var:name} stands for (repeatable)`, pairs('NAME=VALUE')),
  ...under('Output:', outputOptions()),
  ...under('The interactive shell:', promptOptions()),
  ...under('Engine:', [...sessionOptions(), ...ownEngineOptions()]),
  ...under('A running coordinator:', remoteOptions()),
];

export const uiOptions = (): Option[] => [
  option('--port <port>', 'port to listen on, on loopback (default: a free one)', wholeNumber(0, 65_535)),
  option('--no_browser', 'only print the link'),
  ...sessionOptions(),
  ...ownEngineOptions(),
];

export const benchOptions = (): Option[] => [
  option('--runs <n>', 'how often each client runs each query, after one first run', wholeNumber(1, 1e6)).default(3),
  option('--clients <n>', 'clients that send queries at once', wholeNumber(1, 1000)).default(1),
  option('--setup <file>', 'run this script first, untimed'),
  option('--json', 'print the results as JSON'),
  option('--quiet', 'print no progress'),
  ...under('Engine:', [...sessionOptions(), ...ownEngineOptions()]),
  ...under('A running coordinator:', remoteOptions()),
];

export const coordinatorOptions = (): Option[] => [
  ...serverOptions(DEFAULT_PORT),
  ...Object.entries(PROTOCOLS).map(([name, { title, clients }]) =>
    option(`--${name}-port <port>`, `also serve ${clients} (${title}) on this port`, wholeNumber(0, 65_535)),
  ),
  option('--allow <path_or_url>', 'let clients read this and all below it (repeatable; default: nothing)', repeated),
  option(
    '--allow_write <path_or_url>',
    'let clients write a folder, a storage URL or a database (repeatable)',
    repeated,
  ),
  sourceOption(),
  warehouseOption(),
  option(
    '--max_running_queries <n>',
    "large queries at once (default: what fits the daemons' memory)",
    wholeNumber(1, 1000),
  ),
  option('--max_queued_queries <n>', 'queries that may wait; more are refused (default: 100)', wholeNumber(0, 100_000)),
  ...engineOptions(),
];

export const impaladOptions = (): Option[] => [
  option('--coordinator <host:port>', 'the coordinator to register with (required)', coordinatorAddress),
  option('--datanode <host:port>', "its DataNode's transfer address (default: the one on this host)"),
  ...serverOptions(0),
  ...engineOptions(),
];
