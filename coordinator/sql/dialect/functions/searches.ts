import { withVariables } from '../once.ts';
import { byChoice, type Form, Misuse, scalar } from '../rule.ts';
import { cast, fragment, infix, type Operand, type Sql, sequence, sql, text } from '../sql.ts';
import { longestGroup, withLongestMatches } from './longest-match.ts';
import { joinedList } from './strings.ts';

/** Matches may overlap. A negative start counts from the end, and searches backwards. */
function occurrence(...operands: Sql[]): Sql {
  const found = withVariables(operands, (value, wanted, start, nth = sequence([1])) => {
    const last = sql`length(${value}) + 1`;
    const positions = sql`CASE WHEN ${wanted} = '' THEN [] WHEN ${start} > 0 THEN range(${start}, ${last}) WHEN ${start} < 0 THEN range(${last} + ${start}, 0, -1) ELSE [] END`;
    const matches = sql`list_filter(${positions}, lambda _at: substring(${value}, _at, length(${wanted})) = ${wanted})`;
    const isKnown = sql`(${value} || ${wanted}) IS NOT NULL AND ${start} IS NOT NULL`;
    const position = sql`CASE WHEN ${isKnown} AND ${nth} > 0 THEN coalesce(${matches}[${nth}], 0) END`;
    if (operands.length < 4 || Number(nth.literal?.value) > 0) return position;
    return sql`CASE WHEN ${nth} <= 0 THEN error('The occurrence that instr looks for must be 1 or more') ELSE ${position} END`;
  });
  return cast(found, 'INTEGER');
}

/** An empty string is found nowhere. */
function firstPosition(value: Sql, wanted: Sql): Sql {
  const position = sql`instr(${value}, ${wanted})`;
  return cast(wanted.literal?.value ? position : sql`${position} * sign(strlen(${wanted}))`, 'INTEGER');
}

function locate(wanted: Operand, value: Operand, start?: Operand): Sql {
  if (!start) return firstPosition(value, wanted);
  const found = firstPosition(sql`substring(${value}, least(greatest(${start}, 1), length(${value}) + 1))`, wanted);
  return cast(
    sql`CASE WHEN ${found} > 0 AND ${start} BETWEEN 1 AND length(${value}) THEN ${found} + ${start} - 1 ELSE ${found} * ${start} * 0 END`,
    'INTEGER',
  );
}

function field(value: Operand, delimiter: Operand, position: Operand): Sql {
  // From the end, delimiters that overlap are found in other places.
  const backwards = sql`reverse(string_split(reverse(${value}), reverse(${delimiter}))[- ${position}])`;
  const forwards = sql`string_split(${value}, ${delimiter})[${position}]`;
  const isPlain = delimiter.literal?.value.length === 1 || Number(position.literal?.value) > 0;
  const piece = isPlain ? forwards : sql`CASE WHEN ${position} < 0 THEN ${backwards} ELSE ${forwards} END`;
  const atZero =
    Number(position.literal?.value ?? 0) !== 0
      ? ''
      : fragment`WHEN ${position} = 0 THEN error('split_part counts fields from 1, or from -1')`;
  return sql`CASE WHEN ${value} IS NULL OR ${delimiter} IS NULL OR ${position} IS NULL THEN NULL ${atZero} WHEN ${delimiter} = '' THEN ${value} ELSE coalesce(${piece}, '') END`;
}

const OPTIONS = 'The match options are c, i, m and n';
/** RE2's flags, each with the options that set it. */
const FLAGS: Readonly<Record<string, RegExp>> = { i: /i[^c]*$/, m: /m/, s: /n/ };

/** The pattern with Impala's match options written into it. */
function withOptions(pattern: Sql, options: Sql | undefined): Sql {
  if (options && options.literal?.kind !== 'text') {
    const flags = Object.entries(FLAGS).map(
      ([flag, { source }]) => sql`CASE WHEN regexp_matches(${options}, '${source}') THEN '(?${flag})' ELSE '' END`,
    );
    return sql`CASE WHEN regexp_matches(${options}, '[^cimn]') THEN error('${OPTIONS}') ELSE ${infix([...flags, pattern], '||')} END`;
  }
  const letters = options?.literal?.value ?? '';
  if (/[^cimn]/.test(letters)) throw new Misuse(OPTIONS);
  const flags = Object.keys(FLAGS)
    .filter((flag) => FLAGS[flag]?.test(letters))
    .join('');
  if (!flags) return pattern;
  return pattern.literal?.kind === 'text'
    ? text(`(?${flags})${pattern.literal.value}`)
    : sql`'(?${flags})' || ${pattern}`;
}

/** Impala's `^` and `\b` see the text before the start, and the kernel can only search a text from its own start. */
function searchedPart(value: Sql, pattern: Sql, start: Sql): Sql {
  const looksBack = sql`regexp_matches(${pattern}, '(^|[^[\\])\^|\\[AbB]')`;
  const problem = text('regexp_match_count cannot start after 1 with a pattern that has ^, \\A, \\b or \\B');
  return sql`CASE WHEN ${start} > 1 AND ${looksBack} THEN error(${problem}) ELSE substring(${value}, greatest(${start}, 1)) END`;
}

const AUTHORITY = '^.*?://';
const URL_PARTS: Readonly<Record<string, string>> = {
  protocol: '^(.*?)://',
  authority: `${AUTHORITY}([^/?]*)`,
  userinfo: `${AUTHORITY}([^/?@]*)@`,
  host: `${AUTHORITY}(?:[^/?@]*@)?([^/?:]*)`,
  path: `${AUTHORITY}[^/]*([^?#]*)`,
  file: `${AUTHORITY}[^/]*([^#]*)`,
  query: `${AUTHORITY}[^?]*\\?([^#]*)`,
  ref: `${AUTHORITY}[^#]*#(.*)`,
};

function urlPart(url: Operand, part: Operand, key?: Operand): Sql {
  return byChoice(part, 'The part of a URL', URL_PARTS, (pattern) => {
    if (key && pattern !== URL_PARTS.query) return cast('NULL', 'VARCHAR');
    return sql`regexp_extract_all(trim(${url}, ' '), ${key ? sql`'[?&]' || regexp_escape(${key}) || '=([^&#]*)'` : text(pattern)}, 1)[1]`;
  });
}

/** Text that is no JSON gives NULL. A wildcard that finds several values gives a JSON array. */
export function jsonValue(json: Sql, path: Sql): Sql {
  const written = path.literal?.value;
  const kernelPath = written ? text(written.replace(/\s+/g, '').replace(/\['([^'"]*)'\]/g, '."$1"')) : path;
  const value = sql`json_extract_string(${json}, ${kernelPath})`;
  const several = sql`CASE WHEN len(${value}) > 1 THEN CAST(to_json(json_extract(${json}, ${kernelPath})) AS VARCHAR) ELSE ${value}[1] END`;
  return sql`CASE WHEN json_valid(${json}) THEN ${written?.includes('*') ? several : value} END`;
}

export const SEARCHES: readonly Form[] = [
  scalar('instr(text, text)', firstPosition),
  scalar('instr(text, text, integer, integer?)', occurrence),
  scalar('locate(text, text, integer?)', locate),
  scalar(
    'find_in_set(text, text)',
    (wanted, list) =>
      sql`CASE WHEN ${wanted} IS NOT NULL AND ${list} IS NOT NULL THEN coalesce(list_position(string_split(regexp_replace(${list}, ',$', ''), ','), ${wanted}), 0) END`,
  ),
  scalar('split_part(text, text, integer)', field),
  scalar('split(text, text)', (value, pattern) => sql`regexp_split_to_array(${value}, ${pattern})`),
  scalar('substring_index(text, text, integer)', (value, delimiter, count) => {
    const pieces = sql`string_split(${value}, ${delimiter})`;
    const kept = sql`CASE WHEN ${count} < 0 THEN ${pieces}[${count}:] ELSE ${pieces}[:${count}] END`;
    return sql`CASE WHEN ${delimiter} = '' THEN left(${value}, 0) WHEN ${kept} IS NOT NULL THEN ${joinedList(kept, delimiter)} END`;
  }),
  scalar('regexp_like(text, text, text?)', (value, pattern, options) => {
    const found = sql`regexp_matches(${value}, ${withOptions(pattern, options)})`;
    return !options || options.literal?.kind === 'text'
      ? found
      : sql`CASE WHEN ${options} IS NOT NULL THEN ${found} END`;
  }),
  // Without a group it is the first in Hive, and the whole match in the kernel.
  scalar('regexp_extract(text, text, integer?)', (value, pattern, group) => {
    return group ? longestGroup(value, pattern, group) : sql`regexp_extract(${value}, ${pattern}, 1)`;
  }),
  scalar('regexp_replace(text, text, text)', (value, pattern, by) => {
    const usesGroups = /\\[1-9]/.test(by.literal?.value ?? '\\1');
    const replace = (subject: Sql, regex: Sql): Sql => sql`regexp_replace(${subject}, ${regex}, ${by}, 'g')`;
    return withLongestMatches(value, pattern, usesGroups, replace);
  }),
  scalar('regexp_match_count(text, text, integer?, text?)', (value, pattern, start, options) => {
    const rest = start ? searchedPart(value, pattern, start) : value;
    return withLongestMatches(rest, withOptions(pattern, options), false, (subject, regex) =>
      cast(sql`len(regexp_extract_all(${subject}, ${regex}))`, 'INTEGER'),
    );
  }),
  scalar('regexp_escape(text)', (value) => sql`regexp_replace(${value}, '[-.\\+*?[^\]$(){}=!<>|:]', '\\\0', 'g')`),
  scalar('parse_url(text, text, text?)', urlPart),
  scalar('get_json_object(text, text)', jsonValue),
];
