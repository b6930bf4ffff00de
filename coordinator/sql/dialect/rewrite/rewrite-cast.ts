import { isInteger, isNumber, isOf, messageOf, scalarOf, unlessInvalid } from '../../../../base/index.ts';
import { isWord, type Token, unquote } from '../../lexer.ts';
import { kernelTypeOf } from '../../parser/type-names.ts';
import { secondsSinceEpoch } from '../functions/dates.ts';
import { bytesAsText } from '../functions/strings.ts';
import { once } from '../once.ts';
import { Misuse } from '../rule.ts';
import type { Source } from '../source.ts';
import { cast, type Operand, type Sql, sql, typed } from '../sql.ts';
import type { NodeOf } from '../syntax/expression-syntax.ts';
import { decimalOf, isFloat, isText, isTime } from '../types.ts';
import { textToTimestamp, unlessNanoseconds, withoutNanoseconds } from '../values/date-arithmetic.ts';
import { readSqlPattern } from '../values/date-patterns.ts';
import { parseTime, printTime } from '../values/date-text.ts';
import { fromFirstYear, secondsWithinYears, withinYears } from '../values/time-range.ts';
import { rewriteExpression } from './rewrite-parts.ts';
import { operandOf, type Scope } from './scope.ts';

const FRACTION = String.raw`[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`;

/** Text that is no such number is NULL. The kernel would round `2.7` to an integer, and read `0x1F` and `1_000`. */
function textToNumber(value: Sql, type: string): Sql {
  const number = isInteger(type)
    ? String.raw`[+-]?\d+`
    : isFloat(type)
      ? `${FRACTION}|(?i:[+-]?(?:inf|infinity|nan))`
      : FRACTION;
  return cast(sql`regexp_extract_all(${value}, '^\s*(${number})\s*$', 1)[1]`, type);
}

/** Impala prints 15 digits of a DOUBLE, or 17 if those would read back as another number. For a FLOAT it is 6 or 8. */
function floatToText(value: Operand): Sql {
  const digits = value.type === 'FLOAT' ? 6 : 15;
  return once([value], (number) => {
    const [short, long] = [digits, digits + 2].map((count) => sql`printf('%.${count}g', ${number})`) as [Sql, Sql];
    return sql`CASE WHEN isnan(${number}) THEN 'nan' WHEN TRY_CAST(${short} AS ${value.type}) = ${number} THEN ${short} ELSE ${long} END`;
  });
}

function toText(value: Operand): Sql {
  const plain = cast(value, 'VARCHAR');
  if (value.type === 'BOOLEAN') return cast(cast(value, 'TINYINT'), 'VARCHAR');
  if (value.type === 'BLOB') return bytesAsText(value);
  if (isFloat(value.type)) return floatToText(value);
  const decimal = scalarOf(value.type, 'decimal');
  if (decimal) return decimal.scale === decimal.precision ? sql`regexp_replace(${plain}, '^(-?)\.', '\10.')` : plain;
  if (!isTime(value.type) || value.type === 'DATE') return plain;
  return sql`replace(strftime(${value}, '%Y-%m-%d %H:%M:%S.%n'), '.000000000', '')`;
}

/** Impala's cast, where it is not the kernel's. */
function convert(value: Operand, type: string): Sql | undefined {
  const from = value.type;
  if (type === 'VARCHAR') return toText(value);
  if (isText(from) && isNumber(type)) return textToNumber(value, type);
  if (isText(from) && type === 'TIMESTAMP') return textToTimestamp(fromFirstYear(value));
  if (isText(from) && type === 'BLOB') return sql`encode(${value})`;
  if (isFloat(from) && isInteger(type)) return cast(sql`trunc(${value})`, type);
  if (from !== 'TIMESTAMP_NS') return undefined;
  return type === 'TIMESTAMP' ? value : cast(withoutNanoseconds(value), type);
}

/** The cast of Hive and Spark, where it is not Impala's. */
function convertInView(value: Operand, type: string): Sql | undefined {
  if (isInteger(type) && isOf(value.type, 'decimal')) return cast(sql`trunc(${value})`, type);
  if (isInteger(type) && isText(value.type))
    return textToNumber(sql`regexp_replace(${value}, '(\d)\.\d*\s*$', '\1')`, type);
  if (type !== 'VARCHAR' || !isOf(value.type, 'boolean', 'timestamp', 'float')) return undefined;
  if (!isFloat(value.type)) return cast(value, type);
  const problem = "'A view casts a number to text that Java would write with an exponent, which is not supported'";
  return once(
    [value],
    (number) =>
      sql`CASE WHEN ${number} <> 0 AND (abs(${number}) < 0.001 OR abs(${number}) >= 1e7) THEN error(${problem}) ELSE ${cast(number, type)} END`,
  );
}

/** The kernel has no casts between numbers and timestamps, so both dialects get them from here. */
function convertSeconds(value: Operand, type: string, isImpala: boolean): Sql | undefined {
  if (isNumber(value.type) && type === 'TIMESTAMP') {
    const kept = isImpala ? secondsWithinYears(value) : value;
    const timeAt = (seconds: Sql): Sql => sql`make_timestamp(CAST(${seconds} * 1000000 AS BIGINT))`;
    if (isFloat(value.type)) return typed(type, timeAt(cast(kept, 'DOUBLE')));
    const exact = cast(kept, 'DECIMAL(28,9)');
    if (decimalOf(value).scale <= 6) return typed(type, timeAt(exact));
    const checked = once([exact], (seconds) => unlessNanoseconds(cast(seconds, 'VARCHAR'), timeAt(seconds)));
    return typed(type, checked);
  }
  if (!isOf(value.type, 'timestamp') || !isNumber(type)) return undefined;
  return cast(isInteger(type) ? secondsSinceEpoch(value) : sql`epoch_us(${value}) * 0.000001`, type);
}

function convertByPattern(value: Operand, type: string, pattern: string): Sql {
  if (isTime(value.type) && type === 'VARCHAR')
    return once([value], (time) => printTime(time, readSqlPattern(pattern)));
  if (isText(value.type) && isTime(type)) return cast(parseTime(value, readSqlPattern(pattern), type !== 'DATE'), type);
  throw new Misuse('FORMAT is for a cast between a string and a DATE or TIMESTAMP');
}

/** CHAR(n) and VARCHAR(n) cut, and CHAR(n) pads. */
function sized(value: Sql, [name, , size]: readonly Token[]): Sql {
  if (size?.kind !== 'number') return value;
  return isWord(name, 'CHAR') ? sql`rpad(${value}, ${size.text}, ' ')` : sql`left(${value}, ${size.text})`;
}

/** A type that is not understood is left to the kernel. */
function targetOf(tokens: readonly Token[], source: Source): string | undefined {
  try {
    return kernelTypeOf(tokens, source.dialect);
  } catch {
    return undefined;
  }
}

export async function rewriteCast(node: NodeOf<'cast'>, scope: Scope): Promise<Sql> {
  const { source } = scope;
  const value = await rewriteExpression(node.operand, scope);
  const typeTokens = source.tokens.slice(node.type.start, node.type.end);
  const type = targetOf(typeTokens, source);
  const asWritten = source.copy(node, [[node.operand, value]]);
  if (!type) return asWritten;
  const isRespelt = source.isImpala || typeTokens.some(({ text }) => text === '<');
  const plain = isRespelt ? sql`${node.isTry ? 'TRY_CAST' : 'CAST'}(${value} AS ${type})` : asWritten;
  const knownType = isNumber(type) || ['VARCHAR', 'DATE', 'TIMESTAMP', 'BOOLEAN'].includes(type) ? type : undefined;
  const needsType = source.isImpala || node.format !== undefined || type === 'TIMESTAMP' || isNumber(type);
  if (node.isTry || !needsType) return { ...plain, type: knownType };
  const isKernels = !source.isImpala && node.format === undefined;
  const operand = await (isKernels ? unlessInvalid(operandOf(value, scope)) : operandOf(value, scope));
  if (!operand) return plain;
  let converted: Sql | undefined;
  try {
    if (node.format !== undefined)
      converted = convertByPattern(operand, type, unquote(source.tokens[node.format] as Token));
  } catch (error) {
    if (!(error instanceof Misuse)) throw error;
    source.fail(node.format ?? node.start, messageOf(error));
  }
  if (converted && source.isImpala) converted = withinYears(converted);
  if (source.session.viewWriter) converted ??= convertInView(operand, type);
  converted ??=
    convertSeconds(operand, type, source.isImpala) ?? (source.isImpala ? convert(operand, type) : undefined);
  if (!converted) return { ...plain, type: knownType };
  // A cast that changes nothing is no literal either.
  const result = sql`(${type === 'VARCHAR' && source.isImpala ? sized(converted, typeTokens) : converted})`;
  const padding = source.isImpala && isWord(typeTokens[0], 'CHAR') ? 'sure' : undefined;
  return { ...result, type: converted.type ?? knownType, padding };
}
