import { isOf, type ScalarType, type Selected } from '../../../../base/index.ts';
import { refusal } from '../../../casts/refuse-values.ts';
import { MURMUR, type Transform } from '../transforms.ts';
import { ticksInDay, type Value } from '../values.ts';

// The kernel computes each row's partition values, and hands them back as text.

/** A mark keeps empty text apart from NULL. With it, a key's text may have 255 bytes. */
const MARK = 'x';
const MAX_TEXT_BYTES = 254;

const unsigned = (value: number | string): string => `CAST(${value} AS UBIGINT)`;
const MASK = unsigned(2 ** 32 - 1);
const times = (word: string, factor: number): string => `((${word} * ${unsigned(factor)}) & ${MASK})`;
const rotated = (word: string, bits: number): string =>
  `(((${word} * ${unsigned(2 ** 32 + 1)}) >> ${unsigned(32 - bits)}) & ${MASK})`;
const scrambled = (word: string): string => times(rotated(times(word, MURMUR.block1), 15), MURMUR.block2);
const mixed = (hash: string, word: string): string =>
  `((${rotated(`xor(${hash}, ${scrambled(word)})`, 13)} * ${unsigned(5)} + ${unsigned(MURMUR.step)}) & ${MASK})`;

/** `body` with the value computed once, under a name. */
const letting = (name: string, value: string, body: string): string =>
  `list_transform([${value}], lambda ${name}: ${body})[1]`;

function finished(hash: string, length: string): string {
  const shifted = (value: string, bits: number): string =>
    letting('springbok_hash', value, `xor(springbok_hash, springbok_hash >> ${unsigned(bits)})`);
  const first = times(shifted(`xor(${hash}, ${unsigned(length)})`, 16), MURMUR.mix1);
  return shifted(times(shifted(first, 13), MURMUR.mix2), 16);
}

function murmurOfLong(value: string): string {
  const wordAt = (bits: number): string => unsigned(`(CAST(${value} AS BIGINT) >> ${bits}) & ${2 ** 32 - 1}`);
  return finished(mixed(mixed(unsigned(0), wordAt(0)), wordAt(32)), '8');
}

function murmurOfHex(hex: string): string {
  const wordAt = (index: string): string => {
    const bytes = [7, 5, 3, 1].map((digit) => `substr(springbok_hex, 8 * (${index}) + ${digit}, 2)`);
    return unsigned(`'0x0' || ${bytes.join(' || ')}`);
  };
  const count = 'strlen(springbok_hex) // 8';
  const words = `list_transform(range(${count}), lambda springbok_at: ${wordAt('springbok_at')})`;
  const body = `list_reduce(list_prepend(${unsigned(0)}, ${words}), lambda springbok_sum, springbok_word: ${mixed('springbok_sum', 'springbok_word')})`;
  const hash = finished(`xor(${body}, ${scrambled(wordAt(count))})`, 'strlen(springbok_hex) // 2');
  return letting('springbok_hex', hex, hash);
}

/** An integer, a decimal, a date or a time, as a count of its type's units. */
function unitsOf(sql: string, { family }: ScalarType): string {
  if (family === 'decimal') return `CAST(replace(CAST(${sql} AS VARCHAR), '.', '') AS HUGEINT)`;
  if (family === 'date') return `(${sql} - DATE '1970-01-01')`;
  return family === 'integer' ? sql : `epoch_us(${sql})`;
}

function hexOf(sql: string, type: ScalarType): string {
  if (type.family === 'uuid') return `replace(CAST(${sql} AS VARCHAR), '-', '')`;
  if (type.family !== 'decimal') return `hex(${sql})`;
  // Two's complement, in as few bytes as hold it.
  return `regexp_replace(lpad(hex(${unitsOf(sql, type)}), 32, '0'), '^(?:00)+([0-7])|^(?:FF)+([89A-F])', '\\1\\2')`;
}

const roundedDown = (value: string, step: number | bigint): string =>
  `(${value} - (${value} % ${step} + ${step}) % ${step})`;

function numberOf(sql: string, transform: Transform, type: ScalarType): string {
  if (transform.name === 'bucket') {
    const isBytes = isOf(type, 'varchar', 'blob', 'uuid', 'decimal');
    const hash = isBytes ? murmurOfHex(hexOf(sql, type)) : murmurOfLong(unitsOf(sql, type));
    return `CAST(${hash} & ${unsigned(2 ** 31 - 1)} AS INTEGER) % ${transform.size}`;
  }
  const units = unitsOf(sql, type);
  if (transform.name === 'truncate') return roundedDown(`CAST(${units} AS HUGEINT)`, transform.size);
  if (transform.name === 'identity') return units;
  if (transform.name === 'day' || transform.name === 'hour') {
    const step = ticksInDay(type) / (transform.name === 'day' ? 1n : 24n);
    return `${roundedDown(units, step)} // ${step}`;
  }
  const utc = type.family === 'date' ? sql : `make_timestamp(${units})`;
  return transform.name === 'year' ? `year(${utc}) - 1970` : `12 * (year(${utc}) - 1970) + month(${utc}) - 1`;
}

/** A row's value of one partition field. `type` is the source's. */
export function keyOf({ sql, name }: Omit<Selected, 'type'>, transform: Transform, type: ScalarType): Selected {
  const key = { name: `partition of ${name}` };
  if (transform.name === 'void') return { ...key, type: 'INTEGER', sql: 'CAST(NULL AS INTEGER)' };
  if (transform.name === 'bucket' || !isOf(type, 'boolean', 'float', 'varchar', 'blob', 'uuid'))
    return { ...key, type: 'HUGEINT', sql: `(${numberOf(sql, transform, type)})` };
  const isBytes = isOf(type, 'blob', 'uuid');
  const whole = isBytes ? hexOf(sql, type) : `CAST(${sql} AS VARCHAR)`;
  const text = transform.name === 'truncate' ? `left(${whole}, ${transform.size * (isBytes ? 2 : 1)})` : whole;
  const tooLong = refusal(sql, name, 'it is too long for a partition value. Partition by its bucket or its start');
  return {
    ...key,
    type: 'VARCHAR',
    sql: `CASE WHEN strlen(${text}) > ${MAX_TEXT_BYTES} THEN ${tooLong} ELSE '${MARK}' || ${text} END`,
  };
}

/** From the text of a key. `type` is the partition field's. */
export function valueOfKey(text: string | null, type: ScalarType): Value | null {
  if (text === null) return null;
  // Truncating the least integers overflows, as it does in Java.
  if (!text.startsWith(MARK)) return type.family === 'integer' ? BigInt.asIntN(type.bits, BigInt(text)) : BigInt(text);
  const own = text.slice(MARK.length);
  if (type.family === 'boolean') return own === 'true';
  if (type.family !== 'float') return Buffer.from(own, type.family === 'varchar' ? 'utf8' : 'hex');
  const number = Number(own.replace('inf', 'Infinity'));
  return type.name === 'FLOAT' ? Math.fround(number) : number;
}
