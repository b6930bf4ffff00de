import { SpringbokError } from '../../../base/index.ts';
import type { Dialect } from '../../settings.ts';
import { closingBracket, isWord, splitAtCommas, type Token, textOf, tokenize, unquote } from '../lexer.ts';
import { afterWithClause, startsQuery } from '../spellings.ts';
import { withMixedColumnsAsText } from './mixed-values.ts';

export interface Insert {
  readonly overwrites: boolean;
  /** Which column gets which of the query's: those listed, those of the same names, or else all in their order. */
  readonly columns?: readonly string[] | 'byName' | undefined;
  /** The listed columns are the query's own, as they were when it was first bound. */
  readonly listsOwnColumns?: boolean;
  /** The PARTITION clause. A key without the SQL of a value takes one of the query's last columns. */
  readonly partition: ReadonlyArray<{ readonly name: string; readonly value?: string | undefined }>;
  readonly query: string;
}

const FORM = 'INSERT INTO|OVERWRITE [TABLE] name [(columns)] [PARTITION (key = value, key)] SELECT ...|VALUES ...';
const HINT = /^(no)?(shuffle|clustered)$/i;

function syntaxError(advice = `The form is: ${FORM}`): never {
  throw new SpringbokError('INVALID_QUERY', `Syntax error. ${advice}`);
}

export const isName = (token: Token | undefined): token is Token => token?.kind === 'word' || token?.kind === 'name';

/** Impala lets all the rows stand in one more pair of brackets. */
function valuesOf(sql: string, tokens: readonly Token[]): string {
  const rows = splitAtCommas(tokens.slice(2, -1));
  const isRow = (row: readonly Token[]): boolean =>
    row[0]?.text === '(' &&
    closingBracket(row, 0) === row.length - 1 &&
    !startsQuery(row[1]) &&
    splitAtCommas(row.slice(1, -1)).length > 1;
  const isWrapped = closingBracket(tokens, 1) === tokens.length - 1 && rows.length > 0 && rows.every(isRow);
  return isWrapped ? `VALUES ${textOf(sql, tokens.slice(2, -1))}` : textOf(sql, tokens);
}

export function parseInsert(sql: string, dialect: Dialect): Insert & { readonly table: readonly string[] } {
  const tokens = tokenize(sql, dialect);
  const start = afterWithClause(tokens);
  let next = start + 1;
  const take = (...words: readonly string[]): boolean => {
    const isThere = words.every((word, index) => isWord(tokens[next + index], word));
    if (isThere) next += words.length;
    return isThere;
  };
  const takeList = (): Token[][] => {
    const [open, close] = [next, closingBracket(tokens, next)];
    next = close + 1;
    return tokens[open]?.text === '(' && tokens[close] ? splitAtCommas(tokens.slice(open + 1, close)) : syntaxError();
  };
  const takeHints = (): void => {
    while (tokens[next]?.text === '[' && HINT.test(tokens[next + 1]?.text ?? ''))
      next = closingBracket(tokens, next) + 1;
  };
  const takeColumns = (): string[] | undefined => {
    if (tokens[next]?.text !== '(' || startsQuery(tokens[next + 1])) return undefined;
    return takeList().map(([name, extra]) => (isName(name) && !extra ? unquote(name) : syntaxError()));
  };

  takeHints();
  const overwrites = take('OVERWRITE');
  if (!take('INTO') && !overwrites) syntaxError();
  take('TABLE');
  if (tokens[next]?.kind === 'string' || (isWord(tokens[next], 'DIRECTORY') && tokens[next + 1]?.kind === 'string'))
    syntaxError("INSERT needs a table. To write to a path: COPY (query) TO 'folder' (APPEND) or (OVERWRITE)");
  const table: string[] = [];
  do {
    const name = tokens[next++];
    table.push(isName(name) ? unquote(name) : syntaxError());
  } while (tokens[next]?.text === '.' && ++next);
  let columns: Insert['columns'] = takeColumns();
  const partition = (take('PARTITION') ? takeList() : []).map(([name, equals, ...value]) => {
    if (!isName(name) || (equals && (equals.text !== '=' || value.length === 0))) return syntaxError();
    return { name: unquote(name), value: equals && textOf(sql, value) };
  });
  columns ??= take('BY', 'NAME') ? 'byName' : takeColumns();
  take('BY', 'POSITION');
  takeHints();

  const rest = tokens.slice(next);
  if (!startsQuery(rest[0])) syntaxError();
  const body = isWord(rest[0], 'VALUES') ? withMixedColumnsAsText(valuesOf(sql, rest), dialect) : textOf(sql, rest);
  const lead = textOf(sql, tokens.slice(0, start));
  const query =
    start === 0 ? body : `${lead} ${isWord(rest[0], 'SELECT') ? body : `SELECT * FROM (${body}) AS inserted`}`;
  return { table, overwrites, columns, partition, query };
}
