import { isOf, NULL_TYPE, unlessInvalid } from '../../../../base/index.ts';
import { once } from '../once.ts';
import { infix, type Operand, type Sql, sql, typed } from '../sql.ts';
import type { ExpressionNode, NodeOf } from '../syntax/expression-syntax.ts';
import { isText, isTime } from '../types.ts';
import { arithmetic, bitwise, factorial, integerQuotient, nullIfZero } from '../values/arithmetic.ts';
import { comparison, inWithoutNan, isComparison, nullSafeEqual } from '../values/comparisons.ts';
import { asTime, plusInterval } from '../values/date-arithmetic.ts';
import { paddedComparison } from '../values/padding.ts';
import { withinYears } from '../values/time-range.ts';
import { inPackedList } from './packed-lists.ts';
import { copyAround, rewriteAll, rewriteExpression } from './rewrite-parts.ts';
import { operandOf, operandsOf, type Scope } from './scope.ts';

type OperatorNode = NodeOf<'operator'>;

/** Impala's `||` is OR between truth values, and joins strings. */
async function rewriteBars(node: OperatorNode, asConcatenation: () => ExpressionNode, scope: Scope): Promise<Sql> {
  const concatenation = asConcatenation();
  const operands = await operandsOf(await rewriteAll(node.operands, scope), scope);
  const truths = operands.filter(({ type }) => type === 'BOOLEAN').length;
  if (truths > 0 && operands.every(({ type }) => type === 'BOOLEAN' || type === NULL_TYPE))
    return typed('BOOLEAN', infix(operands, 'OR'));
  return truths === 0
    ? copyAround(node, node.operands, operands, scope.source)
    : rewriteExpression(concatenation, scope);
}

function rewriteMatch(
  { operator, isNegated }: OperatorNode,
  [subject, pattern, ownEscape]: readonly [Sql, Sql, Sql?],
  isImpala: boolean,
): Sql | undefined {
  const not = isNegated ? 'NOT ' : '';
  if (!operator.endsWith('LIKE') || operator === 'RLIKE') {
    return sql`${not}regexp_matches(${subject}, ${pattern}${operator === 'IREGEXP' ? ", 'i'" : ''})`;
  }
  // Without an escape, the optimiser and the sources know the pattern.
  const mayEscape = isImpala && !ownEscape && (pattern.literal?.value.includes('\\') ?? true);
  return mayEscape ? sql`${subject} ${not}${operator} ${pattern} ESCAPE '\'` : undefined;
}

async function rewriteDateArithmetic(
  node: OperatorNode,
  values: readonly Sql[],
  scope: Scope,
): Promise<Sql | undefined> {
  const at = values.findLastIndex(({ interval }) => interval);
  const interval = values[at]?.interval;
  if (!interval || (at === 0 && node.operator === '-')) return undefined;
  const time = await operandOf(values[1 - at] as Sql, scope);
  const isOurs = isText(time.type) || (isTime(time.type) && (scope.source.isImpala || interval.unit === 'NANOSECOND'));
  if (!isOurs) return undefined;
  const moved = plusInterval(asTime(time), node.operator, values[at] as Sql);
  return scope.source.isImpala ? withinYears(moved) : moved;
}

/** A column in a list with casts to CHAR(n) is compared with each item. */
async function inPaddedList(subject: Operand, list: ExpressionNode, scope: Scope): Promise<Sql | undefined> {
  if (list.kind !== 'brackets' || !subject.findType) return undefined;
  const { child } = list;
  const nodes = child.kind === 'other' && scope.source.items(child).length > 1 ? child.children : [child];
  const values = await rewriteAll(nodes, scope);
  if (!values.some(({ padding }) => padding)) return undefined;
  const items = await operandsOf(values, scope);
  const tests = items.map((item) => paddedComparison('=', subject, item) ?? sql`${subject} = ${item}`);
  return infix(tests, 'OR');
}

async function rewriteIn(node: OperatorNode, subject: Sql, list: Sql, scope: Scope): Promise<Sql | undefined> {
  const { source } = scope;
  const [left, right] = node.operands as [ExpressionNode, ExpressionNode];
  // A row of values has no type to ask for, and a list of literals has no NaN.
  const isRow = left.kind === 'brackets' && source.items(left.child).length > 1;
  const isLiterals =
    right.kind === 'brackets' &&
    source.tokens
      .slice(right.start, right.end)
      .every(({ kind, text }) => kind === 'number' || kind === 'string' || '(,-)'.includes(text));
  const operand = isRow || isLiterals ? undefined : await unlessInvalid(operandOf(subject, scope));
  const found =
    operand && ((await inPaddedList(operand, right, scope)) ?? inWithoutNan(operand, { ...list, isCompound: false }));
  return found && node.isNegated ? sql`NOT ${found}` : found;
}

async function rewriteBinary(node: OperatorNode, values: readonly Sql[], scope: Scope): Promise<Sql | undefined> {
  const { operator } = node;
  const { isImpala } = scope.source;
  const [left, right] = values as [Sql, Sql];
  const withTypes = async (): Promise<[Operand, Operand]> => (await operandsOf(values, scope)) as [Operand, Operand];
  if (/^(I?LIKE|RLIKE|I?REGEXP)$/.test(operator)) return rewriteMatch(node, [left, right, values[2]], isImpala);
  if (operator === 'DIV') return integerQuotient(...(await withTypes()));
  if (operator === '<=>' && !isImpala) {
    const isDistance = (await withTypes()).some(({ type }) => isOf(type, 'list'));
    return isDistance ? undefined : sql`${left} IS NOT DISTINCT FROM ${right}`;
  }
  const time = operator === '+' || operator === '-' ? await rewriteDateArithmetic(node, values, scope) : undefined;
  if (time) return time;
  if (isComparison(operator) && (isImpala || values.some(({ isRewritten }) => isRewritten))) {
    const compared = comparison(operator, await operandsOf(values, scope), isImpala);
    return compared && node.isNegated ? sql`NOT ${compared}` : compared;
  }
  if (!isImpala) return undefined;
  if (/^(<=>|IS (NOT )?DISTINCT FROM)$/.test(operator)) {
    const operands = await withTypes();
    const isSame = paddedComparison('IS NOT DISTINCT FROM', ...operands) ?? nullSafeEqual(...operands);
    return operator === 'IS DISTINCT FROM' ? sql`NOT ${isSame}` : isSame;
  }
  if (operator === 'IN') return rewriteIn(node, left, right, scope);
  if (operator === '&&') return sql`${left} AND ${right}`;
  if (scope.source.session.viewWriter && ['&', '|', '^'].includes(operator))
    scope.source.fail(node.start, `${operator} is not supported in this view, as Impala gives it another precedence`);
  if (scope.source.session.viewWriter && operator === '/') {
    const [dividend, divisor] = await withTypes();
    const unlessZero = { ...nullIfZero(divisor), type: divisor.type };
    return arithmetic(operator, dividend, unlessZero) ?? sql`${dividend} / ${unlessZero}`;
  }
  if (['&', '|', '^'].includes(operator)) return bitwise(operator, ...(await withTypes()));
  if (['+', '-', '*', '/', '%'].includes(operator)) return arithmetic(operator, ...(await withTypes()));
  if (operator !== '[]' || !isOf((await operandOf(left, scope)).type, 'list')) return undefined;
  // Hive counts from 0, and not from the end.
  const element = (list: Sql, at: Sql): Sql => sql`list_extract(${list}, CASE WHEN ${at} >= 0 THEN ${at} + 1 END)`;
  return once([left, right], element);
}

export async function rewriteOperator(node: OperatorNode, scope: Scope): Promise<Sql> {
  if (node.asConcatenation) return rewriteBars(node, node.asConcatenation, scope);
  const [subject, list] = node.operands;
  if (subject && list?.kind === 'longList') {
    // In square brackets, a NULL does not make the answer unknown.
    const items = scope.source.is(list.start, '[') ? list.items.filter((item) => item !== null) : list.items;
    return inPackedList(await operandOf(await rewriteExpression(subject, scope), scope), items, node.isNegated);
  }
  const values = await rewriteAll(node.operands, scope);
  const [first] = values as [Sql];
  if (node.operator === '!') return sql`NOT ${first}`;
  // To the kernel these bind looser than the arithmetic around them.
  if (node.operator === 'FACTORIAL') return factorial(first);
  if (node.operator === '~' && values.length === 1 && scope.source.isImpala) return sql`~ ${first}`;
  const rewriting = values.length > 1 ? rewriteBinary(node, values, scope) : Promise.resolve(undefined);
  const rewritten = await (scope.source.isImpala || node.operator === 'DIV' ? rewriting : unlessInvalid(rewriting));
  const asWritten = copyAround(node, node.operands, values, scope.source);
  const isKernelFirst = !scope.source.isImpala && (['+', '-'].includes(node.operator) || isComparison(node.operator));
  return !rewritten || (isKernelFirst && (await scope.types.accepts(asWritten))) ? asWritten : rewritten;
}
