import { invalid } from '../base/errors.ts';

export type Dialect = 'standard' | 'impala';

export interface Settings {
  readonly dialect: Dialect;
  /** Where a table's name starts from if it names no database: one of the catalog's, or `source.database`. */
  readonly database: string;
  readonly engine: 'auto' | 'mpp' | 'mapreduce';
  readonly joinDistribution: 'auto' | 'broadcast' | 'shuffle';
  /** Whether sources are given filters, limits, aggregates and joins. They are always given columns. */
  readonly pushdown: boolean;
  readonly runtimeFilters: boolean;
  /** Whether work that is expected to be small is repeated or done in one place, to spare exchanges. */
  readonly shortcuts: boolean;
  /** Whether scans read from the daemons' hot tiers, and earn a place there. */
  readonly hotTier: boolean;
  /** By default, the coordinator's time zone. */
  readonly timeZone: string | undefined;
  /** In seconds, with time in the queue. 0 is no limit. */
  readonly queryTimeout: number;
}

export const DEFAULT_SETTINGS: Settings = {
  dialect: 'standard',
  database: 'default',
  engine: 'auto',
  joinDistribution: 'auto',
  pushdown: true,
  runtimeFilters: true,
  shortcuts: true,
  hotTier: true,
  timeZone: undefined,
  queryTimeout: 0,
};

const SWITCH = { true: true, on: true, 1: true, false: false, off: false, 0: false };

/** By the name that SET takes: the field, and the values that it may have, unless it is free text. */
const OPTIONS: ReadonlyMap<string, readonly [keyof Settings, Readonly<Record<string, unknown>>?]> = new Map([
  ['database', ['database']],
  ['dialect', ['dialect', { standard: 'standard', impala: 'impala' }]],
  ['engine', ['engine', { auto: 'auto', mpp: 'mpp', mapreduce: 'mapreduce' }]],
  ['join_distribution', ['joinDistribution', { auto: 'auto', broadcast: 'broadcast', shuffle: 'shuffle' }]],
  ['pushdown', ['pushdown', SWITCH]],
  ['runtime_filters', ['runtimeFilters', SWITCH]],
  ['shortcuts', ['shortcuts', SWITCH]],
  ['hot_tier', ['hotTier', SWITCH]],
  ['timezone', ['timeZone']],
  ['query_timeout_s', ['queryTimeout']],
]);

const ALIASES: ReadonlyMap<string, string> = new Map([
  ['exec_time_limit_s', 'query_timeout_s'],
  ['query_timeout', 'query_timeout_s'],
]);

/** A longer time would overflow a timer. */
const MAX_TIMEOUT_SECONDS = 2_000_000;

function secondsOf(name: string, value: string): number {
  if (/^\d+(\.\d+)?$/.test(value) && Number(value) <= MAX_TIMEOUT_SECONDS) return Number(value);
  invalid(`${name} cannot be '${value}'. It takes seconds, from 0 to ${MAX_TIMEOUT_SECONDS}`);
}

/** Without a value or with an empty one, the setting goes back to its default. So do all but the database, as `all`. */
export function withSetting(settings: Settings, name: string, given: string | undefined): Settings {
  const value = given || undefined;
  if (name.toLowerCase() === 'all' && !value) return { ...DEFAULT_SETTINGS, database: settings.database };
  const [field, choices] = OPTIONS.get(ALIASES.get(name.toLowerCase()) ?? name.toLowerCase()) ?? [];
  if (!field) invalid(`There is no setting '${name}'. The settings are ${[...OPTIONS.keys()].join(', ')}`);
  if (field === 'queryTimeout' && value !== undefined) return { ...settings, queryTimeout: secondsOf(name, value) };
  if (value === undefined || !choices) return { ...settings, [field]: value ?? DEFAULT_SETTINGS[field] };
  if (!Object.hasOwn(choices, value.toLowerCase())) {
    const allowed = choices === SWITCH ? 'true or false' : Object.keys(choices).join(', ');
    invalid(`${name} cannot be '${value}'. It takes ${allowed}`);
  }
  return { ...settings, [field]: choices[value.toLowerCase()] };
}

/** `start`, changed by settings that are named as for SET. */
export function settingsOf(given: Iterable<readonly [string, string | undefined]>, start = DEFAULT_SETTINGS): Settings {
  return [...given].reduce((all, [name, value]) => withSetting(all, name, value), start);
}

/** As `withSetting`, by the name of the field. */
export function withField(settings: Settings, field: string, value: string): Settings {
  return withSetting(settings, [...OPTIONS].find(([, [own]]) => own === field)?.[0] ?? field, value);
}

export function listSettings(settings: Settings): Array<[name: string, value: string]> {
  return [...OPTIONS].map(([name, [field]]) => [name, String(settings[field] ?? '')]);
}
