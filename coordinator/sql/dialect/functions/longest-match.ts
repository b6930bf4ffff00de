import { withVariables } from '../once.ts';
import { cast, type Sql, sql, text } from '../sql.ts';

// Impala takes the longest match, where the kernel takes the one that the pattern prefers. They differ after `*?`,
// and where one alternative starts with an earlier one.

/** Escapes, classes and the start of a group with flags are matched only to be passed over. */
const LAZY_QUANTIFIER = /\\Q.*?\\E|\\[pPx]\{.*?\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\(\?|([*+?}])\?/gs;

/** A choice of plain words that ends the pattern. Before anything else, a shorter word may lead to the longer match. */
const LAST_WORDS = /(?<=^|(?<!\\)\((?:\?:)?)[\p{L}\d _-]+(?:\|[\p{L}\d _-]+)+(?=\)*$)/u;

function longestFirst(choice: string): string {
  const words = choice.split('|');
  const hidesLonger = words.some((word, at) => words.slice(at + 1).some((later) => later.startsWith(word)));
  return hidesLonger ? words.sort((a, b) => b.length - a.length).join('|') : choice;
}

/** A pattern that matches as far as Impala's does, if that is another one. */
export function greedyPattern({ literal }: Sql): Sql | undefined {
  const greedy = literal?.value
    .replace(LAZY_QUANTIFIER, (whole, quantifier?: string) => quantifier ?? whole)
    .replace(LAST_WORDS, longestFirst);
  return greedy === undefined || greedy === literal?.value ? undefined : text(greedy);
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
  // A word boundary needs the text around the match.
  const greedy = /\\[bB]/.test(pattern.literal?.value ?? '') ? undefined : greedyPattern(pattern);
  if (!greedy) return groupOf(value, pattern, group);
  return groupOf(sql`regexp_extract(${value}, ${greedy}, 0)`, text(`^(?:${pattern.literal?.value})$`), group);
}
