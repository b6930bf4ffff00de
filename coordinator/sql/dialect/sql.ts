import { quoteText, sumBy } from '../../../base/index.ts';

export interface Literal {
  readonly kind: 'text' | 'number' | 'null';
  readonly value: string;
}

/** Kernel SQL as a tree of pieces, which remember where in the user's text they came from. */
export interface Sql {
  readonly parts: readonly Part[];
  /** The count of operands and rewrites. Infinite if a second evaluation could give another value, or cost a query. */
  readonly weight: number;
  readonly isRewritten: boolean;
  readonly isConstant: boolean;
  /** Set on an expression that an operator beside it could take apart, such as `a + b`. */
  readonly isCompound?: boolean;
  /** The stretch of the user's text that the piece stands for. */
  readonly origin?: Origin;
  readonly literal?: Literal;
  /** The kernel's name for the piece's type, where that is known without asking. */
  readonly type?: string;
  /** Set on an interval that is written with its unit. */
  readonly interval?: { readonly amount: Sql; readonly unit: string };
  /** A cast to CHAR(n) is `sure` to be padded, and a name that the query gives to one is `likely` to be. */
  readonly padding?: 'sure' | 'likely';
  /** Set on a column or a subquery, whose type depends on the query around it. */
  readonly findType?: () => Promise<string>;
  /** What stands for the piece when only the type of the expression around it is wanted. */
  readonly outline?: string;
}

/** A value with its type. */
export interface Operand extends Sql {
  readonly type: string;
}

export interface Origin {
  readonly start: number;
  readonly end: number;
  readonly isCopy: boolean;
}

export type Part = Sql | string | number;

/** The parts one after another, which is no change to what the user wrote unless one of them is. */
export function sequence(parts: readonly Part[]): Sql {
  const pieces = parts.filter((part) => typeof part === 'object');
  return {
    parts,
    weight: sumBy(pieces, ({ weight }) => weight),
    isRewritten: pieces.some(({ isRewritten }) => isRewritten),
    isConstant: pieces.every(({ isConstant }) => isConstant),
  };
}

/** The same value, as one operand of any operator. */
export function bracketed<Value extends Part>(value: Value): Value {
  if (typeof value !== 'object' || !value.isCompound) return value;
  return { ...value, parts: ['(', value, ')'], isCompound: false, findType: undefined, outline: undefined };
}

/** An expression between these marks has no operator beside it. */
const [OPENING, CLOSING] = [/([(,]|\b(WHEN|THEN|ELSE))\s*$/, /^\s*([),]|(AS|WHEN|THEN|ELSE|END)\b)/];

/**
 * New SQL that is no expression, such as a clause or an arm of CASE. Each expression in it stays one operand. Backslashes
 * stand for themselves, and a string is put in as SQL, so a user's value goes through `text`.
 */
export function fragment({ raw }: TemplateStringsArray, ...parts: readonly Part[]): Sql {
  const whole = sequence(
    raw.flatMap((before, index) => {
      const part = parts[index] ?? '';
      const isSetApart = OPENING.test(before) && CLOSING.test(raw[index + 1] ?? '');
      return [before.replace(/\n\s*/g, ' '), isSetApart ? part : bracketed(part)];
    }),
  );
  return { ...whole, weight: whole.weight + 1, isRewritten: true };
}

/** Whether a template is one call, or one pair of brackets. */
function isEnclosed({ raw }: TemplateStringsArray): boolean {
  const inside = /^\w*\((.*)\)$/s.exec(raw.join('_').replace(/'[^']*'/g, ''))?.[1];
  let depth = 0;
  return inside !== undefined && [...inside].every((one) => (one === ')' ? depth-- > 0 : one !== '(' || ++depth > 0));
}

/** A new expression, written as a `fragment` is. It gets brackets wherever it needs them, so no rewrite writes any. */
export function sql(template: TemplateStringsArray, ...parts: readonly Part[]): Sql {
  return { ...fragment(template, ...parts), isCompound: !isEnclosed(template) };
}

const interleaved = (items: readonly Part[], separator: string): Sql =>
  sequence(items.flatMap((item, index) => (index === 0 ? [item] : [separator, item])));

export const separated = (items: readonly Part[]): Sql => interleaved(items, ', ');

/** Fragments one after another, such as the arms of CASE. */
export const spaced = (items: readonly Part[]): Sql => interleaved(items, ' ');

/** One operator between all of the operands. */
export function infix(operands: readonly Part[], operator: string): Sql {
  const whole = interleaved(operands.map(bracketed), ` ${operator} `);
  return { ...whole, weight: whole.weight + 1, isRewritten: true, isCompound: true };
}

export function text(value: string): Sql {
  return { ...sequence([quoteText(value)]), literal: { kind: 'text', value }, type: 'VARCHAR' };
}

export function typed(type: string, value: Sql): Operand {
  return { ...value, type };
}

export function cast(value: Part, type: string): Operand {
  return typed(type, sql`CAST(${value} AS ${type})`);
}

export function subquery(query: Sql): Sql {
  return { ...sql`(${query})`, weight: Number.POSITIVE_INFINITY, isConstant: false };
}

export interface Rendered {
  readonly text: string;
  /** Where the character at a position came from. */
  originAt(position: number): Origin | undefined;
}

/** `standIn` may give other text for a piece. */
export function render(root: Sql, standIn?: (piece: Sql) => string | undefined): Rendered {
  let text = '';
  const marks: Array<{ position: number; origin: Origin | undefined }> = [];
  const pending: Array<[Part, Origin | undefined]> = [[root, undefined]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [part, outer] = next;
    if (typeof part === 'object') {
      const other = standIn?.(part);
      for (const inner of other === undefined ? part.parts.toReversed() : [other])
        pending.push([inner, part.origin ?? outer]);
    } else if (part !== '') {
      marks.push({ position: text.length, origin: outer });
      text += part;
    }
  }
  return { text, originAt: (position) => marks.findLast((mark) => mark.position <= position)?.origin };
}
