import { isUtf8 } from 'node:buffer';
import { maxOf, SpringbokError } from '../../../base/index.ts';
import { type Call, parseJson } from '../../../impalad/index.ts';
import { checkSqlSize, MAX_SERVED_SQL_MIB } from '../../access/limits.ts';
import type { StatementRequest } from '../../request.ts';
import { RESULT_FORMATS } from '../../results/formats.ts';
import { settingsOf } from '../../settings.ts';
import { type Parameters, parameterValues } from '../../sql/parameters/values.ts';
import { splitStatements } from '../../sql/split-statements.ts';
import { fieldsOf, readRequest, refuse } from './read-request.ts';
import type { SealedSources } from './sealed-sources.ts';

const { arrows, arrow, parquet, csv, xlsx } = RESULT_FORMATS;

/** `json` and `events` are the API's own, as they carry the session's state too. */
export const API_FORMATS = {
  json: { mediaType: 'application/json', values: 'arrow' },
  ...{ arrows, arrow, parquet, csv, xlsx },
  events: { mediaType: 'application/x-ndjson', values: 'text' },
} as const;

export type ApiFormat = keyof typeof API_FORMATS;

export interface ApiQuery {
  readonly request: StatementRequest;
  readonly format: ApiFormat;
  /** Only for `events`, whose last line can say that there are more. */
  readonly maxRows: number;
}

const KEYS = ['sql', 'parameters', 'state', 'maxRows', 'background'];
const MAX_PARAMETER_DEPTH = 32;
const MAX_FILLED_IN_LENGTH = 64e6;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|([\d.]+)(?:e[+-]?\d+)?/gi;
/** As many as `toExponential` gives. */
const MOST_DIGITS = 100;

function bodyOf({ request, body }: Call): Record<string, unknown> {
  if (!isUtf8(body)) refuse('is not UTF-8');
  const saysJson = /^application\/json\b/i.test(request.headers['content-type'] ?? '');
  // No statement starts with a brace, and `curl -d` calls everything a form.
  if (!saysJson && body[0] !== '{'.charCodeAt(0)) return { sql: body.toString() };
  const fields = fieldsOf(parseJson(body), 'its body', KEYS, `. It takes ${KEYS.join(', ')}`);
  if ('parameters' in fields) checkDigits(body.toString());
  return fields;
}

function formatOf(name: string | null, accept = ''): ApiFormat {
  const names = Object.keys(API_FORMATS) as ApiFormat[];
  if (name === null) return names.find((format) => accept.includes(API_FORMATS[format].mediaType)) ?? 'json';
  return names.find((format) => format === name) ?? refuse(`has an unknown format. It takes ${names.join(', ')}`);
}

function checkParameter(value: unknown, depth: number): void {
  if (depth > MAX_PARAMETER_DEPTH) refuse(`nests a parameter more than ${MAX_PARAMETER_DEPTH} deep`);
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    refuse('has a number beyond 2^53, which JSON may have rounded. Send it as a string');
  }
  if (typeof value === 'object') for (const item of Object.values(value ?? {})) checkParameter(item, depth + 1);
}

/** JSON.parse rounds a number to a double without a word, so its digits are compared with the double's. */
function checkDigits(json: string): void {
  for (const [token, mantissa] of json.matchAll(STRING_OR_NUMBER)) {
    const digits = mantissa
      ?.replace('.', '')
      .replace(/^0+/, '')
      .replace(/(?<=[1-9])0+$/, '');
    if (!digits) continue;
    const held = Number(token).toExponential(Math.min(digits.length, MOST_DIGITS) - 1);
    const spellings = [held, Number(token).toExponential()].map((text) => text.replace(/\.|e.*/g, ''));
    if (!spellings.includes(digits)) refuse('has a number with more digits than a double holds. Send it as a string');
  }
}

function parametersOf(value: unknown, sql: string): Parameters {
  if (typeof value !== 'object' || value === null) refuse('needs an array or an object as "parameters"');
  checkParameter(value, 0);
  // A named parameter may be filled in any number of times.
  const longest = maxOf(Object.values(value), (item) => JSON.stringify(item).length);
  if (longest * (sql.match(/\$|\?\d/g)?.length ?? 0) > MAX_FILLED_IN_LENGTH) {
    throw new SpringbokError('LIMIT_EXCEEDED', 'The statement is too large with its parameters filled in');
  }
  return value as Parameters;
}

/** The body is the SQL itself, or JSON. In the URL, every name but `format` is a setting, as for SET. */
export function readQuery(call: Call, sealed: SealedSources): ApiQuery {
  const { sql, state, parameters = [], maxRows, background } = bodyOf(call);
  const { searchParams } = new URL(call.request.url ?? '', 'http://localhost');
  const format = formatOf(searchParams.get('format'), call.request.headers.accept);
  searchParams.delete('format');
  if (maxRows !== undefined && (format !== 'events' || !Number.isSafeInteger(maxRows) || Number(maxRows) < 0)) {
    refuse('may have "maxRows" only as a whole number, and with the format events. Use LIMIT');
  }
  if (format === 'csv' && call.request.httpVersion === '1.0') refuse('needs HTTP/1.1 for CSV, or a cut would not show');

  const output = API_FORMATS[format].values;
  const read = readRequest({ sql, state, output, wantsProgress: format === 'events' }, sealed);
  const settings = settingsOf(searchParams, read.state.settings);
  checkSqlSize(read.sql, MAX_SERVED_SQL_MIB);
  const { complete, rest } = splitStatements(read.sql, settings.dialect);
  const [statement, another] = rest === undefined ? complete : [...complete, rest];
  if (statement === undefined || another !== undefined) refuse('must hold exactly one statement');
  const values = parameterValues(statement, parametersOf(parameters, statement), settings.dialect);
  const isBackground = background === true;
  const request = { ...read, sql: statement, parameters: values, isBackground, state: { ...read.state, settings } };
  return { request, format, maxRows: Number(maxRows ?? Infinity) };
}
