import { CONSTANT_WORDS, KEYWORDS } from '../../coordinator/client/editing/keywords.ts';
import type { Dialect } from '../../coordinator/index.ts';

/** Words that are no keywords to highlight, but cannot be a bare name either. */
const RESERVED =
  /^(analyse|array|at|both|check|column|constraint|do|fetch|for|foreign|glob|lambda|leading|only|primary|references|returning|similar|some|trailing|unique)$/i;

/** In the quote that the user has begun with, or else in one only if it needs that. */
export function nameAsSql(name: string, typedQuote: string, dialect: Dialect): string {
  const word = name.toUpperCase();
  const isBare =
    /^[\p{L}_][\p{L}\d_]*$/u.test(name) && !KEYWORDS.has(word) && !CONSTANT_WORDS.has(word) && !RESERVED.test(word);
  const quote = typedQuote || (isBare ? '' : dialect === 'standard' ? '"' : '`');
  return quote ? quote + name.replaceAll(quote, quote + quote) + quote : name;
}
