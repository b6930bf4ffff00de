import type { SessionOptions, Users } from '../coordinator/index.ts';
import type { ProtocolPorts } from '../coordinator/servers/protocols.ts';
import type { LogFormat, LogLevel } from '../impalad/index.ts';
import { type FormatName, formatOfFile } from './format-names.ts';

export type Pairs = Readonly<Record<string, string>>;

// The fields are named after the long flags, which are impala-shell's.

export interface EngineOptions {
  readonly threads?: number;
  readonly memory?: string;
  readonly hot_memory?: string;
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
  readonly database?: string;
  readonly var?: Pairs;
  readonly output_file?: string;
  readonly format?: FormatName;
  readonly delimited?: boolean;
  readonly print_header?: boolean;
  readonly output_delimiter?: string;
  readonly vertical?: boolean;
  readonly quiet?: boolean;
  readonly disable_live_progress?: boolean;
  readonly pager?: string;
  readonly history_file?: string;
  readonly show_profiles?: boolean;
  readonly profile_output?: string;
  readonly impalad?: string;
  readonly user?: string;
  readonly ssl?: boolean;
  readonly daemons?: number;
  readonly warehouse?: string;
  readonly source?: Pairs;
  readonly dialect?: string;
  readonly query_option?: Pairs;
}

export interface UiOptions
  extends EngineOptions,
    Pick<ShellOptions, 'daemons' | 'warehouse' | 'source' | 'dialect' | 'database' | 'query_option'> {
  readonly port?: number;
  readonly no_browser?: boolean;
}

export interface ServerOptions extends EngineOptions {
  readonly host: string;
  readonly port?: number;
  readonly tls_cert?: string;
  readonly tls_key?: string;
  readonly log_format?: LogFormat;
  readonly log_level?: LogLevel;
}

export interface CoordinatorOptions extends ServerOptions, ProtocolPorts {
  readonly source?: Pairs;
  readonly warehouse?: string;
  readonly allow?: readonly string[];
  readonly allow_write?: readonly string[];
  readonly users?: Users;
  readonly max_running_queries?: number;
  readonly max_queued_queries?: number;
}

export interface ImpaladOptions extends ServerOptions {
  readonly coordinator?: string;
  readonly datanode?: string;
}

/** `--format`, then the file's extension, then `-B` and `-E`. As in impala-shell, `-B` sets the form of a CSV file. */
export function chosenFormat({ format, output_file, delimited, vertical }: ShellOptions): FormatName {
  const ofFile = format ?? (output_file === undefined ? undefined : formatOfFile(output_file));
  if (ofFile && (format || !delimited || !['csv', 'tsv'].includes(ofFile))) return ofFile;
  return delimited ? 'delimited' : vertical ? 'vertical' : 'table';
}

/** The flags of an engine, under the names that the coordinator gives them. */
export function engineOptionsOf({
  threads,
  memory,
  hot_memory,
  cache_size,
  warehouse,
  source,
}: ShellOptions): SessionOptions {
  return { threads, memory, hotMemory: hot_memory, cacheSize: cache_size, warehouse, sources: source };
}
