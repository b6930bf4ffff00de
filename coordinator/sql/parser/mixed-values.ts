import type { Edit } from '../edited-sql.ts';
import { closingBracket, isBracketed, isWord, splitAtCommas, type Token, textOf, unquote } from '../lexer.ts';

// The kernel gives each column of VALUES one type before the table's is heard of: beside 1.5 the string '007' becomes
// 7.0, and beside 1e0 a long integer is rounded. So a column of several kinds goes on as text, which is checked.

type Kind = 'null' | 'string' | 'integer' | 'decimal' | 'double' | 'date' | 'timestamp' | 'expression';

const NUMBERS: readonly Kind[] = ['integer', 'decimal', 'double'];
const PLAIN_NUMBER = /^-?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;

const spelling = (cell: readonly Token[]): string => cell.map(({ text }) => text).join('');

/** A parameter that is an integer comes in brackets. */
function withoutBrackets(cell: Token[]): Token[] {
  const inner = cell.slice(1, -1);
  return cell[0]?.text === '(' && cell.at(-1)?.text === ')' && inner.length < 3 && PLAIN_NUMBER.test(spelling(inner))
    ? inner
    : cell;
}

function kindOf(cell: readonly Token[]): Kind {
  const [first, second] = cell;
  if (cell.length === 1 && isWord(first, 'NULL')) return 'null';
  if (cell.length === 1 && first?.kind === 'string') return /^[xb]/i.test(first.text) ? 'expression' : 'string';
  if (cell.length === 2 && second?.kind === 'string' && isWord(first, 'DATE', 'TIMESTAMP'))
    return isWord(first, 'DATE') ? 'date' : 'timestamp';
  const text = cell.length === 1 || first?.text === '-' ? spelling(cell) : '';
  if (cell.length > 2 || !PLAIN_NUMBER.test(text)) return 'expression';
  return /e/i.test(text) ? 'double' : text.includes('.') ? 'decimal' : 'integer';
}

/** An expression may be bytes or nested, whose text is not its value, unless it stands beside a number. */
function isMixed(cells: ReadonlyArray<readonly Token[]>): boolean {
  const kinds = new Set<Kind>(cells.map(kindOf).filter((kind) => kind !== 'null'));
  return kinds.size > 1 && (!kinds.has('expression') || NUMBERS.some((kind) => kinds.has(kind)));
}

function asText(sql: string, cell: readonly Token[]): Edit[] {
  const kind = kindOf(cell);
  if (kind === 'null' || kind === 'string') return [];
  const replacement = NUMBERS.includes(kind) ? `'${spelling(cell)}'` : `CAST(${textOf(sql, cell)} AS VARCHAR)`;
  return [{ start: cell[0]?.start ?? 0, end: cell.at(-1)?.end ?? 0, replacement }];
}

/** The items between a cell's brackets, if it is one list or struct written out. `MAP` may lead the braces. */
function itemsOf(cell: readonly Token[], bracket: string, word?: string): Token[][] | undefined {
  const start = word === undefined ? 0 : 1;
  const isLiteral = (word === undefined || isWord(cell[0], word)) && cell[start]?.text === bracket;
  if (!isLiteral || closingBracket(cell, start) !== cell.length - 1) return undefined;
  return cell.length === start + 2 ? [] : splitAtCommas(cell.slice(start + 1, -1));
}

/** The places within nested values that the kernel gives one type: a list's items, a map's keys or values, a field. */
function partsOf(cells: ReadonlyArray<readonly Token[]>): Token[][][] | undefined {
  const present = cells.filter((cell) => kindOf(cell) !== 'null');
  const all = (bracket: string, word?: string): Token[][] | undefined => {
    const items = present.map((cell) => itemsOf(cell, bracket, word));
    return present.length > 0 && !items.includes(undefined) ? (items as Token[][][]).flat() : undefined;
  };
  const [items, entries, fields] = [all('['), all('{', 'MAP'), all('{')];
  if (items) return [items];
  const pairs = (entries ?? fields)?.map((pair) => {
    const colon = pair.findIndex(({ text }) => text === ':');
    return { key: pair.slice(0, colon), value: pair.slice(colon + 1) };
  });
  if (!pairs || entries) return pairs && [pairs.map(({ key }) => key), pairs.map(({ value }) => value)];
  const nameOf = (key: readonly Token[]): string => key.map(unquote).join('').toLowerCase();
  const names = new Set(pairs.map(({ key }) => nameOf(key)));
  return [...names].map((name) => pairs.flatMap(({ key, value }) => (nameOf(key) === name ? [value] : [])));
}

function editsOf(sql: string, given: ReadonlyArray<Token[]>): Edit[] {
  const cells = given.map(withoutBrackets);
  const parts = partsOf(cells);
  if (parts) return parts.flatMap((part) => editsOf(sql, part));
  return isMixed(cells) ? cells.flatMap((cell) => asText(sql, cell)) : [];
}

/** For one value, in whose lists and maps the same happens. */
export const cellEdits = (sql: string, cell: readonly Token[]): Edit[] => editsOf(sql, [[...cell]]);

/** `tokens` follow VALUES. */
export function mixedColumnEdits(sql: string, tokens: readonly Token[]): Edit[] {
  const rows = splitAtCommas(tokens);
  if (!rows.every(isBracketed)) return [];
  const withoutAlias = (cell: Token[]): Token[] => (isWord(cell.at(-2), 'AS') ? cell.slice(0, -2) : cell);
  const table = rows.map((row) => splitAtCommas(row.slice(1, -1)).map(withoutAlias));
  const columns = (table[0] ?? []).map((_, at) => table.flatMap((cells) => (cells[at] ? [cells[at]] : [])));
  return columns.flatMap((cells) => editsOf(sql, cells));
}
