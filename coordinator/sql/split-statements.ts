import type { Dialect } from '../settings.ts';
import { type Token, textOf, tokenize } from './lexer.ts';

export interface ScriptStatement {
  readonly sql: string;
  /** The statement's offset in the script. */
  readonly start: number;
  /** In the shell, `\G` asks for one value a line. The last statement may have no ending. */
  readonly ending: ';' | '\\G' | undefined;
  readonly isLast: boolean;
}

function endingAt(token: Token | undefined, next: Token | undefined, takesG: boolean): ScriptStatement['ending'] {
  if (token?.text === ';') return ';';
  return takesG && token?.text === '\\' && next?.text === 'G' && next.start === token.end ? '\\G' : undefined;
}

/** Cuts each statement only when the one before has run, as `SET dialect` changes where a string ends. */
export function* statementsOf(
  script: string,
  currentDialect: () => Dialect,
  takesG = false,
): Generator<ScriptStatement> {
  for (let offset = 0; offset < script.length; ) {
    const [dialect, text, base] = [currentDialect(), script.slice(offset), offset];
    const tokens = tokenize(text, dialect);
    const last = tokens.findLastIndex((token) => token.text !== ';');
    for (let first = 0, index = 0; currentDialect() === dialect; index++) {
      if (first > last) return;
      const ending = endingAt(tokens[index], tokens[index + 1], takesG);
      if (!ending && index < tokens.length) continue;
      const own = tokens.slice(first, index);
      first = index + (ending?.length ?? 0);
      index = first - 1;
      offset = base + (tokens[index] as Token).end;
      if (own[0]) yield { sql: textOf(text, own), start: base + own[0].start, ending, isLast: first > last };
      if (!ending) return;
    }
  }
}

/** `complete` are the statements that end in a semicolon, and `rest` is a last one that does not. */
export function splitStatements(
  script: string,
  dialect: Dialect = 'standard',
): { readonly complete: readonly string[]; readonly rest: string | undefined } {
  const statements = [...statementsOf(script, () => dialect)];
  const open = statements.find(({ ending }) => !ending);
  return {
    complete: statements.filter(({ ending }) => ending).map(({ sql }) => sql),
    rest: open && script.slice(open.start),
  };
}

/** The tokens of the statement in which a position lies, without its semicolon. */
export function statementAt(script: string, position: number, dialect: Dialect): Token[] {
  const tokens = tokenize(script, dialect);
  const start = tokens.findLastIndex(({ text, end }) => text === ';' && end <= position) + 1;
  const end = tokens.findIndex(({ text }, index) => text === ';' && index >= start);
  return tokens.slice(start, end < 0 ? undefined : end);
}
