import { invalid } from '../../../base/index.ts';
import type { Edit } from '../edited-sql.ts';
import { closingBracket, isBracketed, splitAtCommas, type Token, textOf } from '../lexer.ts';
import { startsQuery } from '../spellings.ts';
import { mixedColumnEdits } from './mixed-values.ts';
import type { Insert, Statement } from './statement.ts';
import type { TokenReader } from './token-reader.ts';

const FORM = 'INSERT INTO|OVERWRITE [TABLE] name [(columns)] [PARTITION (key = value, key)] SELECT ...|VALUES ...';

/** `tokens` follow VALUES. Impala lets all the rows stand in one more pair of brackets. */
function valuesEdits(sql: string, tokens: readonly Token[]): Edit[] {
  const inner = tokens.slice(1, -1);
  const isRow = (row: readonly Token[]): boolean =>
    isBracketed(row) && !startsQuery(row[1]) && splitAtCommas(row.slice(1, -1)).length > 1;
  if (!isBracketed(tokens) || inner.length === 0 || !splitAtCommas(inner).every(isRow))
    return mixedColumnEdits(sql, tokens);
  const brackets = [tokens[0], tokens.at(-1)] as Token[];
  return [...brackets.map(({ start, end }) => ({ start, end, replacement: ' ' })), ...mixedColumnEdits(sql, inner)];
}

function skipHints(reader: TokenReader): void {
  while (reader.sees('[ SHUFFLE', '[ NOSHUFFLE', '[ CLUSTERED', '[ NOCLUSTERED'))
    reader.take(closingBracket(reader.rest, 0) + 1);
}

function readColumnNames(reader: TokenReader): string[] | undefined {
  return reader.sees('(') && !startsQuery(reader.rest[1]) ? reader.list(() => reader.name()) : undefined;
}

function readPartitionKey(reader: TokenReader): Insert['partition'][number] {
  const [depth = 0, name] = [reader.next?.depth, reader.name()];
  if (!reader.accept('=')) return { name };
  const length = reader.rest.findIndex((token) => token.depth < depth || (token.depth === depth && token.text === ','));
  return { name, value: length > 0 ? textOf(reader.sql, reader.take(length)) : reader.expected('a value') };
}

/** `withClause` is what came before INSERT. */
export function parseInsert(reader: TokenReader, withClause: readonly Token[] = []): Statement {
  reader.form = FORM;
  skipHints(reader);
  const overwrites = reader.expect('OVERWRITE INTO', 'OVERWRITE', 'INTO') !== 'INTO';
  reader.accept('TABLE');
  if (reader.rest[reader.sees('DIRECTORY') ? 1 : 0]?.kind === 'string')
    invalid("Syntax error. INSERT needs a table. To write to a path: COPY (query) TO 'folder' (APPEND) or (OVERWRITE)");
  const [table, listed] = [reader.path(), readColumnNames(reader)];
  const partition = reader.accept('PARTITION') ? reader.list(() => readPartitionKey(reader)) : [];
  const columns = listed ?? (reader.accept('BY NAME') ? 'byName' : readColumnNames(reader));
  reader.accept('BY POSITION');
  skipHints(reader);
  if (!startsQuery(reader.next)) reader.expected('a query');

  const { sql } = reader;
  const edits = reader.sees('VALUES') ? valuesEdits(sql, reader.rest.slice(1)) : [];
  const isWrapped = withClause.length > 0 && !reader.sees('SELECT');
  const body = reader.take();
  const [first, last] = [withClause[0] ?? body[0], body.at(-1)] as [Token, Token];
  const afterWith = withClause.at(-1)?.end;
  if (afterWith)
    edits.push({ start: afterWith, end: body[0]?.start ?? 0, replacement: isWrapped ? ' SELECT * FROM (' : ' ' });
  if (isWrapped) edits.push({ start: last.end, end: last.end, replacement: ') AS inserted' });
  return { kind: 'insert', table, overwrites, columns, partition, ...reader.queryOf([first, last], '', edits) };
}
