// A SQLite file describes a table only by the text of its CREATE TABLE.
import { foldName } from '../../../base/index.ts';

const TOKEN =
  /\s+|--[^\n]*|\/\*.*?(?:\*\/|$)|(x?(?:'[^']*')+|(?:"[^"]*")+|(?:`[^`]*`)+|\[[^\]]*\]|0x[\da-f]+|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[\w$\u0080-\uffff]+|.)/gis;
const TABLE_CONSTRAINT = /^(CONSTRAINT|PRIMARY|UNIQUE|CHECK|FOREIGN)$/i;
const COLUMN_CONSTRAINT = /^(CONSTRAINT|PRIMARY|NOT|NULL|UNIQUE|CHECK|DEFAULT|COLLATE|REFERENCES|GENERATED|AS)$/i;

/** A token, or what brackets hold. */
type Item = string | Item[];

/** Where a column's value is: at a position in each record, in the row's key, or nowhere, as SQLite computes it. */
export type Place = number | 'rowid' | 'computed';

export interface DeclaredColumn {
  readonly name: string;
  /** In upper case, without sizes. */
  readonly declaredType: string;
  /** The tokens of its DEFAULT, joined. */
  readonly defaultText: string;
  readonly place: Place;
}

export interface Declaration {
  readonly columns: readonly DeclaredColumn[];
  readonly hasRowids: boolean;
  /** How many values a record has at most. */
  readonly valueCount: number;
}

function itemsOf(sql: string): Item[] {
  const open: Item[][] = [[]];
  for (const [, token] of sql.matchAll(TOKEN)) {
    if (token === '(') open.push([]);
    else if (token === ')' && open.length > 1) open.at(-2)?.push(open.pop() as Item[]);
    else if (token !== undefined) open.at(-1)?.push(token);
  }
  return open[0] as Item[];
}

function splitAtCommas(items: readonly Item[]): Item[][] {
  const parts: Item[][] = [[]];
  for (const item of items) item === ',' ? parts.push([]) : parts.at(-1)?.push(item);
  return parts;
}

export function unquote(item: Item | undefined): string {
  if (typeof item !== 'string') throw new Error("a table's definition is not valid");
  const quote = item.charAt(0);
  if (quote === '[') return item.slice(1, -1);
  return /['"`]/.test(quote) ? item.slice(1, -1).replaceAll(quote + quote, quote) : item;
}

const isWord = (item: Item | undefined, word: string): boolean =>
  typeof item === 'string' && item.toUpperCase() === word;
const findWord = (items: readonly Item[], word: string): number => items.findIndex((item) => isWord(item, word));
const isGroup = (item: Item | undefined): item is Item[] => Array.isArray(item);

function defaultOf(constraints: readonly Item[]): string {
  // A foreign key may say SET DEFAULT.
  const at = constraints.findIndex((item, index) => isWord(item, 'DEFAULT') && !isWord(constraints[index - 1], 'SET'));
  if (at < 0) return 'NULL';
  const isSigned = constraints[at + 1] === '-' || constraints[at + 1] === '+';
  return (constraints.slice(at + 1, at + (isSigned ? 3 : 2)) as string[][][]).flat(9).join('');
}

export function parseCreateTable(sql: string): Declaration {
  const items = itemsOf(sql);
  const body = items.findIndex(isGroup);
  if (body < 0) throw new Error("a table's definition is not valid");
  const hasRowids = findWord(items.slice(body), 'WITHOUT') < 0;
  const parts = splitAtCommas(items[body] as Item[]);
  const isConstraint = ([first]: readonly Item[]): boolean => typeof first === 'string' && TABLE_CONSTRAINT.test(first);
  const columns = parts
    .filter((part) => !isConstraint(part))
    .map(([name, ...rest]) => {
      const end = rest.findIndex((item) => !isGroup(item) && COLUMN_CONSTRAINT.test(item));
      const [type, constraints] = end < 0 ? [rest, []] : [rest.slice(0, end), rest.slice(end)];
      const [primary, as] = [findWord(constraints, 'PRIMARY'), findWord(constraints, 'AS')];
      const declaredType = type
        .filter((item) => !isGroup(item))
        .map(unquote)
        .join(' ')
        .toUpperCase();
      return {
        name: unquote(name),
        declaredType,
        defaultText: defaultOf(constraints),
        isKey: primary >= 0,
        isComputed: as >= 0 && !isWord(constraints[as + 2], 'STORED'),
        // That DESC matters only here is a quirk which SQLite keeps.
        mayBeRowid:
          declaredType === 'INTEGER' &&
          type.length === 1 &&
          !(primary >= 0 && isWord(constraints[primary + 2], 'DESC')),
      };
    });

  const constraints = parts.filter(isConstraint).flat();
  const listed = findWord(constraints, 'PRIMARY') < 0 ? undefined : constraints[findWord(constraints, 'PRIMARY') + 2];
  const named = ([first]: readonly Item[]): (typeof columns)[number] => {
    const name = foldName(unquote(isGroup(first) ? first[0] : first));
    const column = columns.find((one) => foldName(one.name) === name);
    if (!column) throw new Error("a table's key names no column");
    return column;
  };
  const keys = isGroup(listed) ? splitAtCommas(listed).map(named) : columns.filter(({ isKey }) => isKey);
  const alias = hasRowids && keys.length === 1 && keys[0]?.mayBeRowid ? keys[0] : undefined;
  // Without rowids, a record starts with the key.
  const stored = [...new Set([...(hasRowids ? [] : keys), ...columns])].filter(({ isComputed }) => !isComputed);
  const positions = new Map(stored.map((column, position) => [column, position]));
  return {
    columns: columns.map((column) => {
      const { name, declaredType, defaultText } = column;
      return {
        name,
        declaredType,
        defaultText,
        place: column === alias ? 'rowid' : (positions.get(column) ?? 'computed'),
      };
    }),
    hasRowids,
    valueCount: stored.length,
  };
}
