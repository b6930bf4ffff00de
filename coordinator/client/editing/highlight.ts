import type { Token } from '../../sql/lexer.ts';
import { CONSTANT_WORDS, KEYWORDS, TYPE_WORDS } from './keywords.ts';

/** A type shows as a `function`. An `error` is a bracket that closes nothing. */
export type HighlightKind = 'comment' | 'string' | 'constant' | 'keyword' | 'function' | 'error';

export interface Highlight {
  readonly start: number;
  readonly end: number;
  readonly kind: HighlightKind;
}

function kindOf(tokens: readonly Token[], index: number): HighlightKind | undefined {
  const { kind, text, end, depth } = tokens[index] as Token;
  if (kind === 'string') return 'string';
  if (kind === 'number' || kind === 'parameter') return 'constant';
  // A comment that is still open is one token.
  if (kind === 'symbol')
    return text.startsWith('/*') ? 'comment' : depth < 0 && ')]}'.includes(text) ? 'error' : undefined;
  if (kind === 'name' || tokens[index - 1]?.text === '.') return undefined;
  const word = text.toUpperCase();
  if (CONSTANT_WORDS.has(word)) return 'constant';
  if (KEYWORDS.has(word)) return 'keyword';
  const isCall = tokens[index + 1]?.text === '(' && tokens[index + 1]?.start === end;
  return isCall || TYPE_WORDS.has(word) ? 'function' : undefined;
}

/** In the order of the text. The tokens are the engine's own, so what shows as a string is one. */
export function highlightsOf(sql: string, tokens: readonly Token[]): Highlight[] {
  // What no token covers is a comment, or white space.
  const commentBefore = (index: number): Highlight[] => {
    const [start, end] = [tokens[index - 1]?.end ?? 0, tokens[index]?.start ?? sql.length];
    return sql.slice(start, end).trim() ? [{ start, end, kind: 'comment' }] : [];
  };
  const highlights = tokens.flatMap(({ start, end }, index) => {
    const kind = kindOf(tokens, index);
    return kind ? [...commentBefore(index), { start, end, kind }] : commentBefore(index);
  });
  return [...highlights, ...commentBefore(tokens.length)];
}
