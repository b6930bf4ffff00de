import { counted, elementTypeOf, NULL_TYPE, unlessInvalid } from '../../../../base/index.ts';
import { AGGREGATE_FUNCTIONS } from '../../kernel-functions.ts';
import { FORMS, findFunction } from '../functions/index.ts';
import { sessionValue } from '../functions/session.ts';
import { once } from '../once.ts';
import { type Aggregate, type Form, Misuse, parameterAt, takes } from '../rule.ts';
import { cast, type Operand, type Sql, separated, sql } from '../sql.ts';
import { type ExpressionNode, mayBeSeveral, type NodeOf } from '../syntax/expression-syntax.ts';
import { isText } from '../types.ts';
import { asTime, textToRoughTimestamp, withoutNanoseconds } from '../values/date-arithmetic.ts';
import { fromFirstYear, mayLeaveYears, secondsWithinYears, withinYears } from '../values/time-range.ts';
import { copyAround, rewriteExpression, rewriteFragment } from './rewrite-parts.ts';
import { operandOf, type Scope } from './scope.ts';

type CallNode = NodeOf<'call'>;

const isAggregate = (name: string): boolean =>
  AGGREGATE_FUNCTIONS.has(name) || FORMS.get(name)?.some((form) => 'aggregate' in form) === true;

/** A lambda's first parameter is an element of the list before it, and its last may be that element's position. */
function rewriteArguments({ name, args }: CallNode, scope: Scope): Promise<Sql[]> {
  const values: Promise<Sql>[] = [];
  const inLambda = (parameters: readonly string[]): Scope => ({
    ...scope,
    overridingType: (wanted) => {
      const index = parameters.indexOf(wanted);
      if (index < 0 || !values[0]) return scope.overridingType?.(wanted);
      if (index > Number(name.endsWith('reduce'))) return Promise.resolve('BIGINT');
      return values[0].then(async (list) => elementTypeOf(await scope.types.typeOf(list)) ?? NULL_TYPE);
    },
  });
  for (const node of args)
    values.push(rewriteExpression(node, node.kind === 'lambda' ? inLambda(node.parameters) : scope));
  return Promise.all(values);
}

const NULL_STAND_INS: Readonly<Record<string, string>> = {
  text: 'VARCHAR',
  integer: 'INTEGER',
  seconds: 'INTEGER',
  number: 'INTEGER',
  list: 'INTEGER[]',
};

/** Gives an operand a type that the form's SQL is written for. */
function conformed(given: Operand, parameter: string, keepsToYears: boolean): Operand {
  if (keepsToYears && parameter === 'seconds' && given.type !== NULL_TYPE) return secondsWithinYears(given);
  const operand = keepsToYears && parameter.startsWith('time') && isText(given.type) ? fromFirstYear(given) : given;
  if (parameter === 'time')
    return withoutNanoseconds(isText(operand.type) ? textToRoughTimestamp(operand) : asTime(operand));
  if (parameter === 'timestamp') return asTime(operand);
  const isOtherText = parameter === 'text' && operand.type !== 'VARCHAR';
  const type = isOtherText || operand.type === NULL_TYPE ? NULL_STAND_INS[parameter] : undefined;
  return type ? cast(operand, type) : operand;
}

function aggregateOf({ isDistinct }: CallNode, [inner, outer, over]: ReadonlyArray<Sql | undefined>): Aggregate {
  return (name, ...args) => ({
    ...sql`${name}(${isDistinct ? 'DISTINCT ' : ''}${separated(args)} ${inner ?? ''}) ${outer ?? ''} ${over ?? ''}`,
    isConstant: false,
  });
}

function build(
  form: Form,
  node: CallNode,
  operands: readonly Operand[],
  modifiers: ReadonlyArray<Sql | undefined>,
  isImpala: boolean,
): Sql | undefined {
  // Beside a DATE, Impala reads a string as a DATE, which may be before 1400.
  const keepsToYears = isImpala && !operands.some(({ type }) => type === 'DATE');
  const ready = operands.map((operand, index) => conformed(operand, parameterAt(form, index), keepsToYears));
  if ('aggregate' in form) return form.aggregate(aggregateOf(node, modifiers), ...ready);
  if (node.isDistinct || modifiers.some(Boolean)) throw new Misuse(`${node.name} is no aggregate or analytic function`);
  const result = once(ready, form.scalar);
  const kept = isImpala && mayLeaveYears(node.name, operands) ? withinYears(result) : result;
  return { ...sql`(${kept})`, type: result.type };
}

export async function rewriteCall(node: CallNode, scope: Scope): Promise<Sql> {
  const { source, types } = scope;
  const modifierNodes = [node.inner, node.outer, node.over];
  // WITHIN GROUP sorts the aggregate's own argument, as an aggregate with DISTINCT must.
  const scopeOf = (part: ExpressionNode): Scope => ({
    ...scope,
    keepsSortKeys: part === node.outer || (part === node.inner && node.isDistinct),
  });
  const [args, [inner, outer, window]] = await Promise.all([
    rewriteArguments(node, (isAggregate(node.name) && scope.rowScope) || scope),
    Promise.all(modifierNodes.map((part) => part && rewriteFragment(part, scopeOf(part)))),
  ]);
  const modifiers = [inner, outer, window && { ...window, outline: 'OVER ()' }];
  const children = [...node.args, ...modifierNodes].filter((child): child is ExpressionNode => child !== undefined);
  const copy = copyAround(node, children, [...args, ...modifiers.filter((part) => part !== undefined)], source);
  const isOverRows = window !== undefined || isAggregate(node.name) || /^(unnest|flatten|grouping)/.test(node.name);
  const asWritten = { ...copy, weight: copy.weight + 1, isConstant: copy.isConstant && !isOverRows };

  const fact = args.length === 0 ? sessionValue(node.name, source.dialect, source.session) : undefined;
  if (fact) return fact;
  // `extract(field FROM time)` is `date_part(field, time)`.
  const isExtractFrom = node.name === 'extract' && source.is(node.args[0]?.end ?? 0, 'FROM');
  const found = findFunction(isExtractFrom ? 'date_part' : node.name, source.dialect, source.session.viewWriter);
  const hasKeywords =
    node.name === 'trim' && source.find(source.inside(node.start + 1), (index) => source.is(index, 'FROM')).length > 0;
  // COLUMNS is the kernel's own, and has no one type.
  const isOfSeveral =
    AGGREGATE_FUNCTIONS.has(node.name) && node.args.some((argument) => mayBeSeveral(source, argument));
  if (!found || hasKeywords || isOfSeveral) return asWritten;
  if (typeof found === 'string') return source.fail(node.start, `${node.name} is not supported. ${found}`);
  const { forms, isKernelFirst } = found;
  const sized = forms.filter((form) => takes(form, args.length));
  // Where the types cannot be told, as in a list comprehension, the call stays the kernel's.
  if (isKernelFirst && (sized.length === 0 || (await unlessInvalid(types.accepts(asWritten))) !== false))
    return asWritten;

  const isTyped = (index: number): boolean => sized.some((form) => parameterAt(form, index) !== 'any');
  const finding = Promise.all(
    args.map((value, index) => (isTyped(index) ? operandOf(value, scope) : { ...value, type: value.type ?? '' })),
  );
  const operands = await (isKernelFirst ? unlessInvalid(finding) : finding);
  if (!operands) return asWritten;
  const form = sized.find((one) => operands.every((operand, index) => one.accepts(operand, index)));
  if (!form && isKernelFirst) return asWritten;
  try {
    if (form) return build(form, node, operands, modifiers, source.isImpala) ?? asWritten;
    const typeNames = operands.map(({ type }) => type.replace(NULL_TYPE, 'NULL') || 'any');
    const given = sized.length > 0 ? `(${typeNames.join(', ')})` : counted(args.length, 'argument');
    const signatures = forms.map(({ signature }) => signature).join(' or ');
    throw new Misuse(`${node.name} does not take ${given}. It takes ${signatures}`);
  } catch (error) {
    if (!(error instanceof Misuse)) throw error;
    return source.fail(node.start, error.message);
  }
}
