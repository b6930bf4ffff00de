import { SpringbokError } from '../../base/index.ts';
import { closingBracket, isName, splitAtCommas, type Token, textOf, tokenize, unquote } from './lexer.ts';
import type { QuerySyntax, TableSyntax } from './syntax-tree.ts';

/** The CTE through which `histogram` and `histogram_values` read their table. */
export const HISTOGRAM_ROWS = '_histogram_rows';

/** A place in a statement that names a table. */
export interface TableReference {
  readonly start: number;
  readonly end: number;
  readonly hasAlias: boolean;
  readonly target: NamedTarget | FunctionTarget;
}

export interface NamedTarget {
  readonly kind: 'name';
  readonly path: readonly string[];
  readonly isQuoted: boolean;
  /** Whether the name is written as a string, which is always a path. */
  readonly isString: boolean;
}

export interface FunctionTarget {
  readonly kind: 'function';
  readonly name: string;
  /** As SQL text. */
  readonly positional: readonly string[];
  readonly named: readonly (readonly [name: string, sql: string])[];
}

/** Gives each table node with the names of the CTEs that it can see. A CTE sees those before it, and itself if recursive. */
function findTableNodes(root: QuerySyntax): Array<{ table: TableSyntax; ctes: ReadonlySet<string> }> {
  const found: Array<{ table: TableSyntax; ctes: ReadonlySet<string> }> = [];
  const pending: Array<[unknown, ReadonlySet<string>]> = [[root, new Set()]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    let [node, ctes] = next;
    if (typeof node !== 'object' || node === null) continue;
    const { type, cte_map: cteMap, cte_name: recursiveName } = node as QuerySyntax;
    if (type === 'BASE_TABLE' || type === 'TABLE_FUNCTION') found.push({ table: node as TableSyntax, ctes });
    if (recursiveName) ctes = new Set(ctes).add(recursiveName.toLowerCase());
    for (const { key, value } of cteMap?.map ?? []) {
      pending.push([value, ctes]);
      ctes = new Set(ctes).add(key.toLowerCase());
    }
    for (const child of Object.values(node)) if (child !== cteMap) pending.push([child, ctes]);
  }
  return found;
}

function functionTarget(name: string, sql: string, argumentTokens: readonly Token[]): FunctionTarget {
  const positional: string[] = [];
  const named: Array<[string, string]> = [];
  for (const tokens of splitAtCommas(argumentTokens)) {
    const [first, second, third] = tokens as [Token, Token?, Token?];
    const valueAt = ['=>', ':='].includes(`${second?.text}${third?.text}`) ? 3 : second?.text === '=' ? 2 : 0;
    if (isName(first) && valueAt > 0) named.push([unquote(first).toLowerCase(), textOf(sql, tokens.slice(valueAt))]);
    else positional.push(textOf(sql, tokens));
  }
  return { kind: 'function', name, positional, named };
}

/** Finds the tables of a query, and the calls of the table functions that `isOurs` accepts, in the order of the text. */
export function findTableReferences(
  sql: string,
  tree: QuerySyntax,
  isOurs: (functionName: string) => boolean,
): TableReference[] {
  const tokens = tokenize(sql);
  const tokenAtByte = new Map<number | undefined, number>();
  let [byte, position] = [0, 0];
  tokens.forEach(({ start }, index) => {
    byte += Buffer.byteLength(sql.slice(position, start));
    position = start;
    tokenAtByte.set(byte, index);
  });

  const references = new Map<number, TableReference>();
  for (const { table, ctes } of findTableNodes(tree)) {
    const functionName = table.function?.function_name?.toLowerCase();
    const path = (table.function ?? table).qualified_name?.path ?? [];
    const isCte = path.length === 1 && ctes.has(path[0]?.toLowerCase() ?? '');
    const isRecurring = path.length === 2 && path[0]?.toLowerCase() === 'recurring';
    if (functionName === undefined ? isCte || isRecurring : !isOurs(functionName)) continue;

    let first = tokenAtByte.get(table.query_location) ?? tokens.length;
    // An alias may come first, as in `FROM o: orders`.
    if (tokens[first + 1]?.text === ':') first += 2;
    let last = first + 2 * (path.length - 1);
    const open = last + 1;
    if (functionName !== undefined) last = closingBracket(tokens, open);
    const [start, end] = [tokens[first]?.start, tokens[last]?.end];
    if (start === undefined || end === undefined) {
      throw new SpringbokError('UNSUPPORTED', `Write SELECT * FROM before the table ${path.join('.')} here`);
    }
    const target: TableReference['target'] =
      functionName === undefined
        ? { kind: 'name', path, isQuoted: tokens[last]?.kind !== 'word', isString: tokens[last]?.kind === 'string' }
        : functionTarget(functionName, sql, tokens.slice(open + 1, last));
    references.set(start, { start, end, hasAlias: Boolean(table.alias), target });
  }
  return [...references.values()].sort((a, b) => a.start - b.start);
}
