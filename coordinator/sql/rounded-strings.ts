import { MAX_PRECISION, quoteText } from '../../base/index.ts';
import type { StatementOptions } from '../../kernel/index.ts';
import type { Binder } from './binder.ts';
import type { BoundQuery } from './bound-query.ts';
import { applyEdits, type Edit, positionBeforeEdits, positionOfByte } from './edited-sql.ts';
import { tokenize, unquote } from './lexer.ts';
import { numeralOf, placesOf } from './numerals.ts';
import { PlacedError } from './placed-error.ts';
import { type ExpressionSyntax, visitSyntax } from './syntax-tree.ts';

// A parameter that is a decimal comes as a string such as '19.99'. The kernel gives a string the type of whatever stands
// beside it, in any operator, function or list, and rounds it. Its plan shows where.

interface BoundExpression {
  readonly type: string;
  readonly query_location: number;
  readonly return_type?: { readonly id: string; readonly type_info?: { readonly scale?: number } };
  readonly children?: readonly BoundExpression[];
}

const EXACT_TYPE = /INT$|INTEGER$|^DECIMAL$|^BIGNUM$/;
/** Much quicker to look for than the strings themselves. */
const MAY_BE_FRACTION = /['$]\s*[+-]?[\d_]*(?:\.\d|\d\.?e-)/i;

interface Fraction extends Edit {
  readonly places: number;
  /** The string with the two tokens before it. */
  readonly setting: string;
}

/** The strings that spell fractions, each with its number. One in a cast of the user's may be rounded. */
function fractionsIn({ sql, syntax }: BoundQuery): Fraction[] {
  const cast = new Set<number>();
  visitSyntax(syntax, (node) => {
    const child = node.child as (ExpressionSyntax & { query_location: number }) | undefined;
    if (node.class === 'CAST' && child?.literal) cast.add(positionOfByte(sql, child.query_location));
  });
  return tokenize(sql).flatMap((token, at, tokens) => {
    const text = token.kind === 'string' && !cast.has(token.start) ? unquote(token) : '';
    const places = placesOf(text);
    if (places === 0) return [];
    const setting = tokens.slice(Math.max(at - 2, 0), at + 1).map((one) => one.text.toLowerCase());
    const { start, end } = token;
    return [{ start, end, replacement: `(${numeralOf(text)})`, places, setting: setting.join() }];
  });
}

/** By the position of each constant in the plan, the fewest digits after the point that a cast leaves it. */
async function keptPlaces(
  sql: string,
  edits: readonly Edit[],
  binder: Binder,
  options: StatementOptions,
): Promise<Map<number, number>> {
  const edited = applyEdits(sql, edits);
  const serialized = `json_serialize_plan(${quoteText(edited)}, skip_null := true, skip_empty := true)`;
  const plan = await binder.evaluate(serialized, options);
  const isAscii = Buffer.byteLength(edited) === edited.length;
  const kept = new Map<number, number>();
  const note = ({ query_location: byte }: BoundExpression, places: number): void => {
    const position = positionBeforeEdits(isAscii ? byte : positionOfByte(edited, byte), edits);
    kept.set(position, Math.min(places, kept.get(position) ?? places));
  };
  visitSyntax(JSON.parse(plan), (node) => {
    const expression = node as unknown as BoundExpression;
    const { type, return_type: target, children: [child] = [] } = expression;
    if (type === 'VALUE_CONSTANT') note(expression, Number.POSITIVE_INFINITY);
    if (type === 'OPERATOR_CAST' && child?.type === 'VALUE_CONSTANT' && EXACT_TYPE.test(target?.id ?? ''))
      note(child, target?.type_info?.scale ?? 0);
  });
  return kept;
}

/** Edits that write as numbers the strings that the kernel would round. Where a number is rounded too, that is an error. */
export async function roundedStringEdits(
  query: BoundQuery,
  binder: Binder,
  options: StatementOptions,
): Promise<Edit[]> {
  const { sql, places: tables } = query;
  const fractions = MAY_BE_FRACTION.test(sql) ? fractionsIn(query) : [];
  if (fractions.length === 0) return [];
  const kept = await keptPlaces(sql, tables, binder, options);
  const isRoundedBy =
    (casts: ReadonlyMap<number, number>) =>
    ({ start, places }: Fraction): boolean =>
      (casts.get(start) ?? places) < places;
  const rounded = new Set(fractions.filter(isRoundedBy(kept)));
  if (rounded.size === 0) return [];
  // Of an expression that is both grouped and selected, the plan has one.
  const settings = new Set([...rounded].map(({ setting }) => setting));
  const edits = fractions.filter((one) => rounded.has(one) || (settings.has(one.setting) && !kept.has(one.start)));
  const unfit =
    edits.find(({ replacement }) => replacement.replace(/\D/g, '').length > MAX_PRECISION) ??
    edits.find(isRoundedBy(await keptPlaces(sql, [...tables, ...edits], binder, options)));
  if (!unfit) return edits;
  const problem = 'This number would be rounded to the type that its place needs. Write the cast yourself to round it';
  throw new PlacedError(sql, { code: 'INVALID_QUERY', problem, position: unfit.start });
}
