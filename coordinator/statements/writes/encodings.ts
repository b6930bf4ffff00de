import { quoteName, SpringbokError } from '../../../base/index.ts';
import { isFloat } from '../../../connectors/sources/sql/remote-type.ts';
import type { DeclaredTable } from '../../../connectors/tables/declared/index.ts';
import type { Selected } from '../../planner/plan-query.ts';
import { hiveTextEncoding } from './hive-text.ts';
import { printable, refusing } from './refuse-values.ts';

/** How rows become a file. */
export interface Encoding {
  /** For the kernel's COPY. */
  readonly options: readonly string[];
  /** Further options for a file of these columns. */
  optionsFor?(columns: readonly Selected[]): string[];
  readonly extension: string;
  /** The select list for these columns, which fails on a value that the format cannot hold. */
  select(columns: readonly Selected[]): string[];
}

const named = (sql: string, { name }: Selected): string => `${sql} AS ${quoteName(name)}`;

function isLostInParquet(value: string, type: string): string | undefined {
  return type === 'INTERVAL' ? `(microsecond(${value}) % 1000 <> 0 OR hour(${value}) >= 1193)` : undefined;
}

function isLostInJson(value: string, type: string): string | undefined {
  return isFloat(type) ? `NOT isfinite(${value})` : undefined;
}

export const PARQUET: Encoding = {
  options: ['FORMAT parquet'],
  extension: 'parquet',
  select: (columns) =>
    columns.map((column) =>
      named(
        refusing(column, isLostInParquet, "Parquet's intervals have whole milliseconds, up to 1,193 hours"),
        column,
      ),
    ),
};

export const JSON_LINES: Encoding = {
  options: ['FORMAT json'],
  extension: 'json',
  select: (columns) =>
    columns.map((column) =>
      named(refusing({ ...column, sql: printable(column) }, isLostInJson, 'JSON has no such number'), column),
    ),
};

export function kernelOptions(encoding: Encoding, columns: readonly Selected[]): string[] {
  return [...encoding.options, ...(encoding.optionsFor?.(columns) ?? [])];
}

export function encodingOf({ name, format, columns }: DeclaredTable): Encoding {
  if (format.name === 'parquet') return PARQUET;
  const binary = columns.find(({ type }) => /\bBLOB(?=$|[,)[])/.test(type));
  if (format.name === 'json' && binary)
    throw new SpringbokError(
      'UNSUPPORTED',
      `Column '${binary.name}' of ${name} is binary, which cannot be written as JSON`,
    );
  if (format.name === 'json') return JSON_LINES;
  if (format.name === 'text' && format.headerLines <= 1) return hiveTextEncoding(format, columns);
  const kinds = {
    text: 'text with several header lines',
    csv: 'quoted CSV',
    regex: 'lines of a pattern',
    avro: 'Avro',
  };
  const kind = kinds[format.name as keyof typeof kinds];
  const advice = 'Parquet, JSON and delimited text can be';
  throw new SpringbokError('UNSUPPORTED', `Table ${name} is stored as ${kind}, which cannot be written. ${advice}`);
}
