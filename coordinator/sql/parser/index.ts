import { invalid, SpringbokError } from '../../../base/index.ts';
import type { Dialect } from '../../settings.ts';
import { isWord, type Token, tokenize } from '../lexer.ts';
import { afterWithClause, startsQuery } from '../spellings.ts';
import { describesHistory } from '../time-travel.ts';
import { parseAlter, parseComment } from './parse-alter.ts';
import { parseDelete, parseMerge, parseOptimize, parseUpdate } from './parse-change.ts';
import { parseCopy } from './parse-copy.ts';
import { parseCreate } from './parse-create.ts';
import { parseDrop, parseTruncate } from './parse-drop.ts';
import { parseInsert } from './parse-insert.ts';
import { parseAttach, parseDetach, parseDiscard, parseKill, parseReset, parseSet, parseUse } from './parse-session.ts';
import { describesAsQuery, parseDescribe, parseShow } from './parse-show.ts';
import { parseAnalyze, parseCompute, parseRefresh } from './parse-statistics.ts';
import type { Statement } from './statement.ts';
import { TokenReader } from './token-reader.ts';

/** Reads what follows a statement's first word. */
type Production = (reader: TokenReader) => Statement;

function unsupported(advice?: string): Production {
  return ({ tokens }) => {
    const refusal = `${tokens[0]?.text.toUpperCase()} statements are not supported`;
    throw new SpringbokError('UNSUPPORTED', advice ? `${refusal}. ${advice}` : refusal);
  };
}

/** The statements that a WITH clause may come before. */
const AFTER_WITH: Readonly<Record<string, (reader: TokenReader, withClause: readonly Token[]) => Statement>> = {
  ...{ INSERT: parseInsert, DELETE: parseDelete, UPDATE: parseUpdate, MERGE: parseMerge },
};

const controlsTransaction = unsupported('Each statement is a transaction of its own');

/** By a statement's first word. Any other word starts a query, which is the kernel's to accept or refuse. */
export const GRAMMAR: Record<string, Production> = {
  ...{ EXPLAIN: parseExplain, INSERT: parseInsert, COPY: parseCopy },
  ...{ SET: parseSet, RESET: parseReset, UNSET: parseReset, USE: parseUse, DISCARD: parseDiscard },
  ...{ ATTACH: parseAttach, DETACH: parseDetach, KILL: parseKill },
  ...{ CREATE: parseCreate, ALTER: parseAlter, DROP: parseDrop, TRUNCATE: parseTruncate, COMMENT: parseComment },
  ...{ COMPUTE: parseCompute, ANALYZE: parseAnalyze, REFRESH: parseRefresh },
  INVALIDATE: (reader) => parseRefresh(reader, 'METADATA'),
  MSCK: (reader) => parseRefresh(reader, 'REPAIR'),
  ...{ SHOW: parseShow, DESCRIBE: parseDescribe, DESC: parseDescribe },
  ...{ DELETE: parseDelete, UPDATE: parseUpdate, MERGE: parseMerge, OPTIMIZE: parseOptimize },
  UPSERT: unsupported('Use MERGE INTO, which names the key'),
  ...Object.fromEntries(['BEGIN', 'START', 'COMMIT', 'ROLLBACK'].map((word) => [word, controlsTransaction])),
  LOAD: unsupported("To add a file's rows to a table, use INSERT INTO table SELECT * FROM 'file'"),
  ...Object.fromEntries(['INSTALL', 'PRAGMA', 'CALL', 'GRANT', 'REVOKE'].map((word) => [word, unsupported()])),
};

/** For a write, the plan is that of its rows, which ANALYZE does not take. */
function parseExplain(reader: TokenReader): Statement {
  const analyze = reader.accept('ANALYZE', 'ANALYSE') !== undefined;
  const isExplainable =
    startsQuery(reader.next) || reader.sees('INSERT', 'CREATE', 'COPY', 'DELETE', 'UPDATE', 'MERGE', 'OPTIMIZE');
  const tokens = reader.rest;
  const statement = isExplainable ? readStatement(reader) : undefined;
  if (statement && !analyze && ('clauses' in statement || statement.kind === 'optimize'))
    return { kind: 'explainChange', statement };
  const explained = statement?.kind === 'describe' ? reader.queryOf(tokens) : statement;
  const { query, queryEdits = [] } = explained && 'query' in explained ? explained : {};
  if (statement && query && (!analyze || statement.kind === 'query' || statement.kind === 'describe'))
    return { kind: 'explain', statement, analyze, query, queryEdits };
  reader.form = 'EXPLAIN [ANALYZE] query, EXPLAIN INSERT|UPDATE|DELETE|MERGE ... or EXPLAIN CREATE TABLE ... AS query';
  return reader.expected('a query');
}

function readStatement(reader: TokenReader): Statement {
  const tokens = reader.rest;
  const start = afterWithClause(tokens);
  const [, write] = Object.entries(AFTER_WITH).find(([word]) => start > 0 && isWord(tokens[start], word)) ?? [];
  if (write) return write(reader, reader.take(start + 1).slice(0, -1));
  const word = tokens[0]?.kind === 'word' ? tokens[0].text.toUpperCase() : '';
  const production = Object.hasOwn(GRAMMAR, word) ? GRAMMAR[word] : undefined;
  if (!production || describesHistory(tokens) || describesAsQuery(tokens, reader.dialect))
    return { kind: 'query', ...reader.query() };
  reader.take(1);
  return production(reader);
}

/** The one parser of statements. The queries inside them stay text, for the dialect's rewrites and the kernel. */
export function parseStatement(sql: string, dialect: Dialect): Statement {
  const all = tokenize(sql, dialect);
  const tokens = all.slice(0, all.findLastIndex(({ text }) => text !== ';') + 1);
  if (tokens.length === 0 || tokens.some(({ text }) => text === ';'))
    invalid(`Expected one statement, and found ${tokens.length > 0 ? 'several' : 'none'}`);
  const reader = new TokenReader(sql, tokens, dialect);
  const statement = readStatement(reader);
  if (reader.next) reader.expected('the end of the statement');
  return statement;
}
