import { withVariables } from '../once.ts';
import { cast, type Sql, sql, text } from '../sql.ts';
import { ignoresSurroundings, prefersLongest } from './match-order.ts';

// Impala takes the longest match, where the kernel takes the one that the pattern prefers. Most patterns prefer the
// longest, and some others can be made to. With the rest each match is checked, and one that is not the longest is an error.

/** Escapes, classes and the start of a group with flags are matched only to be passed over. */
const LAZY_QUANTIFIER = /\\Q.*?\\E|\\[pPx]\{.*?\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\(\?|([*+?}])\?/gs;

/** A choice of plain words. */
const WORDS = /(?<=^|^\(\?\w+\)|(?<!\\)\((?:\?:)?)[\p{L}\d _-]+(?:\|[\p{L}\d _-]+)+(?=\)|$)/gu;

/** Without a choice, a lazy repeat or a repeated group, a pattern prefers the longest match. */
const MAY_PREFER_SHORTER = /\||[*+?}]\?|\)[*+?{]|\(\?\w*U/;

/** A noncharacter, which sets the matches of a text apart. */
const MARK = 'chr(65535)';
const MAX_REPEAT = 1000;
const SHORTER_MATCH =
  'A regular expression has a longer match than the one that it prefers. Impala takes the longest, and Hive the ' +
  'preferred one. Put longer alternatives first, and write [^,]*, in the place of .*?, or use the standard dialect. The pattern is ';

/** Classes and quoted text keep their order. */
function longestFirst(pattern: string): string {
  return pattern.replace(WORDS, (choice, at: number) => {
    const isPlain = !/\[(?:[^\]]|\\\]|:\])*$|\[\^?\]|\\Q/.test(pattern.slice(0, at));
    const words = choice.split('|').sort((a, b) => b.length - a.length);
    return isPlain ? words.join('|') : choice;
  });
}

/** The pattern, or one for the same texts, if that prefers the longest match. */
function greedyPattern(pattern: Sql): Sql | undefined {
  if (!pattern.literal) return undefined;
  const written = pattern.literal.value;
  if (!MAY_PREFER_SHORTER.test(written) || prefersLongest(written)) return pattern;
  const greedy = longestFirst(written.replace(LAZY_QUANTIFIER, (whole, quantifier?: string) => quantifier ?? whole));
  return greedy !== written && prefersLongest(greedy) ? text(greedy) : undefined;
}

/** Whether a match that starts after `start` bytes can end after more than `end`. */
function reachesPast(value: Sql, pattern: Sql, start: Sql, end: Sql): Sql {
  const thousands = (count: Sql, piece: string): Sql => sql`repeat('${piece}', ${count} // ${MAX_REPEAT})`;
  const left = sql`strlen(${value}) - ${end} - 1`;
  const skipped = sql`${thousands(start, `\\C{${MAX_REPEAT}}`)} || '\C{' || ${start} % ${MAX_REPEAT} || '}'`;
  const open = thousands(left, `(?:\\C{0,${MAX_REPEAT - 1}}|\\C{${MAX_REPEAT}}`);
  const rest = sql`${open} || '\C{0,' || ${left} % ${MAX_REPEAT} || '}' || ${thousands(left, ')')}`;
  return sql`CASE WHEN ${left} >= 0 THEN regexp_matches(${value}, '\A' || ${skipped} || '(?:' || ${pattern} || ')' || ${rest} || '\z') END`;
}

/** The text, or an error if one of its matches is not the longest. */
function checked(value: Sql, pattern: Sql, matches: 'first' | 'all'): Sql {
  return withVariables([value, pattern], (subject, regex) => {
    const marked = sql`regexp_replace(${subject}, ${regex}, ${MARK} || '\0' || ${MARK}${matches === 'all' ? ", 'g'" : ''})`;
    const sizes = sql`list_transform(string_split(${marked}, ${MARK}), lambda _piece: strlen(_piece))`;
    const start = cast('coalesce(list_sum(_sizes[:_at - 1]), 0)', 'BIGINT');
    // Matches are at the even places. The kernel passes over an empty one that follows another, so no gap may start with a longer one.
    const isTested = matches === 'all' ? '_at % 2 = 0 OR (_at > 1 AND _size > 0)' : '_at = 2';
    const end = sql`_start + CASE WHEN _at % 2 = 0 THEN _size ELSE 0 END`;
    const isShort = sql`CASE WHEN ${isTested} THEN invoke(lambda _start: ${reachesPast(subject, regex, sql`(_start)`, end)}, ${start}) END`;
    const hasShort = sql`invoke(lambda _sizes: list_contains(list_transform(_sizes, lambda _size, _at: ${isShort}), true), ${sizes})`;
    const isWrong = sql`CASE WHEN regexp_matches(${regex}, ${text(MAY_PREFER_SHORTER.source)}) THEN contains(${subject}, ${MARK}) OR ${hasShort} END`;
    return sql`CASE WHEN ${isWrong} THEN error(${text(SHORTER_MATCH)} || ${regex}) ELSE ${subject} END`;
  });
}

/** For a function of all matches. Another pattern for the same texts may have other groups. */
export function withLongestMatches(
  value: Sql,
  pattern: Sql,
  usesGroups: boolean,
  build: (value: Sql, pattern: Sql) => Sql,
): Sql {
  const greedy = greedyPattern(pattern);
  return greedy && (greedy === pattern || !usesGroups)
    ? build(value, greedy)
    : build(checked(value, pattern, 'all'), pattern);
}

/** A group that the pattern lacks is empty. The kernel's regexp_extract takes only a constant from 0 to 9. */
function groupOf(value: Sql, pattern: Sql, group: Sql): Sql {
  if (/^\d$/.test(group.literal?.value ?? '')) return sql`regexp_extract(${value}, ${pattern}, ${group})`;
  return withVariables([value, pattern, group], (subject, regex, number) => {
    const found = sql`TRY(regexp_extract_all(${subject}, ${regex}, ${cast(number, 'INTEGER')}))[1]`;
    return sql`CASE WHEN regexp_matches(${subject}, ${regex}) IS NOT NULL AND ${number} IS NOT NULL THEN coalesce(${found}, '') END`;
  });
}

/** Within the longest match, the groups are those that the pattern prefers. */
export function longestGroup(value: Sql, pattern: Sql, group: Sql): Sql {
  const greedy = greedyPattern(pattern);
  const written = pattern.literal?.value ?? '';
  if (greedy && (greedy === pattern || group.literal?.value === '0')) return groupOf(value, greedy, group);
  if (greedy && ignoresSurroundings(written))
    return groupOf(sql`regexp_extract(${value}, ${greedy}, 0)`, text(`^(?:${written})$`), group);
  return groupOf(checked(value, pattern, 'first'), pattern, group);
}
