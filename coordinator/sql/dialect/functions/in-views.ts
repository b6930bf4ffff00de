import { wordSet } from '../../../../base/index.ts';
import { aggregate, constantText, type Form, Misuse, scalar } from '../rule.ts';
import { cast, type Sql, separated, sql, text } from '../sql.ts';

// A view of Hive's or Spark's is read in the impala dialect. So it may call only the functions that are known to mean the
// same there, and those that are given their meaning here.

export type ViewWriter = 'hive' | 'spark';

const ALIKE = wordSet(`
  abs acos array asin atan avg bround cbrt ceil ceiling char_length character_length coalesce collect_list collect_set concat
  concat_ws corr cos count covar_pop covar_samp cume_dist current_date current_timestamp date_format datediff day dayofmonth
  dayofweek dayofyear degrees dense_rank exists exp explode find_in_set first_value floor from_unixtime from_utc_timestamp
  get_json_object grouping hour if ifnull initcap inline instr isnotnull isnull json_tuple lag last_day last_value lcase lead
  length levenshtein lower lpad map map_keys map_values max md5 min minute mod month named_struct negative now ntile nullif nvl
  nvl2 percent_rank pi pmod posexplode positive pow power quarter radians rank regexp_extract repeat replace reverse round
  row_number rpad second sha1 sha2 sign sin size sort_array space split stddev_pop stddev_samp substring_index sum tan
  to_utc_timestamp translate trim ucase unix_timestamp upper var_pop var_samp weekofyear year cube rollup`);

/** A start of 0 is 1. Before the text's start, Hive gives nothing, and Spark what is left. */
function substring(writer: ViewWriter): Form {
  return scalar('substr substring(text, integer, integer?)', (whole, start, count?: Sql) => {
    const first = sql`CASE WHEN ${start} > 0 THEN ${start} WHEN ${start} = 0 THEN 1 ELSE length(${whole}) + ${start} + 1 END`;
    const from = sql`greatest(${first}, 1)`;
    const part = count
      ? sql`substring(${whole}, ${from}, greatest(${first} + ${count} - ${from}, 0))`
      : sql`substring(${whole}, ${from})`;
    const isNull = sql`${start} IS NULL OR ${count ?? 0} IS NULL`;
    return sql`CASE WHEN ${isNull} THEN NULL WHEN ${writer === 'hive' ? sql`${first} < 1` : 'false'} THEN '' ELSE ${part} END`;
  });
}

/** Java names a group as `$1`, and a backslash keeps the next character as it is. */
function javaReplacement(written: string): string {
  if (/\$(\d\d|\{)/.test(written)) throw new Misuse('A replacement may name only the groups $0 to $9');
  return written.replace(/\\(.)|\$(\d)/gs, (_, kept?: string, group?: string) =>
    kept === undefined ? `\\${group}` : kept.replace('\\', '\\\\'),
  );
}

function formsOf(writer: ViewWriter): Form[] {
  const spread = writer === 'hive' ? 'pop' : 'samp';
  const extreme = (name: string): Form =>
    scalar(`${name}(any, any...)`, (...values) => sql`${name}(${separated(values)})`);
  const logarithm = (name: string): Form =>
    scalar(`${name}(number)`, (value) => sql`CASE WHEN ${value} > 0 THEN ${name}(${value}) END`);
  return [
    substring(writer),
    ...['ln', 'log2', 'log10'].map(logarithm),
    scalar(
      'sqrt(number)',
      (value) =>
        sql`CASE WHEN ${value} < 0 THEN CAST(${writer === 'hive' ? 'NULL' : "'nan'"} AS DOUBLE) ELSE sqrt(${value}) END`,
    ),
    scalar('ltrim(text)', (value) => sql`ltrim(${value}, ' ')`),
    scalar('rtrim(text)', (value) => sql`rtrim(${value}, ' ')`),
    scalar('to_date date(time)', (time) => cast(time, 'DATE')),
    scalar('date_add(time, integer)', (time, days) =>
      cast(sql`${cast(time, 'DATE')} + ${cast(days, 'INTEGER')}`, 'DATE'),
    ),
    scalar('date_sub(time, integer)', (time, days) =>
      cast(sql`${cast(time, 'DATE')} - ${cast(days, 'INTEGER')}`, 'DATE'),
    ),
    scalar('regexp_replace(text, text, text)', (whole, pattern, replacement) => {
      const spelled = text(javaReplacement(constantText(replacement, 'The replacement')));
      return sql`regexp_replace(${whole}, ${pattern}, ${spelled}, 'g')`;
    }),
    aggregate('stddev std(number)', (call, value) => call(`stddev_${spread}`, value)),
    aggregate('variance(number)', (call, value) => call(`var_${spread}`, value)),
    // Spark passes over NULLs, as the kernel does.
    ...(writer === 'spark' ? ['greatest', 'least'].map(extreme) : []),
  ];
}

const OWN_FORMS = { hive: formsOf('hive'), spark: formsOf('spark') };
const ALIKE_IN = { hive: wordSet('greatest least add_months'), spark: wordSet('date_trunc left right locate') };

/** Undefined if the function means what it does in Impala. A string says why it is refused. */
export function formsInView(name: string, writer: ViewWriter): readonly Form[] | string | undefined {
  const forms = OWN_FORMS[writer].filter(({ names }) => names.includes(name));
  if (forms.length > 0) return forms;
  if (ALIKE.has(name) || ALIKE_IN[writer].has(name)) return undefined;
  return `It may mean something else to ${writer === 'hive' ? 'Hive' : 'Spark'}, which made the view. Write the view again with CREATE VIEW`;
}
