import type { Dialect } from '../settings.ts';

export interface Token {
  /** A `name` is quoted, in double quotes or backticks. A `word` is a keyword or a plain name. */
  readonly kind: 'word' | 'name' | 'string' | 'number' | 'parameter' | 'symbol';
  readonly text: string;
  readonly start: number;
  readonly end: number;
  /** How many brackets are open around it. A bracket itself is outside. */
  readonly depth: number;
}

// The kernel's own tokenizer does not know backticks, and a client of a remote coordinator has no kernel.
const TOKEN = new RegExp(
  [
    /(?<skip>[\s\u200b-\u200f\u2060]+|--[^\n\r]*)/,
    /(?<comment>\/\*)/,
    /(?<string>[eE]'(?:[^'\\]+|\\.|'')*'?|[xXbB]?'[^']*(?:''[^']*)*'?|(?<tag>\$(?:[\p{L}_][\p{L}\d_]*)?\$).*?(?:\k<tag>|$))/u,
    /(?<name>"[^"]*(?:""[^"]*)*"?|`[^`]*(?:``[^`]*)*`?)/,
    /(?<parameter>\?\d*|\$[\p{L}\d_]+)/u,
    /(?<number>(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][+-]?\d+)?)/,
    /(?<word>(?!\$)(?:[\w$]|[^\p{ASCII}\s\u200b-\u200f\u2060])+)/u,
    /(?<symbol>.)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'suy',
);

const KINDS = ['string', 'name', 'parameter', 'number', 'word', 'symbol'] as const;

/** Block comments nest. */
function endOfComment(sql: string, start: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  let open = 0;
  for (let mark = marks.exec(sql); mark; mark = marks.exec(sql)) {
    open += mark[0] === '/*' ? 1 : -1;
    if (open === 0) return marks.lastIndex;
  }
  return -1;
}

/** Leaves out white space and comments. A string, name or comment that is never closed runs to the end as one token. */
export function tokenize(sql: string, _dialect: Dialect = 'standard'): Token[] {
  const tokens: Token[] = [];
  let depth = 0;
  for (let start = 0, end = 0; start < sql.length; start = end) {
    TOKEN.lastIndex = start;
    const groups = TOKEN.exec(sql)?.groups ?? {};
    end = groups.comment ? endOfComment(sql, start) : TOKEN.lastIndex;
    if (end < 0) return [...tokens, { kind: 'symbol', text: sql.slice(start), start, end: sql.length, depth }];
    const kind = KINDS.find((candidate) => groups[candidate] !== undefined);
    if (!kind) continue;
    const text = sql.slice(start, end);
    if (kind === 'symbol' && ')]}'.includes(text)) depth--;
    tokens.push({ kind, text, start, end, depth });
    if (kind === 'symbol' && '([{'.includes(text)) depth++;
  }
  return tokens;
}

export function isWord(token: Token | undefined, ...words: readonly string[]): boolean {
  return token?.kind === 'word' && words.includes(token.text.toUpperCase());
}

/** What a word, a quoted name or a plain string stands for. */
export function unquote({ kind, text }: Token): string {
  const quote = text.charAt(0);
  if ((kind !== 'name' && kind !== 'string') || !'\'"`'.includes(quote)) return text;
  return text.slice(1, -1).replaceAll(quote + quote, quote);
}

/** The position of the bracket that closes the one at `open`, or the number of tokens if none does. */
export function closingBracket(tokens: readonly Token[], open: number): number {
  const depth = tokens[open]?.depth ?? 0;
  let index = open + 1;
  while ((tokens[index]?.depth ?? depth) > depth) index++;
  return index;
}

/** Cuts tokens at the commas that are in no bracket of their own. */
export function splitAtCommas(tokens: readonly Token[]): Token[][] {
  const items: Token[][] = [[]];
  for (const token of tokens) {
    if (token.text === ',' && token.depth === tokens[0]?.depth) items.push([]);
    else items.at(-1)?.push(token);
  }
  return items.filter((item) => item.length > 0);
}

export function textOf(sql: string, tokens: readonly Token[]): string {
  return sql.slice(tokens[0]?.start ?? 0, tokens.at(-1)?.end ?? 0);
}
