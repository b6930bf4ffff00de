import { type Dialect, type Token, tokenize } from '../../coordinator/index.ts';

export interface ScriptStatement {
  readonly sql: string;
  /** Its place in the script. */
  readonly start: number;
  /** `\G` asks for one value a line. The last statement may have no ending. */
  readonly ending: ';' | '\\G' | undefined;
}

function endingAt(token: Token, next: Token | undefined): ScriptStatement['ending'] {
  if (token.text === ';') return ';';
  return token.text === '\\' && next?.text === 'G' && next.start === token.end ? '\\G' : undefined;
}

/** Cuts each statement only when the one before has run, as `SET dialect` changes where a string ends. */
export function* statementsOf(script: string, currentDialect: () => Dialect): Generator<ScriptStatement> {
  for (let offset = 0, isDone = false; !isDone; ) {
    const dialect = currentDialect();
    const [text, base] = [script.slice(offset), offset];
    const tokens = tokenize(text, dialect);
    let first: Token | undefined;
    const statement = (last: Token | undefined, ending?: ScriptStatement['ending']): ScriptStatement[] =>
      first ? [{ sql: text.slice(first.start, last?.end), start: base + first.start, ending }] : [];
    isDone = true;
    for (let index = 0; isDone && index < tokens.length; index++) {
      const token = tokens[index] as Token;
      const ending = endingAt(token, tokens[index + 1]);
      if (!ending) {
        first ??= token;
        continue;
      }
      yield* statement(tokens[index - 1], ending);
      first = undefined;
      index += ending.length - 1;
      offset = base + token.start + ending.length;
      isDone = currentDialect() === dialect;
    }
    yield* statement(tokens.at(-1));
  }
}

/** Whether the script may need the table `_`: it names it, or runs what does. */
export function mayReadLastResult(script: string, dialect: Dialect): boolean {
  if (!/(?<![\w$])_(?![\w$])|\b(export|source|src)\b/i.test(script)) return false;
  return tokenize(script, dialect).some(({ text }, index, tokens) => {
    const startsStatement = index === 0 || tokens[index - 1]?.text === ';';
    const hasOwnQuery = tokens[index + 1]?.kind === 'string' && /^[a-z(]/i.test(tokens[index + 2]?.text ?? '');
    return /^["`]?_["`]?$/.test(text) || (startsStatement && /^(export|source|src)$/i.test(text) && !hasOwnQuery);
  });
}
