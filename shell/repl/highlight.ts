import { highlightsOf } from '../../coordinator/client/editing/highlight.ts';
import { closingBracket, type Dialect, type Token, tokenize } from '../../coordinator/index.ts';
import type { Styles } from '../editor/layout.ts';
import { parseBuiltin } from '../script.ts';
import type { Colors } from '../terminal/terminal.ts';

const COLOR_NAMES = {
  comment: 'dim',
  string: 'yellow',
  constant: 'magenta',
  keyword: 'green',
  function: 'cyan',
  error: 'red',
} as const;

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
  for (const { start, end, kind } of highlightsOf(sql, tokens)) styles.fill(colors[COLOR_NAMES[kind]], start, end);
  const [first] = tokens;
  if (first?.kind === 'word' && parseBuiltin(first.text)) styles.fill(colors.green, first.start, first.end);
  for (const { start } of cursor === undefined ? [] : bracketsAt(tokens, cursor)) styles[start] = colors.underline;
  return styles;
}
