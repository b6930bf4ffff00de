import { invalid } from '../../../base/index.ts';
import { checkSource } from '../../catalog/sources.ts';
import type { SessionState, SourceUrls, StatementRequest } from '../../request.ts';
import { DEFAULT_SETTINGS, type Settings, withField } from '../../settings.ts';
import type { SealedSources } from './sealed-sources.ts';

const MAX_SOURCES = 100;
const SESSION_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const MAX_TEXT_LENGTH = 4096;

export function refuse(problem: string): never {
  invalid(`The request ${problem}`);
}

/** `advice` follows the name of a key that is not `known`. */
export function fieldsOf(
  value: unknown,
  name: string,
  known?: readonly string[],
  advice = ` in ${name}`,
): Record<string, unknown> {
  if (value === undefined) return {};
  if (typeof value !== 'object' || value === null || Array.isArray(value)) refuse(`needs an object as ${name}`);
  const unknown = known && Object.keys(value).find((key) => !known.includes(key));
  if (unknown !== undefined) refuse(`has the unknown key "${unknown.slice(0, 60)}"${advice}`);
  return value as Record<string, unknown>;
}

function textOf(value: unknown, name: string): string {
  const text = typeof value === 'object' ? undefined : String(value);
  return text !== undefined && text.length <= MAX_TEXT_LENGTH ? text : refuse(`needs a short value in ${name}`);
}

function readSettings(value: unknown): Settings {
  return Object.entries(fieldsOf(value, '"settings"', Object.keys(DEFAULT_SETTINGS))).reduce(
    (settings, [field, given]) => withField(settings, field, textOf(given, '"settings"')),
    DEFAULT_SETTINGS,
  );
}

function readSources(value: unknown, sealed: SealedSources): SourceUrls {
  const sources = Object.entries(fieldsOf(value, '"sources"'));
  if (sources.length > MAX_SOURCES) refuse(`has more than ${MAX_SOURCES} sources`);
  const opened = sources.map(([name, given]) => {
    const url = textOf(sealed.open(textOf(name, '"sources"'), given), '"sources"');
    checkSource(name, url);
    return [name, url];
  });
  return Object.fromEntries(opened);
}

function readState(value: unknown, sealed: SealedSources): SessionState {
  const known = ['settings', 'sources', 'id', 'temporaryNames'];
  const { settings, sources, id, temporaryNames = [] } = fieldsOf(value, '"state"', known);
  if (id !== undefined && (typeof id !== 'string' || !SESSION_ID.test(id)))
    refuse('needs a random UUID as the "id" of its "state"');
  if (!Array.isArray(temporaryNames)) refuse('needs a list as "temporaryNames"');
  return {
    settings: readSettings(settings),
    sources: readSources(sources, sealed),
    id,
    temporaryNames: temporaryNames.map((name) => textOf(name, '"temporaryNames"')),
  };
}

/** Builds a request anew from what a client sent, by the rules of SET and ATTACH. Only "sql" is required. */
export function readRequest(body: unknown, sealed: SealedSources): StatementRequest {
  const known = ['sql', 'parameters', 'state', 'output', 'wantsProgress', 'keepsResult'];
  const fields = fieldsOf(body, 'its body', known);
  const { sql, parameters = [], state, output = 'arrow' } = fields;
  if (typeof sql !== 'string') refuse('has no "sql" text');
  if (output !== 'arrow' && output !== 'text') refuse('needs "arrow" or "text" as "output"');
  const isValue = (value: { constant?: unknown } | null): boolean =>
    typeof value === 'string' || Number.isSafeInteger(value) || typeof value?.constant === 'string';
  if (!Array.isArray(parameters) || !parameters.every(isValue)) refuse('needs a list of values as "parameters"');
  return {
    sql,
    parameters,
    output,
    wantsProgress: fields.wantsProgress === true,
    keepsResult: fields.keepsResult === true,
    state: readState(state, sealed),
  };
}
