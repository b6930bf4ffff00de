import { quoteName } from '../../../base/index.ts';
import type { PlanContext } from '../../../connectors/index.ts';
import type { Dialect } from '../../settings.ts';
import { closingBracket, isName, isWord, type Token, unquote } from '../lexer.ts';
import { type Complaint, PlacedError } from '../placed-error.ts';
import { isQualifier } from '../spellings.ts';
import { type Part, type Sql, sequence, text } from './sql.ts';

/** Positions of tokens. `end` is the first one after it. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** The parts of a span around the tokens at these positions. */
export function spansBetween(span: Span, cuts: readonly number[]): Span[] {
  return [...cuts, span.end].map((end, index) => ({ start: (cuts[index - 1] ?? span.start - 1) + 1, end }));
}

/** SQL that takes the place of some tokens. */
export type Replacement = readonly [Span, Sql];

export const REMOVED: Sql = { ...sequence([]), isRewritten: true };

/** What functions such as `current_database()` tell. */
export interface SessionFacts {
  readonly database: string;
  readonly context: Pick<PlanContext, 'access'>;
  /** Set for the text of a view of Hive's or Spark's, which keeps their meaning where Impala has another. */
  readonly viewWriter?: 'hive' | 'spark' | undefined;
}

export type WrittenQuery = Pick<Source, 'text' | 'tokens' | 'dialect' | 'session' | 'packsLists'>;

/** The user's query as tokens. */
export class Source {
  readonly text: string;
  readonly tokens: readonly Token[];
  readonly dialect: Dialect;
  readonly session: SessionFacts;
  /** Whether long lists of constants become subqueries. */
  readonly packsLists: boolean;

  constructor({ text, tokens, dialect, session, packsLists }: WrittenQuery) {
    this.packsLists = packsLists;
    this.text = text;
    this.tokens = tokens;
    this.dialect = dialect;
    this.session = session;
  }

  get isImpala(): boolean {
    return this.dialect === 'impala';
  }

  /** A keyword in capitals or a symbol. It is empty for anything else, such as a word beside a dot or after AS. */
  at(index: number): string {
    const [previous, token] = [this.tokens[index - 1], this.tokens[index]];
    if (token?.kind === 'symbol') return token.text;
    const isLabel = previous?.text === '.' || isWord(previous, 'AS') || isQualifier(this.tokens, index);
    return token?.kind === 'word' && !isLabel ? token.text.toUpperCase() : '';
  }

  is(index: number, ...choices: readonly string[]): boolean {
    return choices.includes(this.at(index));
  }

  /** In lower case, as names are compared. */
  nameAt(index: number): string | undefined {
    const token = this.tokens[index];
    return isName(token) ? unquote(token).toLowerCase() : undefined;
  }

  /** A name for the kernel, though Impala may write an alias as a string. */
  aliasAt(index: number): Sql {
    const name = sequence([quoteName(unquote(this.tokens[index] as Token))]);
    return this.standingFor({ start: index, end: index + 1 }, name);
  }

  /** The tokens in the brackets that open at `open`. */
  inside(open: number): Span {
    return { start: open + 1, end: closingBracket(this.tokens, open) };
  }

  /** The positions in a span that are in no bracket of its own. */
  find({ start, end }: Span, isWanted: (index: number) => boolean): number[] {
    const found: number[] = [];
    for (let index = start; index < end; index++) {
      if (isWanted(index)) found.push(index);
      if (this.is(index, '(', '[', '{')) index = closingBracket(this.tokens, index);
    }
    return found;
  }

  /** The items of a list. Commas between the angle brackets of a type cut nothing. */
  items(span: Span): Span[] {
    let angles = 0;
    const commas = this.find(span, (index) => {
      if (this.is(index, '<') && isWord(this.tokens[index - 1], 'ARRAY', 'MAP', 'STRUCT')) angles++;
      if (this.is(index, '>') && angles > 0) angles--;
      return angles === 0 && this.is(index, ',');
    });
    return spansBetween(span, commas).filter(({ start, end }) => start < end);
  }

  /** On one line, and without comments. */
  written({ start, end }: Span): string {
    return this.tokens
      .slice(start, end)
      .map((token, offset) => (offset > 0 && this.#gapBefore(start + offset) ? ` ${token.text}` : token.text))
      .join('');
  }

  /** The tokens as they are, but for the replacements, which are in order. */
  copy({ start, end }: Span, replacements: readonly Replacement[] = []): Sql {
    const parts: Part[] = [];
    for (let index = start, next = 0; index < Math.min(end, this.tokens.length) || next < replacements.length; ) {
      const [span, replacement] = replacements[next] ?? [];
      if (index > start) parts.push(this.#gapBefore(index));
      if (span && replacement && span.start <= index) {
        // Spaces keep new text from merging with its neighbours.
        parts.push(...(replacement.isRewritten ? [' ', replacement, ' '] : [replacement]));
        [index, next] = [Math.max(index, span.end), next + 1];
      } else parts.push(this.#copyToken(index++));
    }
    return sequence(parts);
  }

  standingFor(span: Span, value: Sql): Sql {
    const [start, end] = [this.#positionOf(span.start), this.tokens[span.end - 1]?.end ?? this.text.length];
    return { ...value, origin: value.origin ?? { start, end, isCopy: false } };
  }

  fail(index: number, problem: string, kind = 'Binder', reason?: Complaint['reason']): never {
    const position = this.#positionOf(index);
    throw new PlacedError(this.text, { code: 'INVALID_QUERY', problem: `${kind} Error: ${problem}`, position, reason });
  }

  #positionOf(index: number): number {
    return this.tokens[index]?.start ?? this.text.length;
  }

  /** Strings on separate lines are one string to the kernel. */
  #gapBefore(index: number): string {
    const gap = this.text.slice(this.tokens[index - 1]?.end ?? 0, this.#positionOf(index));
    return gap.includes('\n') ? '\n' : gap && ' ';
  }

  #copyToken(index: number): Sql {
    const token = this.tokens[index];
    if (!token) return sequence([]);
    const origin = { start: token.start, end: token.end, isCopy: true };
    if (token.value !== undefined) return { ...text(token.value), origin };
    const startsWithDigit = token.kind === 'word' && /^\d/.test(token.text);
    return { ...sequence([startsWithDigit ? quoteName(token.text) : token.text]), origin };
  }
}
