import type { Dialect } from '../settings.ts';
import { type Token, textOf, tokenize } from './lexer.ts';

export interface SplitScript {
  /** Those that end in a semicolon, without it. */
  readonly complete: readonly string[];
  /** The statement after the last semicolon, unless there are only comments. */
  readonly rest: string | undefined;
}

export function splitStatements(script: string, dialect: Dialect = 'standard'): SplitScript {
  const complete: string[] = [];
  let pending: Token[] = [];
  for (const token of tokenize(script, dialect)) {
    if (token.text !== ';') {
      pending.push(token);
    } else if (pending.length > 0) {
      complete.push(textOf(script, pending));
      pending = [];
    }
  }
  return { complete, rest: pending.length > 0 ? script.slice(pending[0]?.start) : undefined };
}
