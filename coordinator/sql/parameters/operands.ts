import type { Literal } from '../../../connectors/index.ts';
import { isWord, type Token, unquote } from '../lexer.ts';
import type { ParameterValue } from './constants.ts';

/** A constant or a parameter that a WHERE clause seems to compare with something. */
export interface Operand {
  readonly start: number;
  readonly end: number;
  readonly literal: Literal;
  readonly isParameter: boolean;
}

const CLAUSES = ['SELECT', 'FROM', 'WHERE', 'GROUP', 'HAVING', 'QUALIFY', 'WINDOW', 'ORDER', 'LIMIT', 'OFFSET'];
/** With more digits, a decimal's nearest DOUBLE may depend on how it is converted. */
const MAX_DIGITS = 15;

function ofNumber(text: string): Literal | undefined {
  const [, whole, fraction] = /^-?(0|[1-9]\d*)(?:\.(\d+))?$/.exec(text) ?? [];
  if (whole === undefined || Object.is(Number(text), -0)) return undefined;
  const precision = whole.length + (fraction?.length ?? 0);
  if (fraction) return precision <= MAX_DIGITS ? { type: `DECIMAL(${precision},${fraction.length})`, text } : undefined;
  if (!Number.isSafeInteger(Number(text))) return undefined;
  return { type: Math.abs(Number(text)) < 2 ** 31 ? 'INTEGER' : 'BIGINT', text };
}

/** A string takes the type of what it is compared with, so one that spells a date or a time is taken for that. */
function ofString(text: string): Literal | undefined {
  if (/[\0\p{Surrogate}]/u.test(text)) return undefined;
  const [, date, time] = /^([1-9]\d{3}-\d\d-\d\d)(?: (\d\d:\d\d:\d\d))?$/.exec(text) ?? [];
  const spelled = `${date}T${time ?? '00:00:00'}`;
  const isValid = date !== undefined && new Date(`${spelled}Z`).toJSON()?.startsWith(spelled);
  return { type: !isValid ? 'VARCHAR' : time ? 'TIMESTAMP' : 'DATE', text };
}

function ofParameter(value: ParameterValue | undefined): Literal | undefined {
  if (typeof value === 'number') return ofNumber(String(value));
  return typeof value === 'string' ? ofString(value) : undefined;
}

/** The constant that ends at a token, and the position of its first token. */
function constantAt(tokens: readonly Token[], at: number): [Literal | undefined, first: number] {
  const [token, before] = [tokens[at] as Token, tokens[at - 1]];
  if (token.kind === 'number')
    return before?.text === '-' ? [ofNumber(`-${token.text}`), at - 1] : [ofNumber(token.text), at];
  const literal = token.kind === 'string' && /^'.*'$/s.test(token.text) ? ofString(unquote(token)) : undefined;
  return [literal, literal && literal.type !== 'VARCHAR' && isWord(before, literal.type) ? at - 1 : at];
}

/** Only a guess, which spares trying slots where they cannot be. The plan shows whether it was right. */
export function findOperands(tokens: readonly Token[], given: readonly ParameterValue[]): Operand[] {
  const pending = given.values();
  const brackets = [{ isInWhere: false, isList: false }];
  return tokens.flatMap((token, at): Operand[] => {
    const bracket = brackets[token.depth];
    if (!bracket) return [];
    if (token.kind === 'symbol' && '([{'.includes(token.text))
      brackets[token.depth + 1] = { isInWhere: bracket.isInWhere, isList: isWord(tokens[at - 1], 'IN') };
    if (isWord(token, ...CLAUSES)) Object.assign(bracket, { isInWhere: isWord(token, 'WHERE'), isList: false });
    const isParameter = token.kind === 'parameter';
    const [literal, first] = isParameter ? [ofParameter(pending.next().value), at] : constantAt(tokens, at);
    if (!literal || !bracket.isInWhere) return [];
    const [before, after] = [tokens[first - 1] as Token, tokens[at + 1]];
    const opens =
      /^[=<>]$/.test(before.text) ||
      isWord(before, 'WHERE', 'AND', 'OR', 'NOT', 'BETWEEN') ||
      (bracket.isList && /^[(,]$/.test(before.text));
    const closes = !after || after.kind === 'word' || /^[),;=<>!]$/.test(after.text);
    return opens && closes ? [{ start: (tokens[first] as Token).start, end: token.end, literal, isParameter }] : [];
  });
}
