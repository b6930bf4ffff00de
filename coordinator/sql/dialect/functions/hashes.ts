import { scalarOf } from '../../../../base/index.ts';
import { nonConstant, withVariables } from '../once.ts';
import { type Form, scalar } from '../rule.ts';
import { cast, type Operand, type Part, type Sql, sql } from '../sql.ts';
import { commonInteger } from '../values/arithmetic.ts';

// People sample and bucket rows by these hashes, so the values are Impala's own.

const word = (value: Part): Sql => cast(value, 'UHUGEINT');
const times = (value: Sql, factor: bigint): Sql =>
  sql`${value} * ${word(String(factor))} & ${word(String(2n ** 64n - 1n))}`;
const signed = (value: Sql): Sql =>
  cast(sql`CAST(xor(${value}, ${word(String(2n ** 63n))}) AS HUGEINT) - ${String(2n ** 63n)}`, 'BIGINT');

const FNV_SEED = 0x811c9dc5;
const FNV_PRIME = 1099511628211n;
const MURMUR_PRIME = 0xc6a4a7935bd1e995n;

/** Two hexadecimal digits for each byte. Those of an integer start with the lowest. */
function bytesOf(value: Operand): Sql {
  if (value.type === 'VARCHAR') return sql`regexp_extract_all(hex(${value}), '..')`;
  const count = Math.min(scalarOf(commonInteger([value]), 'integer')?.bits ?? 64, 64) / 8;
  return sql`list_reverse(regexp_extract_all(lpad(hex(CAST(${value} AS BIGINT)), 16, '0'), '..'))[:${count}]`;
}

const numberOf = (digits: Part): Sql => word(sql`CAST('0x' || ${digits} AS UBIGINT)`);

function fnv(value: Operand): Sql {
  const bytes = sql`list_transform(${bytesOf(value)}, lambda _byte: ${numberOf('_byte')})`;
  return signed(
    sql`list_reduce(${bytes}, lambda _hash, _next: ${times(sql`xor(_hash, _next)`, FNV_PRIME)}, ${word(FNV_SEED)})`,
  );
}

const folded = (value: Sql): Sql =>
  withVariables([nonConstant(value)], (bits) => sql`xor(${bits}, ${bits} >> ${word(47)})`);

/** MurmurHash2 of 64 bits. Whole blocks of eight bytes are scrambled, and the rest is not. */
function murmur(value: Operand): Sql {
  const hash = withVariables([nonConstant(bytesOf(value))], (bytes) => {
    const block = numberOf(sql`array_to_string(list_reverse(${bytes}[_at + 1 : _at + 8]), '')`);
    const scrambled = times(folded(times(block, MURMUR_PRIME)), MURMUR_PRIME);
    const blocks = sql`list_transform(range(0, len(${bytes}), 8), lambda _at: CASE WHEN _at + 8 <= len(${bytes}) THEN ${scrambled} ELSE ${block} END)`;
    return sql`list_reduce(${blocks}, lambda _hash, _next: ${times(sql`xor(_hash, _next)`, MURMUR_PRIME)}, ${times(word(sql`len(${bytes})`), MURMUR_PRIME)})`;
  });
  return signed(folded(times(folded(hash), MURMUR_PRIME)));
}

export const HASHES: readonly Form[] = ['text', 'integer'].flatMap((type) => [
  scalar(`fnv_hash(${type})`, fnv),
  scalar(`murmur_hash(${type})`, murmur),
]);
