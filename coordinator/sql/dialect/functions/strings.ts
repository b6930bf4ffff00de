import { isOf } from '../../../../base/index.ts';
import { nonConstant, withVariables } from '../once.ts';
import { chosen, constantInteger, type Form, Misuse, scalar } from '../rule.ts';
import { cast, fragment, infix, type Operand, type Sql, separated, spaced, sql, typed } from '../sql.ts';
import { paddedLength } from '../values/padding.ts';

/** The kernel refuses a longer length. */
const MAX_LENGTH = 2 ** 31 - 1;

const isCount = ({ literal }: Sql, least: number): boolean =>
  Number(literal?.value) >= least && Number(literal?.value) <= MAX_LENGTH;

/** From 0 up, and NULL if it is. */
function clamped(count: Sql): Sql {
  return isCount(count, 0)
    ? count
    : sql`CASE WHEN ${count} < 0 THEN 0 WHEN ${count} > ${MAX_LENGTH} THEN ${MAX_LENGTH} ELSE ${count} END`;
}

/** Position 0, and one before the start, give an empty string. */
function substring(value: Operand, start: Operand, length?: Operand): Sql {
  const rest = length ? fragment`, ${clamped(length)}` : '';
  if (isCount(start, 1)) return typed('VARCHAR', sql`substring(${value}, ${start}${rest})`);
  const position = sql`CASE WHEN ${start} = 0 OR ${start} NOT BETWEEN -length(${value}) AND length(${value}) THEN length(${value}) + 1
    WHEN ${start} < 0 THEN length(${value}) + ${start} + 1 ELSE ${start} END`;
  return typed('VARCHAR', sql`substring(${value}, ${position}${rest})`);
}

function padded(name: string): Form {
  return scalar(`${name}(text, integer, text)`, (value, length, pad) => {
    const plain = sql`${name}(${value}, ${cast(length, 'INTEGER')}, ${pad})`;
    if (isCount(length, 0) && pad.literal?.value) return plain;
    return sql`CASE WHEN ${length} < 0 THEN NULL WHEN ${pad} = '' THEN left(${value}, ${length}) ELSE ${plain} END`;
  });
}

/** The kernel would also take off a no-break space. */
const trimmed = (names: string, kernelName: string): Form =>
  scalar(
    `${names}(text, text?)`,
    (value, characters) => sql`${kernelName}(${value}, ${characters ? sql`coalesce(${characters}, '')` : "' '"})`,
  );

/** The kernel's array_to_string takes only a constant separator, and evaluates the list twice. */
export function joinedList(list: Sql, separator: Sql): Sql {
  return withVariables([list, separator], (items, between) => {
    const pieces = sql`list_transform(${items}, lambda _item: ${between} || _item)`;
    return sql`substring(coalesce(list_aggregate(${pieces}, 'string_agg', ''), ''), length(${between}) + 1)`;
  });
}

function joined(separator: Operand, ...values: Operand[]): Sql {
  if (!values.some(({ type }) => isOf(type, 'list'))) return sql`concat_ws(${separator}, ${separated(values)})`;
  const lists = values.map((value) =>
    isOf(value.type, 'list') ? cast(value, 'VARCHAR[]') : sql`[${cast(value, 'VARCHAR')}]`,
  );
  return joinedList(sql`list_concat(${separated(lists)})`, separator);
}

/** Impala's strings hold any bytes. Ours hold UTF-8, so other bytes are an error. */
export function bytesAsText(bytes: Sql): Sql {
  const refusal =
    "error('These bytes are not UTF-8, so they cannot be a string. from_hex and unbase64 give them as a BLOB')";
  return withVariables(
    [nonConstant(bytes)],
    (value) => sql`CASE WHEN ${value} IS NOT NULL THEN coalesce(TRY(decode(${value})), ${refusal}) END`,
  );
}

const BASE64 = "'([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?'";
const fromBase64 = (value: Sql): Sql =>
  sql`CASE WHEN regexp_full_match(${value}, ${BASE64}) THEN from_base64(${value}) END`;

function sha2(value: Operand, bits: Operand): Sql {
  if (constantInteger(bits, 'The length of the digest') !== 256)
    throw new Misuse('sha2 is supported with 256 bits only');
  return sql`sha256(${value})`;
}

/** The kernel gives 0 for two empty strings. */
const similarity =
  (name: string) =>
  (a: Operand, b: Operand): Sql =>
    sql`CASE WHEN ${a} = ${b} THEN 1 ELSE ${name}(${a}, ${b}) END`;
const [jaro, jaroWinkler] = [similarity('jaro_similarity'), similarity('jaro_winkler_similarity')];

function prettyBytes(count: Operand): Sql {
  const arms = ['GB', 'MB', 'KB'].map((unit, index) => {
    const size = 1024 ** (3 - index);
    return fragment`WHEN abs(CAST(${count} AS DOUBLE)) >= ${size} THEN printf('%.2f ${unit}', ${count} / ${size})`;
  });
  return sql`CASE WHEN ${count} = 0 THEN '0' ${spaced(arms)} ELSE printf('%.2f B', CAST(${count} AS DOUBLE)) END`;
}

export const STRINGS: readonly Form[] = [
  scalar('concat(any...)', (...values) => infix(values.length > 1 ? values : [...values, "''"], '||')),
  scalar('concat_ws(text, value...)', joined),
  scalar('substr substring utf8_substr utf8_substring(text, integer, integer?)', substring),
  scalar('left strleft(text, integer)', (value, count) => sql`left(${value}, ${clamped(count)})`),
  scalar('right strright(text, integer)', (value, count) => sql`right(${value}, ${clamped(count)})`),
  padded('lpad'),
  padded('rpad'),
  trimmed('trim btrim utf8_trim utf8_btrim', 'trim'),
  trimmed('ltrim utf8_ltrim', 'ltrim'),
  trimmed('rtrim utf8_rtrim', 'rtrim'),
  scalar('length utf8_length(text)', (value) => cast(paddedLength(value), 'INTEGER')),
  scalar('bytes(text)', (value) => cast(sql`strlen(${value})`, 'INTEGER')),
  scalar('length bytes(binary)', (value) => cast(sql`octet_length(${value})`, 'INTEGER')),
  // The kernel would keep a letter together with its marks.
  scalar(
    'utf8_reverse(text)',
    (value) => sql`list_aggregate(list_reverse(regexp_extract_all(${value}, '(?s).|^$')), 'string_agg', '')`,
  ),
  scalar('space(integer)', (count) => sql`repeat(' ', ${count})`),
  scalar(
    'initcap(text)',
    (value) =>
      sql`list_aggregate(list_transform(regexp_extract_all(${value}, '[^\s\v]+|[\s\v]+|^$'), lambda _word: upper(_word[1]) || lower(_word[2:])), 'string_agg', '')`,
  ),
  scalar(
    'chr(integer)',
    (code) => sql`CASE WHEN ${code} NOT BETWEEN 0 AND 255 THEN '' ELSE chr(CAST(${code} AS INTEGER)) END`,
  ),
  scalar('hex(integer)', (value) => sql`hex(CAST(${value} AS BIGINT))`),
  scalar('hex(text)', (value) => sql`hex(${value})`),
  scalar('hex(binary)', (value) => sql`hex(${value})`),
  scalar(
    'unhex(text)',
    (value) =>
      sql`CASE WHEN NOT regexp_full_match(${value}, '([[:xdigit:]]{2})*') THEN '' ELSE ${bytesAsText(sql`unhex(${value})`)} END`,
  ),
  scalar('base64encode(text)', (value) => sql`to_base64(encode(${value}))`),
  scalar('base64encode(binary)', (value) => sql`to_base64(${value})`),
  scalar('base64decode(text)', (value) => bytesAsText(fromBase64(value))),
  scalar('unbase64(text)', fromBase64),
  scalar('convert_from(value, text)', (value, encoding) => {
    const decoded = value.type === 'BLOB' ? bytesAsText(value) : value;
    return cast(decoded, chosen(encoding, 'The encoding', { utf8: 'VARCHAR', json: 'JSON' }));
  }),
  scalar(
    'format_number(number, integer)',
    (value, digits) =>
      sql`format('{:,.${constantInteger(digits, 'The number of digits')}f}', CAST(${value} AS DOUBLE))`,
  ),
  scalar('sha2(text, integer)', sha2),
  scalar('le_dst(text, text)', (a, b) => sql`levenshtein(${a}, ${b})`),
  scalar('jaro_similarity jaro_sim(text, text)', jaro),
  scalar('jaro_distance jaro_dst(text, text)', (a, b) => sql`1 - ${jaro(a, b)}`),
  scalar('jaro_winkler_similarity jw_sim(text, text)', jaroWinkler),
  scalar('jaro_winkler_distance jw_dst(text, text)', (a, b) => sql`1 - ${jaroWinkler(a, b)}`),
  scalar('prettyprint_bytes(integer)', prettyBytes),
];
