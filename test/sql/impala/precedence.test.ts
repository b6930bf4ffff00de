import { afterAll, describe, expect, it } from 'vitest';
import { Session } from '../../../coordinator/index.ts';
import { FORMS } from '../../../coordinator/sql/dialect/functions/index.ts';
import type { Form } from '../../../coordinator/sql/dialect/rule.ts';
import { ask } from '../../support/answers.ts';

// A rewrite must take each argument as one value, and give one. So the answer is the same whether its arguments are
// loose expressions, those in brackets, or columns that hold their values.

const session = await Session.open({ threads: 1 });
afterAll(() => session.close());

/** By kind of parameter, for the first argument and the later ones. The impala dialect leaves DOUBLE's operators bare. */
const LOOSE: Record<string, string[]> = {
  text: ["'2024-03-0' || '9 10:20:30'", "'' || '0'", "'-' || '+'"],
  integer: ['13 | 6', '1 << 1', '5 - 4', '9 - 2'],
  seconds: ['86400 + 60'],
  number: ['sqrt(56.25) - 2', '-sqrt(4) + 5', 'sqrt(400) + 1'],
  time: ["TIMESTAMP '2024-03-09 10:20:30' + to_days(2)", "DATE '2023-01-30' + 1"],
  boolean: ['1 = 2 OR 2 = 3'],
  binary: ["'a'::BLOB || 'b'::BLOB"],
  interval: ['INTERVAL 1 DAY + INTERVAL 2 HOUR'],
  list: ['[2] || [1]'],
  map: ["MAP {'a': 1}::MAP(VARCHAR, INTEGER)"],
  any: ['sqrt(4) + 1', 'sqrt(16) - 1', '2 - sqrt(1)'],
};
const SAME_AS: Record<string, string> = { timestamp: 'time', value: 'any' };

/** Calls whose arguments must be of a special kind. `«...»` is a loose argument. */
const SPECIAL: Record<string, string> = {
  bround: 'bround(«sqrt(6.25) + 2», 0)',
  format_number: 'format_number(«sqrt(4) + 1000», 2)',
  sha2: "sha2(«'a' || 'b'», 256)",
  named_struct: "named_struct('a', «1 = 2 OR true»)",
  convert_from: "convert_from(«'a' || 'b'», 'UTF8')",
  precision: 'precision(«1 << 2»)',
  scale: 'scale(«1 << 2»)',
  min: 'min(«sqrt(4) + 1»)',
  unhex: "unhex(«'4' || '1'»)",
  percentile: 'percentile(«sqrt(4) + 1», 0.5)',
  arg_min_nulls_last: 'arg_min_nulls_last(«sqrt(4) + 1», «1 = 2 OR true»)',
  arg_max_nulls_last: 'arg_max_nulls_last(«sqrt(4) + 1», «1 = 2 OR true»)',
  group_concat: "group_concat(«'a' || 'b'», «'-' || '+'»)",
  concat_ws: "concat_ws(«'-' || '+'», «'a' || 'b'», «['c'] || ['d']»)",
  conv: "conv(«'1' || '1'», «8 + 8», «4 - 6»)",
  map: "map(«'a' || 'b'», «1 = 2 OR true»)",
  get_json_object: `get_json_object(«'{"a":' || '1}'», «'$.' || 'a'»)`,
  parse_url: "parse_url(«'http://a/b' || '?c=d'», «'QUE' || 'RY'», «'c' || ''»)",
  regexp_like: "regexp_like(«'a' || 'b'», «'A' || 'B'», «'c' || 'i'»)",
  regexp_match_count: "regexp_match_count(«'ab' || 'ab'», «'A' || 'B'», «1 << 1», «'c' || 'i'»)",
  next_day: "next_day(«DATE '2023-01-30' + 1», «'Mon' || 'day'»)",
  date_part: "date_part('day', «DATE '2023-01-30' + 1»)",
  extract: "extract(«DATE '2023-01-30' + 1», «'da' || 'y'»)",
  date_trunc: "date_trunc(«'ye' || 'ar'», «DATE '2023-01-31' + 1»)",
  'trunc(time, text)': "trunc(«DATE '2023-01-31' + 1», «'Y' || 'Y'»)",
  from_timestamp: "from_timestamp(«DATE '2023-01-31' + 1», «'yyyy' || 'MM'»)",
  from_unixtime: "from_unixtime(«86400 + 60», «'dd' || ' mm'»)",
  ...Object.fromEntries(
    ['to_date', 'to_timestamp', 'unix_timestamp'].map((name) => [
      `${name}(text, text)`,
      `${name}(«'2024' || '03'», «'yyyy' || 'MM'»)`,
    ]),
  ),
  from_utc_timestamp: "from_utc_timestamp(«DATE '2023-01-31' + 1», «'Asia/' || 'Tokyo'»)",
  to_utc_timestamp: "to_utc_timestamp(«DATE '2023-01-31' + 1», «'Asia/' || 'Tokyo'»)",
};

function callOf({ names: [name], signature, parameters }: Form): string {
  const loose = parameters.map((parameter, index) => {
    const samples = LOOSE[SAME_AS[parameter] ?? parameter];
    return `«${samples[index] ?? samples.at(-1)}»`;
  });
  return SPECIAL[name + signature] ?? SPECIAL[name] ?? `${name}(${loose.join(', ')})`;
}

const calls = [...new Set([...FORMS.values()].flat())].filter(({ parameters }) => parameters.length > 0).map(callOf);

const OTHER_REWRITES = [
  'CAST(«sqrt(4) + 86400» AS TIMESTAMP)',
  'CAST(«86400e0 + 60» AS TIMESTAMP)',
  'CAST(«86400.5 - 60» AS TIMESTAMP)',
  "CAST(«TIMESTAMP '2024-03-09 10:20:30' + to_days(2)» AS BIGINT)",
  "CAST(«TIMESTAMP '2024-03-09 10:20:30' + to_days(2)» AS DOUBLE)",
  "CAST(«DATE '2023-01-31' + 1» AS STRING FORMAT 'YYYY-Q-DD')",
  "CAST(«'2024' || '-03'» AS DATE FORMAT 'YYYY-MM')",
  "CAST(«'2024-03' || '-09'» AS TIMESTAMP)",
  "CAST(«'1' || '2'» AS INT)",
  'CAST(«sqrt(2) + 1» AS INT)',
  'CAST(«sqrt(2) + 1» AS STRING)',
  'CAST(«1 = 2 OR true» AS STRING)',
  "CAST(«'ab' || 'cd'» AS CHAR(3))",
  "'2024-03-09' + INTERVAL «5 - 2» DAYS",
  "TIMESTAMP '2024-03-09' - INTERVAL «5 - 2» NANOSECONDS",
  '«sqrt(81) * 2» DIV 4',
  '«sqrt(81) * 2» % 4',
  '«sqrt(81) * 2» + 0.5',
  '«sqrt(4) + 1» <=> «sqrt(16) - 1»',
  '«sqrt(4) + 1» IS DISTINCT FROM «sqrt(16) - 1»',
  '«sqrt(4) + 1» != «sqrt(16) - 1»',
  '«sqrt(4) + 1» NOT BETWEEN «sqrt(4) - 1» AND «sqrt(16) - 1»',
  '«sqrt(4) + 1» NOT IN («sqrt(4) - 1», «sqrt(16) - 1»)',
  'CASE «sqrt(4) + 1» WHEN «sqrt(16) - 1» THEN «1 = 2 OR true» END',
  "«'a' || 'b'» NOT RLIKE «'^a' || 'b'»",
  "«'a' || '_'» LIKE «'a' || '_'»",
  '[5, 6, 7][«3 - 1»]',
  'nullif(«1 = 1 OR false», «1 = 2 OR false»)',
  'decode(«1 = 1 OR false», «1 = 2 AND true», 1, 2)',
  'greatest(«1 = 2 AND true», «NULL OR false»)',
  'isnull(«true AND NULL»)',
  'nvl2(«NULL OR false», 1, 2)',
];

const ARGUMENT = /«(.*?)»/g;

describe.each(['standard', 'impala'])('in the %s dialect', (dialect) => {
  it.each([...new Set(calls), ...OTHER_REWRITES])('%s', async (marked) => {
    await ask(session, `SET dialect = ${dialect}`);
    const loose = [...marked.matchAll(ARGUMENT)].map(([, argument]) => argument);
    const spelt = (spell: (argument: string, index: number) => string) => {
      let index = 0;
      return marked.replace(ARGUMENT, (_, argument) => spell(argument, index++));
    };
    const [bare, bracketed, named] = [spelt((one) => one), spelt((one) => `(${one})`), spelt((_, at) => `c${at}`)];
    // `::` binds tightest of all, so it would take a loose result apart.
    const tight = /^\w+\(/.test(marked) ? bare : `(${bare})`;
    const columns = loose.map((argument, index) => `${argument} AS c${index}`);
    const { rows } = await ask(
      session,
      `SELECT ${bare}, ${bracketed}, ${named}, ${tight}::STRING = (${named})::STRING FROM (SELECT ${columns})`,
    );
    const [[, , expected]] = rows;
    expect(rows[0]).toEqual([expected, expected, expected, expected === null ? null : 'true']);
  });
});
