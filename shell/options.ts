import { InvalidArgumentError, Option } from 'commander';
import type { Users } from '../coordinator/index.ts';

export const DEFAULT_PORT = 21050;

export type Pairs = Readonly<Record<string, string>>;

// The fields are named after the long flags, which are impala-shell's.

export interface EngineOptions {
  readonly threads?: number;
  readonly memory?: string;
  readonly cache_size?: string;
  readonly config?: string;
  readonly ca_cert?: string;
  readonly disable_tls?: boolean;
  /** From the environment or the configuration file. A flag would show it to every user of the machine. */
  readonly secret?: string | undefined;
}

export interface ShellOptions extends EngineOptions {
  readonly query?: readonly string[];
  readonly query_file?: string;
  readonly ignore_query_failure?: boolean;
  readonly delimited?: boolean;
  readonly print_header?: boolean;
  readonly output_delimiter?: string;
  readonly vertical?: boolean;
  readonly quiet?: boolean;
  readonly show_profiles?: boolean;
  readonly profile_output?: string;
  readonly impalad?: string;
  readonly user?: string;
  readonly ssl?: boolean;
  readonly daemons?: number;
  readonly source?: Pairs;
  readonly dialect?: string;
  readonly query_option?: Pairs;
}

export interface ServerOptions extends EngineOptions {
  readonly host: string;
  readonly port?: number;
  readonly tls_cert?: string;
  readonly tls_key?: string;
}

export interface CoordinatorOptions extends ServerOptions {
  readonly source?: Pairs;
  readonly allow?: readonly string[];
  readonly users?: Users;
  readonly max_running_queries?: number;
  readonly max_queued_queries?: number;
}

export interface ImpaladOptions extends ServerOptions {
  readonly coordinator?: string;
  readonly datanode?: string;
}

function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

function pairs(form: string): (text: string, earlier: Pairs | undefined) => Pairs {
  return (text, earlier) => {
    const [, name, value = ''] = /^([^=:]+)=(.*)$/s.exec(text) ?? [];
    if (!name) throw new InvalidArgumentError(`It must have the form ${form}.`);
    return { ...earlier, [name.trim()]: value.trim() };
  };
}

function delimiter(text: string): string {
  const character = text
    .replace(/^\\t$/, '\t')
    .replace(/^\\([0-7]{1,3})$/, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)))
    .replace(/^\\(?:x|u(?=.{4}))([\da-f]{2,4})$/i, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  if (/^[^"\r\n]$/u.test(character)) return character;
  throw new InvalidArgumentError('It must be one character other than a quote or a line break, such as , or \\t.');
}

/** An empty value is usually a shell variable that was never set, and must not pass for the default. */
function nonEmpty(text: string): string {
  if (text === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

function coordinatorAddress(text: string): string {
  if (text.includes('@')) throw new InvalidArgumentError('It must have the form HOST:PORT.');
  return /^[\w.-]+$/.test(text) ? `${text}:${DEFAULT_PORT}` : nonEmpty(text);
}

function option<T>(flags: string, description: string, parse?: (text: string, earlier: T) => T): Option {
  const created = new Option(flags, description);
  if (parse) return created.argParser(parse);
  return created.required ? created.argParser(nonEmpty) : created;
}

/** What a running coordinator has settled for itself. */
export const OWN_ENGINE_OPTIONS = ['daemons', 'threads', 'memory', 'cache_size'];

const engineOptions = (): Option[] => [
  option('--threads <n>', 'threads for each daemon', wholeNumber(1, 4096)),
  option('--memory <size>', 'memory for each daemon, such as 4GB'),
  option('--cache_size <size>', "each daemon's disk cache of remote files (default: 10GB)"),
  option('--config <file>', 'a JSON file of these options; flags win'),
];

const sourceOption = (): Option =>
  option('--source <name=url>', 'a mongodb://, postgres:// or mysql:// source (repeatable)', pairs('NAME=URL'));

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
];

export const shellOptions = (): Option[] => [
  option<string[]>('-q, --query <sql>', 'run these statements and exit', (sql, earlier = []) => [...earlier, sql]),
  option('-f, --query_file <file>', 'run a script and exit; - is standard input').conflicts('query'),
  option('-c, --ignore_query_failure', 'go on after a statement fails'),
  option('-B, --delimited', 'print delimited rows instead of a table'),
  option('--print_header', 'with -B, print the column names first'),
  option('--output_delimiter <char>', 'with -B, the delimiter (default: tab)', delimiter),
  option('-E, --vertical', 'print one value a line').conflicts('delimited'),
  option('--quiet', 'print no row counts or timings'),
  option('-p, --show_profiles', "print each query's plan and costs on standard error"),
  option('--profile_output <file>', "write the last query's profile as JSON"),
  option('-i, --impalad <host:port>', 'use a running coordinator', coordinatorAddress).conflicts(OWN_ENGINE_OPTIONS),
  option('-u, --user <name>', 'with -i, log in; the password is SPRINGBOK_PASSWORD, or is asked for'),
  option('--ssl', 'with -i, use TLS on loopback too'),
  ...trustOptions(),
  option('--daemons <n>', 'start this many daemons for the life of the command', wholeNumber(0, 64)),
  sourceOption(),
  option('--dialect <name>', 'the SQL dialect (default: standard)'),
  option('-Q, --query_option <key=value>', 'as SET KEY=VALUE (repeatable)', pairs('KEY=VALUE')),
  ...engineOptions(),
];

export const coordinatorOptions = (): Option[] => [
  ...serverOptions(DEFAULT_PORT),
  option<string[]>(
    '--allow <path_or_url>',
    'let clients read this and all below it (repeatable; default: nothing)',
    (place, earlier = []) => [...earlier, nonEmpty(place)],
  ),
  sourceOption(),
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
