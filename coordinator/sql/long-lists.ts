import { closingBracket, isWord, splitAtCommas, type Token, unquote } from './lexer.ts';

/** The kernel takes some 25 KB for each item of a list as it parses the query, its plan and a fragment. */
export const MAX_PARSED_ITEMS = 5000;

/** A constant as text. Its kind is `number`, `string`, or the type that it is written with. */
export interface ListItem {
  readonly kind: string;
  readonly text: string;
}

const isPlainString = (token: Token | undefined): token is Token =>
  token?.kind === 'string' && /^['"]/.test(token.text);

/** Null for NULL, and undefined for what is no constant. Parameters come in brackets or as casts. */
function itemOf(tokens: readonly Token[]): ListItem | null | undefined {
  const [first, second, third] = tokens;
  const last = tokens.at(-1) as Token;
  if (tokens.length === 1 && isWord(first, 'NULL')) return null;
  if (tokens.length === 1 && isPlainString(first)) return { kind: 'string', text: unquote(first) };
  if (last.kind === 'number' && tokens.length === (first?.text === '-' ? 2 : 1))
    return { kind: 'number', text: `${tokens.length === 2 ? '-' : ''}${last.text.replaceAll('_', '')}` };
  if (tokens.length === 2 && isWord(first, 'DATE', 'TIMESTAMP', 'UUID') && isPlainString(second))
    return { kind: (first as Token).text.toUpperCase(), text: unquote(second) };
  if (first?.text === '(' && tokens.length > 2 && tokens.length < 5) return itemOf(tokens.slice(1, -1));
  if (!isWord(first, 'CAST') || !isPlainString(third) || !isWord(tokens[3], 'AS')) return undefined;
  const type = tokens
    .slice(4, -1)
    .map(({ text }) => text.toUpperCase())
    .join('');
  return /^(DOUBLE|TIMESTAMPTZ|DECIMAL\(\d+,\d+\))$/.test(type) ? { kind: type, text: unquote(third) } : undefined;
}

/** The items of a long list of constants of one kind, if one opens at this bracket after IN or as the argument of unnest. */
export function longListAt(tokens: readonly Token[], open: number): Array<ListItem | null> | undefined {
  const bracket = tokens[open]?.text;
  const isUnnested = bracket === '[' && tokens[open - 1]?.text === '(' && isWord(tokens[open - 2], 'UNNEST');
  if (!isUnnested && !((bracket === '(' || bracket === '[') && isWord(tokens[open - 1], 'IN'))) return undefined;
  const close = closingBracket(tokens, open);
  if (close - open < 2 * MAX_PARSED_ITEMS) return undefined;
  const items = splitAtCommas(tokens.slice(open + 1, close)).map(itemOf);
  const kinds = new Set(items.filter((item) => item !== null).map((item) => item?.kind));
  return items.length > MAX_PARSED_ITEMS && kinds.size === 1 && !kinds.has(undefined)
    ? (items as Array<ListItem | null>)
    : undefined;
}

export const hasLongList = (tokens: readonly Token[]): boolean =>
  tokens.length > 2 * MAX_PARSED_ITEMS && tokens.some((_, index) => longListAt(tokens, index));
