import { CONSTANT_WORDS, KEYWORDS, TYPE_WORDS } from '../../coordinator/client/editing/keywords.ts';
import { closingBracket, type Dialect, type Token, tokenize } from '../../coordinator/index.ts';
import { parseBuiltin } from '../builtins/index.ts';
import type { Style, Styles } from '../editor/layout.ts';
import type { Colors } from '../terminal/colors.ts';

function styleOf(tokens: readonly Token[], index: number, colors: Colors): Style | undefined {
  const { kind, text, end, depth } = tokens[index] as Token;
  if (kind === 'string') return colors.yellow;
  if (kind === 'number' || kind === 'parameter') return colors.magenta;
  // A comment that is still open is one token.
  if (kind === 'symbol')
    return text.startsWith('/*') ? colors.dim : depth < 0 && ')]}'.includes(text) ? colors.red : undefined;
  if (kind === 'name' || tokens[index - 1]?.text === '.') return undefined;
  const word = text.toUpperCase();
  if (CONSTANT_WORDS.has(word)) return colors.magenta;
  if (KEYWORDS.has(word) || (index === 0 && parseBuiltin(text))) return colors.green;
  const isCall = tokens[index + 1]?.text === '(' && tokens[index + 1]?.start === end;
  return isCall || TYPE_WORDS.has(word) ? colors.cyan : undefined;
}

/** The bracket beside the cursor, and its partner. */
function bracketsAt(tokens: readonly Token[], cursor: number): Token[] {
  const at = tokens.findIndex(
    ({ text, start }) => /^[()[\]{}]$/.test(text) && (start === cursor || start === cursor - 1),
  );
  const bracket = tokens[at];
  if (!bracket) return [];
  const partner = '([{'.includes(bracket.text)
    ? tokens[closingBracket(tokens, at)]
    : tokens.slice(0, at).findLast(({ depth }) => depth <= bracket.depth);
  return partner ? [bracket, partner] : [];
}

export function highlight(sql: string, cursor: number | undefined, dialect: Dialect, colors: Colors): Styles {
  const styles: Styles = new Array(sql.length);
  if (!colors.isColorSupported) return styles;
  const tokens = tokenize(sql, dialect);
  // What no token covers is a comment, or white space.
  for (const [index, { start }] of [...tokens, { start: sql.length }].entries()) {
    const gapStart = tokens[index - 1]?.end ?? 0;
    if (sql.slice(gapStart, start).trim()) styles.fill(colors.dim, gapStart, start);
  }
  for (const [index, { start, end }] of tokens.entries()) styles.fill(styleOf(tokens, index, colors), start, end);
  for (const { start } of cursor === undefined ? [] : bracketsAt(tokens, cursor)) styles[start] = colors.underline;
  return styles;
}
