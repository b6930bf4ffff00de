import { SpringbokError } from '../../../base/index.ts';
import type { Dialect } from '../../settings.ts';
import { isWord, type Token, textOf, tokenize, unquote } from '../lexer.ts';
import { afterWithClause, startsQuery } from '../spellings.ts';
import { parseInsert } from './parse-insert.ts';

export type Statement =
  | { readonly kind: 'query'; readonly sql: string }
  | { readonly kind: 'write'; readonly sql: string }
  | { readonly kind: 'explain'; readonly sql: string; readonly analyze: boolean }
  /** Without a value, it resets. */
  | { readonly kind: 'set'; readonly name: string; readonly value: string | undefined }
  | { readonly kind: 'attach'; readonly name: string; readonly url: string }
  | { readonly kind: 'detach'; readonly name: string }
  | { readonly kind: 'showSettings' | 'showQueries' }
  | { readonly kind: 'kill'; readonly id: string }
  /** Shows or changes the catalog. */
  | { readonly kind: 'ddl'; readonly sql: string };

/** The statement is not echoed, as it may hold a password. */
function expected(form: string): never {
  throw new SpringbokError('INVALID_QUERY', `Syntax error. The form is: ${form}`);
}

const isName = (token: Token | undefined): token is Token => token?.kind === 'word' || token?.kind === 'name';

function parseSet(sql: string, tokens: readonly Token[]): Statement {
  const [name, equals, ...value] = tokens;
  if (!name || (isWord(name, 'ALL') && !equals)) return { kind: 'showSettings' };
  if (isWord(name, 'TIME') && isWord(equals, 'ZONE') && value[0])
    return { kind: 'set', name: 'timezone', value: unquote(value[0]) };
  if (!isName(name) || !(equals?.text === '=' || isWord(equals, 'TO')) || !value[0]) expected('SET name = value');
  return { kind: 'set', name: unquote(name), value: value.length === 1 ? unquote(value[0]) : textOf(sql, value) };
}

function parseAttach(tokens: readonly Token[]): Statement {
  const [url, as, name, ...options] = isWord(tokens[0], 'DATABASE') ? tokens.slice(1) : tokens;
  // DuckDB's options say only what holds anyway.
  const isKnown = /^(\((TYPE SQLITE|READ_ONLY)(,(TYPE SQLITE|READ_ONLY))?\))?$/i.test(
    options
      .map(({ text }) => text)
      .join(' ')
      .replace(/ ?([(,)]) ?/g, '$1'),
  );
  if (url?.kind !== 'string' || !isWord(as, 'AS') || !isName(name) || !isKnown) expected("ATTACH 'url' AS name");
  return { kind: 'attach', name: unquote(name), url: unquote(url) };
}

function parseKill([subject, id, extra]: readonly Token[]): Statement {
  if (!isWord(subject, 'QUERY') || id?.kind !== 'string' || extra) expected("KILL QUERY 'id'");
  return { kind: 'kill', id: unquote(id) };
}

const DDL_WORDS = [
  ...['CREATE', 'ALTER', 'DROP', 'TRUNCATE', 'COMMENT', 'USE', 'SHOW', 'DISCARD'],
  ...['COMPUTE', 'ANALYZE', 'REFRESH', 'INVALIDATE', 'MSCK'],
];

const NO_ROW_CHANGES = 'Files are not changed in place: use INSERT OVERWRITE';
const NO_TRANSACTIONS = 'Each statement is a transaction of its own';
const UNSUPPORTED: Readonly<Record<string, string>> = {
  ...{ UPDATE: NO_ROW_CHANGES, DELETE: NO_ROW_CHANGES, MERGE: NO_ROW_CHANGES, UPSERT: NO_ROW_CHANGES },
  ...{ BEGIN: NO_TRANSACTIONS, START: NO_TRANSACTIONS, COMMIT: NO_TRANSACTIONS, ROLLBACK: NO_TRANSACTIONS },
  ...{
    LOAD: "To add a file's rows to a table, use INSERT INTO table SELECT * FROM 'file'",
    INSTALL: '',
    PRAGMA: '',
    CALL: '',
  },
  ...{ GRANT: '', REVOKE: '' },
};

/** `DESCRIBE` of a query, and of a table in the standard dialect, is a query that the kernel answers. */
function describesTable([first, second, third]: readonly Token[], dialect: Dialect): boolean {
  if (!isWord(first, 'DESCRIBE', 'DESC')) return false;
  const hasQualifier = isWord(second, 'FORMATTED', 'EXTENDED', 'DATABASE', 'SCHEMA') && isName(third);
  return hasQualifier || dialect === 'impala';
}

const isInsert = (tokens: readonly Token[]): boolean => isWord(tokens[afterWithClause(tokens)], 'INSERT');

/** The query that EXPLAIN shows. For a write that is the query of its rows, which ANALYZE does not take. */
function explainedQuery(sql: string, tokens: readonly Token[], analyze: boolean, dialect: Dialect): string | undefined {
  if (isInsert(tokens)) return analyze ? undefined : parseInsert(textOf(sql, tokens), dialect).query;
  const start =
    isWord(tokens[0], 'CREATE') && !analyze
      ? tokens.findIndex((token, index) => token.depth === 0 && isWord(tokens[index - 1], 'AS') && startsQuery(token))
      : 0;
  return startsQuery(tokens[start]) ? textOf(sql, tokens.slice(start)) : undefined;
}

export function parseStatement(sql: string, dialect: Dialect): Statement {
  const all = tokenize(sql, dialect);
  const tokens = all.slice(0, all.findLastIndex(({ text }) => text !== ';') + 1);
  const [first, ...rest] = tokens;
  if (!first || tokens.some(({ text }) => text === ';')) {
    throw new SpringbokError('INVALID_QUERY', `Expected one statement, and found ${first ? 'several' : 'none'}`);
  }
  const text = sql.slice(0, tokens.at(-1)?.end);
  if (isWord(first, 'EXPLAIN')) {
    const analyze = isWord(rest[0], 'ANALYZE', 'ANALYSE');
    const query = explainedQuery(sql, rest.slice(Number(analyze)), analyze, dialect);
    return query
      ? { kind: 'explain', sql: query, analyze }
      : expected('EXPLAIN [ANALYZE] query, EXPLAIN INSERT ... query or EXPLAIN CREATE TABLE ... AS query');
  }
  if (isInsert(tokens) || isWord(first, 'COPY')) return { kind: 'write', sql: text };
  if (isWord(first, 'SET')) return parseSet(sql, rest);
  if (isWord(first, 'SHOW') && isWord(rest[0], 'QUERIES') && rest.length === 1) return { kind: 'showQueries' };
  if (isWord(first, ...DDL_WORDS) || describesTable(tokens, dialect)) return { kind: 'ddl', sql: text };
  if (isWord(first, 'KILL')) return parseKill(rest);
  if (isWord(first, 'ATTACH')) return parseAttach(rest);
  if (isWord(first, 'RESET', 'UNSET', 'DETACH')) {
    const name = rest.length === 1 && isName(rest[0]) ? unquote(rest[0]) : expected(`${first.text.toUpperCase()} name`);
    return isWord(first, 'DETACH') ? { kind: 'detach', name } : { kind: 'set', name, value: undefined };
  }
  const word = first.text.toUpperCase();
  if (Object.hasOwn(UNSUPPORTED, word)) {
    throw new SpringbokError(
      'UNSUPPORTED',
      [`${word} statements are not supported`, UNSUPPORTED[word]].filter(Boolean).join('. '),
    );
  }
  // Anything else is the kernel parser's to accept, or to complain about.
  return { kind: 'query', sql: text };
}
