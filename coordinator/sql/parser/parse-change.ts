import { sameLetters } from '../../../base/index.ts';
import type { Edit } from '../edited-sql.ts';
import { closingBracket, isName, isWord, type Token, unquote } from '../lexer.ts';
import { PlacedError } from '../placed-error.ts';
import { hiddenTableProblem, isReserved, startsQuery } from '../spellings.ts';
import { takeUntil } from './clauses.ts';
import type { Assignment, RowChange, Side, Tokens, WhenClause } from './row-changes.ts';
import type { Statement } from './statement.ts';
import { TokenReader } from './token-reader.ts';

interface NamedTable {
  readonly table: readonly string[];
  readonly name: Tokens;
  readonly alias: string | undefined;
}

/** The words after a table that are no alias, though the kernel does not reserve them. */
const HIVE_CLAUSES = ['MINUS', 'SORT', 'CLUSTER', 'DISTRIBUTE'];

function readAlias(reader: TokenReader): string | undefined {
  const { next } = reader;
  const isAlias = reader.has('AS') || (isName(next) && !isReserved(next) && !isWord(next, 'SET', 'JOIN'));
  return isAlias ? reader.name('an alias') : undefined;
}

function readTable(reader: TokenReader): NamedTable {
  if (reader.next?.kind === 'string')
    reader.unsupported('Only the rows of a table can be changed. CREATE EXTERNAL TABLE makes one of a folder');
  const start = reader.position;
  const table = reader.path();
  return { table, name: reader.tokens.slice(start, reader.position), alias: readAlias(reader) };
}

/** In Impala's joins, the table that is changed is one of those after FROM. */
function findInFrom(target: NamedTable, from: Tokens, { sql, dialect }: TokenReader): NamedTable | undefined {
  if (target.alias !== undefined) return undefined;
  for (const [index, token] of from.entries()) {
    const previous = from[index - 1];
    if (previous && (previous.depth > 0 || !(previous.text === ',' || isWord(previous, 'JOIN')))) continue;
    const start = token.text === '[' ? closingBracket(from, index) + 1 : index;
    if (!isName(from[start])) continue;
    const found = readTable(new TokenReader(sql, from, dialect, start));
    const names = found.alias === undefined ? [found.table.join('.'), found.table.at(-1)] : [found.alias];
    if (names.some((name = '') => sameLetters(name, target.table.join('.')))) return found;
  }
  return undefined;
}

/** The positions within the outermost subquery that holds this one. */
function subqueryAround(tokens: Tokens, inner: number): number[] {
  const open = tokens.findIndex(
    ({ text }, at) => at < inner && text === '(' && startsQuery(tokens[at + 1]) && closingBracket(tokens, at) > inner,
  );
  return open < 0 ? [] : Array.from({ length: closingBracket(tokens, open) - open }, (_, at) => open + at);
}

/** Whether the token may give a table this name: as its alias, or as the end of its own name or path. */
function mayNameTable(tokens: Tokens, at: number, name: string): boolean {
  const [before, token, next] = [tokens[at - 1], tokens[at], tokens[at + 1]];
  const isAliased = isWord(next, 'AS') || (isName(next) && !isReserved(next) && !isWord(next, ...HIVE_CLAUSES));
  if (!token || isAliased || next?.text === '.') return false;
  const text = unquote(token);
  if (isName(token) && sameLetters(text, name)) return true;
  const isPath = token.kind !== 'word' && (isWord(before, 'FROM', 'JOIN') || /[./]/.test(text));
  return isPath && text.split(/[./\\]/).some((part) => sameLetters(part, name));
}

/** A table without an alias gets the last part of its name as one, so `shop.sales.day` must become `sales.day`. */
function shortenedNames({ sql, tokens }: TokenReader, { table, alias }: Pick<NamedTable, 'table' | 'alias'>): Edit[] {
  if (alias !== undefined || table.length < 2) return [];
  const toLast = 2 * table.length - 2;
  const spells = (at: number): boolean =>
    tokens[at - 1]?.text !== '.' &&
    table.every((part, index) => {
      const token = tokens[at + 2 * index];
      return (
        isName(token) && sameLetters(unquote(token), part) && (index === 0 || tokens[at + 2 * index - 1]?.text === '.')
      );
    });
  const hides = (at: number): boolean => mayNameTable(tokens, at, table.at(-1) ?? '') && !spells(at - toLast);
  return tokens.flatMap(({ start }, at): Edit[] => {
    if (!spells(at) || tokens[at + toLast + 1]?.text !== '.') return [];
    if (subqueryAround(tokens, at).some(hides))
      throw new PlacedError(sql, { code: 'INVALID_QUERY', problem: hiddenTableProblem(table), position: start });
    return [{ start, end: (tokens[at + toLast] as Token).start, replacement: '' }];
  });
}

function readColumn(reader: TokenReader): Token {
  reader.name("a column's name");
  return reader.tokens[reader.position - 1] as Token;
}

/** A column after SET, which may have the table's name before it. */
function readSetColumn(reader: TokenReader, { table, alias }: NamedTable): Token {
  const start = reader.position;
  const before = reader.path("a column's name").slice(0, -1).join('.');
  if (['', alias, table.at(-1), table.join('.')].some((name) => name !== undefined && sameLetters(name, before)))
    return reader.tokens[reader.position - 1] as Token;
  reader.position = start;
  return reader.unsupported(
    'SET takes a whole column of the table. For one field, write s = struct_update(s, f := ...)',
  );
}

function readValues(reader: TokenReader, columns: readonly Token[] | undefined): Assignment[] {
  const start = reader.position;
  const values = reader.list(() => takeUntil(reader, 'a value', ','));
  if (!columns || columns.length === values.length)
    return values.map((value, at) => ({ column: columns?.[at], value }));
  reader.position = start;
  return reader.expected('one value for each column');
}

function readAssignments(reader: TokenReader, target: NamedTable, ...ends: readonly string[]): Assignment[] {
  const assignments: Assignment[] = [];
  do {
    if (reader.sees('(')) {
      const columns = reader.list(() => readSetColumn(reader, target));
      reader.expect('=');
      assignments.push(...readValues(reader, columns));
    } else {
      const column = readSetColumn(reader, target);
      reader.expect('=');
      assignments.push({ column, value: takeUntil(reader, 'a value', ',', ...ends) });
    }
  } while (reader.accept(','));
  return assignments;
}

/** Reads the WHERE clause that ends a DELETE or an UPDATE. */
function changeOf(
  reader: TokenReader,
  target: NamedTable,
  from: Tokens,
  clause: WhenClause,
  withClause: Tokens,
  isImpalasForm: boolean,
): RowChange {
  const condition = reader.accept('WHERE') ? takeUntil(reader, 'a condition') : [];
  const joined = findInFrom(target, from, reader);
  // In `DELETE FROM sales USING archive.sales`, Impala's rule would change the archive.
  if (joined && joined.alias === undefined && joined.table.length > target.table.length && !isImpalasForm) {
    const problem = `${target.table.join('.')} may or may not mean ${joined.table.join('.')}. Give each table an alias of its own`;
    throw new PlacedError(reader.sql, { code: 'INVALID_QUERY', problem, position: joined.name[0]?.start ?? 0 });
  }
  const { table, alias = table.at(-1) ?? '' } = joined ?? target;
  return {
    ...{ sql: reader.sql, withClause, table, alias, from, condition, clauses: [clause] },
    tableInFrom: joined && { name: joined.name, hasAlias: joined.alias !== undefined },
    edits: shortenedNames(reader, joined ?? target),
  };
}

export function parseDelete(reader: TokenReader, withClause: Tokens = []): Statement {
  const isJoin = !reader.has('FROM');
  const target = readTable(reader);
  const word = isJoin ? reader.accept('FROM', 'USING') : reader.accept('USING');
  const from = word ? takeUntil(reader, 'a table', 'WHERE') : [];
  const clause: WhenClause = { side: 'both', action: 'delete', assignments: [] };
  return { kind: 'delete', ...changeOf(reader, target, from, clause, withClause, word === 'FROM') };
}

export function parseUpdate(reader: TokenReader, withClause: Tokens = []): Statement {
  const target = readTable(reader);
  reader.expect('SET');
  const assignments = readAssignments(reader, target, 'FROM', 'WHERE');
  const from = reader.accept('FROM') ? takeUntil(reader, 'a table', 'WHERE') : [];
  const clause: WhenClause = { side: 'both', action: 'update', assignments };
  return { kind: 'update', ...changeOf(reader, target, from, clause, withClause, reader.dialect === 'impala') };
}

const SIDES = {
  MATCHED: 'both',
  'NOT MATCHED BY SOURCE': 'target',
  'NOT MATCHED BY TARGET': 'source',
  'NOT MATCHED': 'source',
} as const satisfies Record<string, Side>;

function readWhenClause(reader: TokenReader, target: NamedTable): WhenClause {
  reader.expect('WHEN');
  const side = SIDES[reader.expect(...(Object.keys(SIDES) as Array<keyof typeof SIDES>))];
  const condition = reader.accept('AND') && takeUntil(reader, 'a condition', 'THEN');
  reader.expect('THEN');
  const word = reader.expect(...(side === 'source' ? ['INSERT'] : ['UPDATE SET', 'DELETE']), 'DO NOTHING');
  const head = { side, condition };
  if (word === 'DELETE' || word === 'DO NOTHING')
    return { ...head, action: word === 'DELETE' ? 'delete' : 'nothing', assignments: [] };
  const action = word === 'INSERT' ? 'insert' : 'update';
  if (side !== 'target' && reader.accept('*')) return { ...head, action, assignments: '*' };
  if (action === 'update') return { ...head, action, assignments: readAssignments(reader, target, 'WHEN') };
  const columns = reader.sees('(') ? reader.list(() => readColumn(reader)) : undefined;
  reader.expect('VALUES');
  return { ...head, action, assignments: readValues(reader, columns) };
}

/** Takes one table, path, table function or subquery, with its alias. A path or a subquery has no name. */
function readSource(reader: TokenReader): Pick<NamedTable, 'table' | 'alias'> {
  const skipBrackets = (): void => void (reader.sees('(') && reader.take(closingBracket(reader.rest, 0) + 1));
  const table = isName(reader.next) ? reader.path() : [];
  if (table.length === 0 && !reader.sees('(')) reader.string();
  skipBrackets();
  // The expression of a FOR SYSTEM_TIME clause ends where the alias starts.
  if (reader.accept('FOR')) {
    const clause = takeUntil(reader, 'SYSTEM_TIME', 'ON');
    const [before, last] = clause.slice(-2);
    if (isName(last) && !isWord(before, 'OF') && (before?.kind !== 'symbol' || before.text === ')')) reader.position--;
  }
  const alias = readAlias(reader);
  skipBrackets();
  return { table, alias };
}

export function parseMerge(reader: TokenReader, withClause: Tokens = []): Statement {
  reader.expect('INTO');
  const target = readTable(reader);
  reader.expect('USING');
  const start = reader.position;
  const source = readSource(reader);
  const from = reader.tokens.slice(start, reader.position);
  reader.expect('ON');
  const condition = takeUntil(reader, 'a condition', 'WHEN');
  const clauses: WhenClause[] = [];
  do {
    const position = reader.position;
    const clause = readWhenClause(reader, target);
    if (clauses.some(({ side, condition: own }) => side === clause.side && !own)) {
      reader.position = position;
      reader.expected('no further clause for these rows, as an earlier one has no condition');
    }
    clauses.push(clause);
  } while (reader.next);
  const { table, alias = table.at(-1) ?? '' } = target;
  return {
    ...{ kind: 'merge', sql: reader.sql, withClause, table, alias, from, condition, clauses },
    sourceAlias: source.alias ?? source.table.at(-1),
    edits: [...shortenedNames(reader, target), ...shortenedNames(reader, source)],
  };
}

export function parseOptimize(reader: TokenReader): Statement {
  reader.form = 'OPTIMIZE TABLE name [(FILE_SIZE_THRESHOLD_MB = n)]';
  reader.accept('TABLE');
  const table = reader.path();
  if (!reader.accept('(')) return { kind: 'optimize', table, thresholdMiB: undefined };
  reader.expect('FILE_SIZE_THRESHOLD_MB =');
  const thresholdMiB = Number(reader.constant() ?? Number.NaN);
  if (!(thresholdMiB >= 0)) reader.expected('a size');
  reader.expect(')');
  return { kind: 'optimize', table, thresholdMiB };
}
