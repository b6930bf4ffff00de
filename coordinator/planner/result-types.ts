import {
  type Column,
  holdsScalarSql,
  isZonedTimestamp,
  parseType,
  rewriteScalarsSql,
  scalarsIn,
  typeRenamer,
} from '../../base/index.ts';
import { isMisprinted } from '../../connectors/index.ts';
import type { OutputForm } from '../request.ts';

/** Plain Arrow would garble these types, or drop a part of their values. */
const PORTABLE_TYPES: Readonly<Record<string, string>> = {
  BIGNUM: 'VARCHAR',
  BIT: 'VARCHAR',
  UHUGEINT: 'VARCHAR',
  'TIME WITH TIME ZONE': 'VARCHAR',
  VARIANT: 'JSON',
};

const CASTS = {
  arrow: typeRenamer(PORTABLE_TYPES),
  text: (): string => 'VARCHAR',
};

/** For each column, the type that it is cast to for the client, if it needs a cast. */
export function resultTypesOf(columns: readonly Column[], output: OutputForm): Array<string | undefined> {
  const castOf = typeof output === 'function' ? output : CASTS[output];
  return columns.map(({ type }) => {
    const wanted = castOf(type);
    return wanted === type ? undefined : wanted;
  });
}

function scalarText(value: string, type: string): string | undefined {
  const condition = isMisprinted(value, type);
  const inUtc = `CAST(timezone('UTC', ${value}) AS VARCHAR) || '+00'`;
  return condition && `CASE WHEN ${condition} THEN ${inUtc} ELSE CAST(${value} AS VARCHAR) END`;
}

/** A value's text, whose instants are in UTC where the session's zone would make them others. Undefined if it has none. */
export function instantText({ sql, type }: Pick<Column, 'type'> & { readonly sql: string }): string | undefined {
  const tree = parseType(type);
  if (!scalarsIn(tree).some(isZonedTimestamp)) return undefined;
  if (tree.kind === 'scalar') return scalarText(sql, type);
  const condition = holdsScalarSql(sql, tree, (value, { name }) => isMisprinted(value, name));
  const respelt = rewriteScalarsSql(sql, tree, (value, { name }) => scalarText(value, name));
  return condition && `CASE WHEN ${condition} THEN CAST(${respelt} AS VARCHAR) ELSE CAST(${sql} AS VARCHAR) END`;
}

/** As `instantText`, for the impala dialect. The kernel would also print the NaN of `0 / 0` as `-nan`. */
export function impalaText({ type, sql }: Pick<Column, 'type'> & { readonly sql: string }): string | undefined {
  if (type !== 'FLOAT' && type !== 'DOUBLE') return instantText({ sql, type });
  return `CASE WHEN isnan(${sql}) THEN 'nan' ELSE CAST(${sql} AS VARCHAR) END`;
}
