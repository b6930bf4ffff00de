import { SpringbokError } from '../../kernel/index.ts';
import type { Dialect } from '../settings.ts';
import { isWord, type Token, textOf, tokenize, unquote } from './lexer.ts';
import { startsQuery } from './spellings.ts';

export type Statement =
  | { readonly kind: 'query'; readonly sql: string }
  | { readonly kind: 'write'; readonly sql: string }
  | { readonly kind: 'explain'; readonly sql: string; readonly analyze: boolean }
  /** Without a value, it resets. */
  | { readonly kind: 'set'; readonly name: string; readonly value: string | undefined }
  | { readonly kind: 'attach'; readonly name: string; readonly url: string }
  | { readonly kind: 'detach'; readonly name: string }
  | { readonly kind: 'showSettings' | 'showSources' | 'showQueries' }
  | { readonly kind: 'kill'; readonly id: string }
  | { readonly kind: 'showTables'; readonly prefix: readonly string[] }
  | { readonly kind: 'showFiles'; readonly location: string };

/** The statement is not echoed, as it may hold a password. */
function expected(form: string): never {
  throw new SpringbokError('INVALID_QUERY', `Syntax error. The form is: ${form}`);
}

const isName = (token: Token | undefined): token is Token => token?.kind === 'word' || token?.kind === 'name';

function dottedName(tokens: readonly Token[]): string[] | undefined {
  const isValid =
    tokens.length % 2 === 1 && tokens.every((token, i) => (i % 2 === 0 ? isName(token) : token.text === '.'));
  return isValid ? tokens.filter(isName).map(unquote) : undefined;
}

function parseSet(sql: string, tokens: readonly Token[]): Statement {
  const [name, equals, ...value] = tokens;
  if (!name || (isWord(name, 'ALL') && !equals)) return { kind: 'showSettings' };
  if (isWord(name, 'TIME') && isWord(equals, 'ZONE') && value[0])
    return { kind: 'set', name: 'timezone', value: unquote(value[0]) };
  if (!isName(name) || !(equals?.text === '=' || isWord(equals, 'TO')) || !value[0]) expected('SET name = value');
  return { kind: 'set', name: unquote(name), value: value.length === 1 ? unquote(value[0]) : textOf(sql, value) };
}

function parseShow([subject, preposition, ...rest]: readonly Token[]): Statement {
  const place = isWord(preposition, 'IN', 'FROM') ? rest : undefined;
  const path = place && dottedName(place);
  if (isWord(subject, 'SOURCES') && !preposition) return { kind: 'showSources' };
  if (isWord(subject, 'QUERIES') && !preposition) return { kind: 'showQueries' };
  if (isWord(subject, 'TABLES') && (!preposition || path)) return { kind: 'showTables', prefix: path ?? [] };
  if (isWord(subject, 'FILES')) {
    if (!preposition) return { kind: 'showFiles', location: '.' };
    const [dfs, location] = path?.length === 2 ? path : [];
    if (dfs?.toLowerCase() === 'dfs' && location) return { kind: 'showFiles', location };
    if (place?.length === 1 && place[0]) return { kind: 'showFiles', location: unquote(place[0]) };
  }
  return expected("SHOW SOURCES, SHOW QUERIES, SHOW TABLES [IN source[.database]] or SHOW FILES [IN 'path']");
}

function parseAttach(tokens: readonly Token[]): Statement {
  const [url, as, name, extra] = isWord(tokens[0], 'DATABASE') ? tokens.slice(1) : tokens;
  if (url?.kind !== 'string' || !isWord(as, 'AS') || !isName(name) || extra) expected("ATTACH 'url' AS name");
  return { kind: 'attach', name: unquote(name), url: unquote(url) };
}

function parseKill([subject, id, extra]: readonly Token[]): Statement {
  if (!isWord(subject, 'QUERY') || id?.kind !== 'string' || extra) expected("KILL QUERY 'id'");
  return { kind: 'kill', id: unquote(id) };
}

const KNOWN_BUT_UNSUPPORTED =
  /^(ALTER|BEGIN|CALL|COMMIT|COMPUTE|COPY|CREATE|DELETE|DROP|INSERT|INSTALL|INVALIDATE|LOAD|MERGE|PRAGMA|REFRESH|ROLLBACK|TRUNCATE|UPDATE|USE)$/i;

export function parseStatement(sql: string, dialect: Dialect): Statement {
  const all = tokenize(sql, dialect);
  const tokens = all.slice(0, all.findLastIndex(({ text }) => text !== ';') + 1);
  const [first, ...rest] = tokens;
  if (!first || tokens.some(({ text }) => text === ';')) {
    throw new SpringbokError('INVALID_QUERY', `Expected one statement, and found ${first ? 'several' : 'none'}`);
  }
  if (isWord(first, 'EXPLAIN')) {
    const analyze = isWord(rest[0], 'ANALYZE', 'ANALYSE');
    const query = rest.slice(analyze ? 1 : 0);
    return startsQuery(query[0])
      ? { kind: 'explain', sql: textOf(sql, query), analyze }
      : expected('EXPLAIN [ANALYZE] query');
  }
  const isInsert = isWord(first, 'WITH') && tokens.some((token) => token.depth === 0 && isWord(token, 'INSERT'));
  if (isInsert || isWord(first, 'INSERT', 'COPY')) return { kind: 'write', sql: sql.slice(0, tokens.at(-1)?.end) };
  if (isWord(first, 'SET')) return parseSet(sql, rest);
  if (isWord(first, 'SHOW')) return parseShow(rest);
  if (isWord(first, 'KILL')) return parseKill(rest);
  if (isWord(first, 'ATTACH')) return parseAttach(rest);
  if (isWord(first, 'RESET', 'UNSET', 'DETACH')) {
    const name = rest.length === 1 && isName(rest[0]) ? unquote(rest[0]) : expected(`${first.text.toUpperCase()} name`);
    return isWord(first, 'DETACH') ? { kind: 'detach', name } : { kind: 'set', name, value: undefined };
  }
  if (KNOWN_BUT_UNSUPPORTED.test(first.text)) {
    throw new SpringbokError(
      'UNSUPPORTED',
      `${first.text.toUpperCase()} statements are not supported: Springbok only reads`,
    );
  }
  // Anything else is the kernel parser's to accept, or to complain about.
  return { kind: 'query', sql: sql.slice(0, tokens.at(-1)?.end) };
}
