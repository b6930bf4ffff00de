import { getOrCreate } from '../../../../base/index.ts';
import { isWord, type Token } from '../../lexer.ts';
import { once } from '../once.ts';
import type { Source } from '../source.ts';
import { type Operand, type Sql, sql, text, typed } from '../sql.ts';
import { isText } from '../types.ts';

// Impala passes over a CHAR's trailing spaces in `length`, and when it compares two CHARs. The kernel has only strings, so
// a column may have been either. Where that decides the answer, it is an error.

const UNDECIDED = text(
  'The answer depends on whether a column is a CHAR, whose trailing spaces do not count. Cast it to CHAR(n) or to STRING',
);

const trimmed = (value: Sql): Sql => sql`rtrim(${value}, ' ')`;

const namesBySource = new WeakMap<Source, ReadonlySet<string | undefined>>();

/** Whether the query gives this name to a cast to CHAR(n). */
export function namesPaddedCast(source: Source, name: string | undefined): boolean {
  const aliasAfter = (token: Token, at: number): string[] => {
    const isCast = isWord(token, 'CHAR') && source.is(at - 1, 'AS') && source.is(at + 4, ')');
    const alias = isCast ? source.nameAt(at + 5 + Number(source.is(at + 5, 'AS'))) : undefined;
    return alias ? [alias] : [];
  };
  return getOrCreate(namesBySource, source, () => new Set(source.tokens.flatMap(aliasAfter))).has(name);
}

export function paddedLength(value: Sql): Sql {
  if (!value.padding) return sql`length(${value})`;
  if (value.padding === 'sure') return sql`length(${trimmed(value)})`;
  return sql`CASE WHEN suffix(${value}, ' ') THEN error(${UNDECIDED}) ELSE length(${value}) END`;
}

/** Undefined unless both may be CHARs, and one of them is or comes from a cast. */
export function paddedComparison(operator: string, left: Operand, right: Operand): Sql | undefined {
  const mayBeChar = ({ type, padding, findType }: Operand): boolean => isText(type) && Boolean(padding ?? findType);
  if (!(left.padding || right.padding) || !mayBeChar(left) || !mayBeChar(right)) return undefined;
  const compared = once([left, right], (a, b) => {
    const asChars = sql`${trimmed(a)} ${operator} ${trimmed(b)}`;
    if (left.padding === 'sure' && right.padding === 'sure') return asChars;
    // The comparison stays a condition of its own, for joins to use.
    const isAlike = sql`CASE WHEN ${asChars} <> ${sql`${a} ${operator} ${b}`} THEN error(${UNDECIDED}) ELSE true END`;
    return /^(==?|IS NOT DISTINCT FROM)$/.test(operator)
      ? sql`${asChars} AND ${isAlike}`
      : sql`CASE WHEN ${isAlike} THEN ${asChars} END`;
  });
  return typed('BOOLEAN', compared);
}
