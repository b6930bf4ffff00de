import { nonConstant, withVariables } from '../once.ts';
import { cast, fragment, type Sql, spaced, sql, text, typed } from '../sql.ts';
import { type DateField, readJavaPattern } from './date-patterns.ts';
import { fullYear, printTime, regexOf, timestampOf } from './date-text.ts';

// A pattern that is no constant is cut into its fields for each row. It has the letters that Impala has.

const LONGEST_RUNS = { y: 4, M: 4, d: 2, H: 2, m: 2, s: 2, S: 9 };

/** Each run of a letter, with the field that it means. */
const FIELDS = Object.entries(LONGEST_RUNS).flatMap(([letter, longest]) =>
  Array.from({ length: longest }, (_, index) => {
    const run = letter.repeat(index + 1);
    return { run, field: readJavaPattern(run)[0] as DateField };
  }),
);

const piecesOf = (pattern: Sql): Sql =>
  sql`regexp_extract_all(${pattern}, '(?s)${Object.keys(LONGEST_RUNS).join('+|')}+|.')`;

/** Joins what each piece of the pattern stands for. An empty pattern gives NULL. */
function spelt(pattern: Sql, ofField: (field: DateField) => Sql, ofOther: Sql): Sql {
  const arms = FIELDS.map(({ run, field }) => fragment`WHEN _piece = '${run}' THEN ${ofField(field)}`);
  const refusal = sql`error(_piece || ' is not supported in a date pattern that is no constant')`;
  const piece = sql`CASE ${spaced(arms)} WHEN regexp_matches(_piece, '[A-SU-Ya-z'']') THEN ${refusal} ELSE ${ofOther} END`;
  return sql`list_aggregate(list_transform(${piecesOf(pattern)}, lambda _piece: ${piece}), 'string_agg', '')`;
}

export function printByRow(time: Sql, pattern: Sql): Sql {
  return withVariables([time, pattern], (moment, written) => {
    const printed = spelt(written, (field) => printTime(moment, [field]), sql`_piece`);
    return typed('VARCHAR', sql`CASE WHEN ${moment} IS NOT NULL THEN ${printed} END`);
  });
}

export function parseByRow(value: Sql, pattern: Sql, isExact: boolean): Sql {
  const regex = sql`'^\s*' || ${spelt(pattern, (field) => text(regexOf(field)), sql`regexp_escape(_piece)`)}`;
  const runs = sql`regexp_extract_all(${pattern}, '${Object.keys(LONGEST_RUNS).join('+|')}+')`;
  const match = withVariables([value, regex, runs].map(nonConstant), (written, expression, found) => {
    const groupOf = (letter: string): Sql =>
      sql`list_position(list_transform(${found}, lambda _run: _run[1]), '${letter}')`;
    const textOf = (letter: string): Sql =>
      sql`regexp_extract_all(${written}, ${expression}, ${cast(groupOf(letter), 'INTEGER')})[1]`;
    const or = (letter: string, absent: number): Sql => sql`coalesce(${textOf(letter)}, '${absent}')`;
    const digits = sql`TRY_CAST(${textOf('y')} AS INTEGER)`;
    const year = sql`CASE WHEN length(${found}[${groupOf('y')}]) > 2 THEN ${digits} ELSE ${fullYear(digits, { name: 'year', width: 2 })} END`;
    const month = sql`coalesce(TRY_CAST(${or('M', 1)} AS INTEGER), month(try_strptime(${textOf('M')}, ['%b', '%B'])))`;
    return sql`{year: ${year}, month: ${month}, day: ${or('d', 1)}, hour: ${or('H', 0)}, minute: ${or('m', 0)}, second: ${or('s', 0)}, fraction: ${or('S', 0)}}`;
  });
  return timestampOf(match, readJavaPattern('yyyyMMddHHmmssS') as DateField[], isExact);
}
