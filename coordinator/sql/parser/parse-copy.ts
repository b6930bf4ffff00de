import { SpringbokError } from '../../../base/index.ts';
import type { Dialect } from '../../settings.ts';
import { closingBracket, isWord, splitAtCommas, type Token, textOf, tokenize, unquote } from '../lexer.ts';
import { startsQuery } from '../spellings.ts';

export interface Copy {
  readonly query: string;
  readonly target: string;
  /** By name in upper case. A bare name has no value, and a list in brackets has several. */
  readonly options: ReadonlyMap<string, readonly string[]>;
}

function syntaxError(advice = "The form is: COPY (query)|table [(columns)] TO 'path' [(option value, ...)]"): never {
  throw new SpringbokError('INVALID_QUERY', `Syntax error. ${advice}`);
}

function queryOf(sql: string, source: readonly Token[]): string {
  const open = source.findIndex(({ text }) => text === '(');
  if (source.length === 0 || (open >= 0 && closingBracket(source, open) !== source.length - 1)) syntaxError();
  const inside = source.slice(open + 1, -1);
  if (open === 0) return startsQuery(inside[0]) ? textOf(sql, inside) : syntaxError();
  return open < 0
    ? `SELECT * FROM ${textOf(sql, source)}`
    : `SELECT ${textOf(sql, inside)} FROM ${textOf(sql, source.slice(0, open))}`;
}

function optionOf([name, ...rest]: readonly Token[]): [string, string[]] {
  const value = rest[0]?.text === '=' ? rest.slice(1) : rest;
  const items = /^[([]$/.test(value[0]?.text ?? '')
    ? splitAtCommas(value.slice(1, -1))
    : value.length > 0
      ? [value]
      : [];
  if (name?.kind !== 'word') syntaxError();
  const values = items.map(([item, extra]) =>
    item && !extra && !/^e'/i.test(item.text)
      ? unquote(item)
      : syntaxError(`The option ${name.text} takes a plain word, number or string`),
  );
  return [name.text.toUpperCase(), values];
}

export function parseCopy(sql: string, dialect: Dialect): Copy {
  const [, ...tokens] = tokenize(sql, dialect);
  const to = tokens.findIndex((token) => token.depth === 0 && isWord(token, 'TO', 'FROM'));
  if (isWord(tokens[to], 'FROM'))
    syntaxError("COPY only writes files. To load one: INSERT INTO name SELECT * FROM 'path'");
  const [target, ...after] = tokens.slice(to + 1);
  const list = isWord(after[0], 'WITH') ? after.slice(1) : after;
  const isList = list.length === 0 || (list[0]?.text === '(' && closingBracket(list, 0) === list.length - 1);
  if (to < 0 || target?.kind !== 'string' || !isList) syntaxError();
  const options = splitAtCommas(list.slice(1, -1)).map(optionOf);
  if (new Map(options).size < options.length) syntaxError('An option is given twice');
  return { query: queryOf(sql, tokens.slice(0, to)), target: unquote(target), options: new Map(options) };
}
