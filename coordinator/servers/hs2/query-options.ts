import { denied, wordSet } from '../../../base/index.ts';
import { DEFAULT_SETTINGS, listSettings, type Settings, withSetting } from '../../settings.ts';

/** Options that scripts for Impala often set, and that change how it runs a query but never the answer. */
const IMPALA_TUNING = wordSet(`
  batch_size broadcast_bytes_limit buffer_pool_limit client_identifier compression_codec disable_codegen
  disable_unsafe_spills explain_level fetch_rows_timeout_ms idle_session_timeout max_row_size mem_limit mt_dop num_nodes
  num_scanner_threads parquet_file_size request_pool runtime_filter_mode runtime_filter_wait_time_ms scratch_limit
  spool_query_results sync_ddl`);

const IMPERSONATION = ['hive.server2.proxy.user', 'impala.doas.user'];

export function isIgnoredOption(name: string): boolean {
  const lower = name.toLowerCase();
  if (IMPERSONATION.includes(lower)) denied('No user may act as another');
  // Hive's driver sends some of the server's own options by itself.
  return IMPALA_TUNING.has(lower) || lower.startsWith('hive.server2.');
}

/** The settings that a client's options name. Hive's driver puts a prefix before each. */
export function settingsIn(options: ReadonlyMap<string, string> = new Map()): Partial<Settings> {
  const named: Partial<Settings> = {};
  for (const [key, value] of options) {
    const name = key.replace(/^(set:hiveconf:|use:)/, '');
    if (isIgnoredOption(name)) continue;
    // Applied to nothing, so that only its own field comes back.
    Object.assign(named, withSetting({} as Settings, name, value.replace(/^(["'])(.*)\1$/s, '$2') || undefined));
  }
  return named;
}

export const SESSION_DEFAULTS: Settings = { ...DEFAULT_SETTINGS, dialect: 'impala' };

/** The rows of SET ALL. impala-shell lets its user set only these, and says that it ignores a REMOVED one. */
export function optionRows(settings: Settings): Array<Record<'option' | 'value' | 'level', string>> {
  // The shell sends its options with each statement, so the database would undo USE.
  const own = listSettings(settings).filter(([name]) => name !== 'database');
  return [
    ...own.map(([name, value]) => ({ option: name.toUpperCase(), value, level: 'REGULAR' })),
    { option: 'EXEC_TIME_LIMIT_S', value: String(settings.queryTimeout), level: 'ADVANCED' },
    ...[...IMPALA_TUNING].map((name) => ({ option: name.toUpperCase(), value: '', level: 'REMOVED' })),
  ];
}
