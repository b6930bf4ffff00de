import { quoteName } from '../../../base/index.ts';
import type { Dialect } from '../sql/dialect.ts';
import { catalog } from './catalog.ts';
import { decoding, parseArray } from './decoding.ts';
import { classify, PostgresSession } from './session.ts';
import { findReplacedTable, sharing } from './snapshots.ts';
import { numericType } from './types.ts';
import { writing } from './writing.ts';

// LOCAL, so that a pooler such as PgBouncer neither loses the settings nor passes them to another client.
const BEGIN = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0;
  SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = 'postgres';
  SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'`;

export const dialect: Dialect = {
  connector: 'postgres',
  schemaWord: 'schema',
  catalog,
  hasHashJoins: true,
  begin: BEGIN,
  sharing,
  findReplacedTable,
  writing,
  createSession: (url) => new PostgresSession(url),
  classify,
  quote: quoteName,
  placeholder: (position) => `$${position}`,
  // IS NULL would also hold for a composite value whose fields are all NULL.
  isNull: (expression) => `${expression} IS NOT DISTINCT FROM NULL`,
  hasNan: true,
  sortTerm: (key, descending, nullsFirst) =>
    `${key}${descending ? ' DESC' : ''} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`,
  digitCounts: (value) => [
    // NaN and the infinities have no scale.
    `CASE WHEN scale(${value}) IS NOT NULL THEN length(ltrim(trunc(${value})::text, '-0')) END`,
    `scale(${value})`,
    `length(rtrim(split_part(${value}::text, '.', 2), '0'))`,
    `(${value} IS NOT NULL AND scale(${value}) IS NULL)::int`,
  ],
  totalType: numericType,
  decoding,
  parseArray,
};
