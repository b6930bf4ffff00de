import { type Token, tokenize } from '../../../../sql/lexer.ts';
import type { SessionView } from '../../../api.ts';
import { KEYWORDS } from './keywords.ts';

export interface Highlight {
  readonly start: number;
  readonly end: number;
  readonly style: string;
}

/** Longer text is left plain, so that typing stays quick. */
const MAX_LENGTH = 100_000;

function styleOf({ kind, text }: Token, next: Token | undefined): string | undefined {
  if (kind === 'string' || kind === 'number') return kind;
  if (kind !== 'word') return undefined;
  if (KEYWORDS.has(text.toUpperCase())) return 'keyword';
  return next?.text === '(' ? 'function' : undefined;
}

/** In the order of the text. The lexer is the engine's own, so what shows as a string is one. */
export function highlightsOf(sql: string, dialect: SessionView['dialect']): Highlight[] {
  if (sql.length > MAX_LENGTH) return [];
  const tokens = tokenize(sql, dialect);
  const highlights: Highlight[] = [];
  const addGap = (start: number, end: number): void => {
    if (sql.slice(start, end).trim()) highlights.push({ start, end, style: 'sql-comment' });
  };
  tokens.forEach((token, index) => {
    addGap(tokens[index - 1]?.end ?? 0, token.start);
    const style = styleOf(token, tokens[index + 1]);
    if (style) highlights.push({ start: token.start, end: token.end, style: `sql-${style}` });
  });
  addGap(tokens.at(-1)?.end ?? 0, sql.length);
  return highlights;
}
