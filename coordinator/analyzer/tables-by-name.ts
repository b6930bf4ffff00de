import { invalid, quoteName, quoteText } from '../../base/index.ts';
import { formatWithExtension, isRestricted } from '../../connectors/index.ts';
import type { Edit } from '../sql/edited-sql.ts';
import { isPath, tokenize } from '../sql/lexer.ts';
import { isReserved } from '../sql/spellings.ts';
import { type FunctionTarget, findTableReferences, HISTOGRAM_ROWS } from '../sql/table-references.ts';
import type { Evaluator } from './environment.ts';
import { valueOfArgument } from './table-functions.ts';

// The kernel would look up the tables of these functions in its own catalog, which has none of ours.

const NAMES = ['query', 'query_table', 'histogram', 'histogram_values'];
const MAY_CALL = new RegExp(`\\b(${NAMES.join('|')})"?\\s*\\(`, 'i');
const MAX_TABLES = 1000;

/** `shop.orders` is a table, and `orders.csv` a file. `shop.tab` is more often a table. */
function isFileName(name: string): boolean {
  const extension = /\.(\w+)$/.exec(name.toLowerCase())?.[1] ?? '';
  return (
    ['gz', 'zst', 'bz2'].includes(extension) || (extension !== 'tab' && formatWithExtension(extension) !== undefined)
  );
}

function refuse({ name }: FunctionTarget, form: string): never {
  invalid(`${name} takes ${form}`);
}

/** A table as FROM names it, if the text is a name with or without dots. */
function nameIn(text: string): string | undefined {
  const tokens = tokenize(text);
  // A name in quotes may also be a folder, so only a reserved word gets them.
  return isPath(tokens)
    ? tokens.map((token) => (isReserved(token) ? quoteName(token.text) : token.text)).join('')
    : undefined;
}

async function tablesOf(argument: string, target: FunctionTarget, evaluator: Evaluator): Promise<string[]> {
  const written = nameIn(argument);
  if (written) return [written];
  const names = [await valueOfArgument(argument, target, evaluator)].flat();
  if (names.length === 0 || !names.every((name) => typeof name === 'string')) refuse(target, 'the name of a table');
  if (names.length > MAX_TABLES) refuse(target, `at most ${MAX_TABLES} tables`);
  return names.map((name) => (isFileName(name) ? undefined : nameIn(name)) ?? quoteText(name));
}

async function queryOf(target: FunctionTarget, evaluator: Evaluator): Promise<string> {
  const { name, positional, named } = target;
  const [first = named.find(([key]) => key === 'source')?.[1] ?? refuse(target, 'an argument'), ...rest] = positional;
  if (name === 'query') {
    const query = await valueOfArgument(first, target, evaluator);
    if (typeof query !== 'string' || rest.length + named.length > 0) refuse(target, 'the text of a query');
    await evaluator.binder.parse(query, evaluator.context.statement);
    return query.slice(0, tokenize(query).findLast(({ text }) => text !== ';')?.end);
  }
  if (name === 'query_table' && (rest.length > 1 || named.length > 0))
    refuse(target, 'a name or a list of names, and whether to match their columns by name');
  const isByName = name === 'query_table' && rest[0] && (await valueOfArgument(rest[0], target, evaluator)) === true;
  const tables = await tablesOf(first, target, evaluator);
  const rows = tables.map((table) => `FROM ${table}`).join(isByName ? ' UNION ALL BY NAME ' : ' UNION ALL ');
  if (name === 'query_table') return rows;
  const options = named.flatMap(([key, value]) => (key === 'source' ? [] : [`${quoteName(key)} := ${value}`]));
  return `WITH ${HISTOGRAM_ROWS} AS (${rows}) FROM ${name}(${[HISTOGRAM_ROWS, ...rest, ...options].join(', ')})`;
}

/** Spells out the first table function that names a table in an argument, so that the table is resolved as any other. */
export async function nextTableByName(sql: string, evaluator: Evaluator): Promise<Edit | undefined> {
  if (!MAY_CALL.test(sql)) return undefined;
  const syntax = await evaluator.binder.parse(sql, evaluator.context.statement);
  // On a server, computed text would get round the limit on a statement's size, so `query` stays closed there.
  const isOurs = (name: string): boolean =>
    NAMES.includes(name) && !(name === 'query' && isRestricted(evaluator.context.access));
  for (const { start, end, target } of findTableReferences(sql, syntax, isOurs)) {
    if (target.kind !== 'function' || target.positional[0] === HISTOGRAM_ROWS) continue;
    return { start, end, replacement: `(${await queryOf(target, evaluator)})` };
  }
  return undefined;
}
