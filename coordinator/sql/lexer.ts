import { quoteText } from '../../base/sql-text.ts';
import type { Dialect } from '../settings.ts';

export interface Token {
  /** A `name` is quoted, in backticks or, in the standard dialect, double quotes. A `word` is a keyword or a plain name. */
  readonly kind: 'word' | 'name' | 'string' | 'number' | 'parameter' | 'symbol';
  readonly text: string;
  readonly start: number;
  readonly end: number;
  /** How many brackets are open around the token. A bracket itself is outside. */
  readonly depth: number;
  /** What a string of the impala dialect stands for. */
  readonly value?: string;
}

const SKIP = /(?<skip>[\s\u200b-\u200f\u2060]+|--[^\n\r]*)/;
const PARAMETER = /(?<parameter>\?\d*|\$[\p{L}\d_]+)/u;
const WORD = /(?<word>(?!\$)(?:[\w$]|[^\p{ASCII}\s\u200b-\u200f\u2060])+)/u;
const SYMBOL = /(?<symbol>.)/;

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'suy');

// The kernel's own tokenizer does not know backticks, and a client of a remote coordinator has no kernel.
const TOKEN: Readonly<Record<Dialect, RegExp>> = {
  standard: anyOf(
    SKIP,
    /(?<comment>\/\*)/,
    /(?<string>[eE]'(?:[^'\\]+|\\.|'')*'?|[xXbB]?'[^']*(?:''[^']*)*'?|(?<tag>\$(?:[\p{L}_][\p{L}\d_]*)?\$).*?(?:\k<tag>|$))/u,
    /(?<name>"[^"]*(?:""[^"]*)*"?|`[^`]*(?:``[^`]*)*`?)/,
    PARAMETER,
    /(?<number>(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][+-]?\d+)?)/,
    WORD,
    SYMBOL,
  ),
  impala: anyOf(
    SKIP,
    /(?<comment>\/\*)/,
    /(?<string>'(?:[^'\\]+|\\.?)*'?|"(?:[^"\\]+|\\.?)*"?)/,
    /(?<name>`[^`]*(?:``[^`]*)*`?)/,
    PARAMETER,
    // A name may start with digits.
    /(?<number>\d+\.\d*(?:[eE][+-]?\d+)?|\.?\d+(?:[eE][+-]?\d+)?(?!\w))/,
    WORD,
    SYMBOL,
  ),
};

/** In a LIKE pattern `\%` and `\_` still need their backslash. Any other escaped character stands for itself. */
const ESCAPES: Readonly<Record<string, string>> = {
  0: '\0',
  b: '\b',
  n: '\n',
  r: '\r',
  t: '\t',
  Z: '\x1a',
  '%': '\\%',
  _: '\\_',
};

function withoutEscapes(text: string): string {
  return text.replace(/\\(?:u([\da-fA-F]{4})|([01][0-7]{2})|(.))/gs, (_, hex?: string, octal?: string, other = '') => {
    if (hex) return String.fromCharCode(Number.parseInt(hex, 16));
    return octal ? String.fromCharCode(Number.parseInt(octal, 8)) : (ESCAPES[other] ?? other);
  });
}

const KINDS = ['string', 'name', 'parameter', 'number', 'word', 'symbol'] as const;

/** Block comments nest in the standard dialect only. */
function endOfComment(sql: string, start: number, dialect: Dialect): number {
  const marks = dialect === 'standard' ? /\/\*|\*\//g : /\*\//g;
  marks.lastIndex = start + 2;
  let open = 1;
  for (let mark = marks.exec(sql); mark; mark = marks.exec(sql)) {
    open += mark[0] === '/*' ? 1 : -1;
    if (open === 0) return marks.lastIndex;
  }
  return -1;
}

/** Several steps of one statement ask for the same tokens in a row. */
let latest: { readonly sql: string; readonly dialect: Dialect; readonly tokens: readonly Token[] } | undefined;
const MAX_KEPT_LENGTH = 100_000;

/** Leaves out white space and comments. A string, name or comment that is never closed runs to the end as one token. */
export function tokenize(sql: string, dialect: Dialect = 'standard'): Token[] {
  if (sql.length > MAX_KEPT_LENGTH) return readTokens(sql, dialect);
  if (latest?.sql !== sql || latest.dialect !== dialect) latest = { sql, dialect, tokens: readTokens(sql, dialect) };
  return [...latest.tokens];
}

function readTokens(sql: string, dialect: Dialect): Token[] {
  const tokens: Token[] = [];
  const pattern = TOKEN[dialect];
  let depth = 0;
  for (let start = 0, end = 0; start < sql.length; start = end) {
    pattern.lastIndex = start;
    const groups = pattern.exec(sql)?.groups ?? {};
    end = groups.comment ? endOfComment(sql, start, dialect) : pattern.lastIndex;
    if (end < 0) return [...tokens, { kind: 'symbol', text: sql.slice(start), start, end: sql.length, depth }];
    const kind = KINDS.find((candidate) => groups[candidate] !== undefined);
    if (!kind) continue;
    const text = sql.slice(start, end);
    if (kind === 'symbol' && ')]}'.includes(text)) depth--;
    const token = { kind, text, start, end, depth };
    const hasEscapes = kind === 'string' && dialect === 'impala';
    tokens.push(hasEscapes ? { ...token, value: withoutEscapes(text.slice(1, -1)) } : token);
    if (kind === 'symbol' && '([{'.includes(text)) depth++;
  }
  return tokens;
}

export function isWord(token: Token | undefined, ...words: readonly string[]): boolean {
  return token?.kind === 'word' && words.includes(token.text.toUpperCase());
}

export const isName = (token: Token | undefined): token is Token => token?.kind === 'word' || token?.kind === 'name';

/** Whether the tokens are names with dots between them. */
export const isPath = (tokens: readonly Token[]): boolean =>
  tokens.length % 2 === 1 && tokens.every((token, index) => (index % 2 === 1 ? token.text === '.' : isName(token)));

/** What a word, a quoted name or a plain string stands for. */
export function unquote({ kind, text, value }: Token): string {
  if (value !== undefined) return value;
  const quote = text.charAt(0);
  if ((kind !== 'name' && kind !== 'string') || !'\'"`'.includes(quote)) return text;
  return text.slice(1, -1).replaceAll(quote + quote, quote);
}

/** A name in the quotes that both dialects take. */
export const backticked = (name: string): string => `\`${name.replaceAll('`', '``')}\``;

/** The string that a dialect reads as this text. */
export function quoteString(text: string, dialect: Dialect): string {
  return dialect === 'standard' ? quoteText(text) : `'${text.replace(/['\\]/g, '\\$&').replaceAll('\0', '\\000')}'`;
}

/** The position of the bracket that closes the one at `open`, or the number of tokens if none does. */
export function closingBracket(tokens: readonly Token[], open: number): number {
  const depth = tokens[open]?.depth ?? 0;
  let index = open + 1;
  while ((tokens[index]?.depth ?? depth) > depth) index++;
  return index;
}

export const isBracketed = (tokens: readonly Token[]): boolean =>
  tokens[0]?.text === '(' && closingBracket(tokens, 0) === tokens.length - 1;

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
