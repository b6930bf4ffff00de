import { invalid } from '../../../base/index.ts';
import { isBracketed, isWord, splitAtCommas, type Token, textOf, unquote } from '../lexer.ts';
import { startsQuery } from '../spellings.ts';
import type { Statement, WithQuery } from './statement.ts';
import type { TokenReader } from './token-reader.ts';

function queryOf(reader: TokenReader, source: readonly Token[]): WithQuery {
  const open = source.findIndex(({ text }) => text === '(');
  if (source.length === 0 || (open >= 0 && !isBracketed(source.slice(open)))) reader.expected('a query or a table');
  const inside = source.slice(open + 1, -1);
  if (open === 0) return startsQuery(inside[0]) ? reader.queryOf(inside) : reader.expected('a query');
  if (open < 0) return reader.queryOf(source, 'SELECT * FROM ');
  return reader.queryOf(source.slice(0, open), `SELECT ${textOf(reader.sql, inside)} FROM `);
}

function optionOf(reader: TokenReader, [name, ...rest]: readonly Token[]): [string, string[]] {
  if (name?.kind !== 'word') reader.expected("an option's name");
  const value = rest[0]?.text === '=' ? rest.slice(1) : rest;
  const items = splitAtCommas(/^[([]$/.test(value[0]?.text ?? '') ? value.slice(1, -1) : value);
  const values = items.map(([item, extra]) =>
    item && !extra && !/^e'/i.test(item.text)
      ? unquote(item)
      : invalid(`Syntax error. The option ${name.text} takes a plain word, number or string`),
  );
  return [name.text.toUpperCase(), values];
}

export function parseCopy(reader: TokenReader): Statement {
  reader.form = "COPY (query)|table [(columns)] TO 'path' [(option value, ...)]";
  const source = reader.take(reader.rest.findIndex((token) => token.depth === 0 && isWord(token, 'TO', 'FROM')));
  if (reader.expect('TO', 'FROM') === 'FROM')
    invalid("Syntax error. COPY only writes files. To load one: INSERT INTO name SELECT * FROM 'path'");
  const target = reader.string();
  reader.accept('WITH');
  const list = reader.take();
  if (list.length > 0 && !isBracketed(list)) reader.expected('options');
  const options = splitAtCommas(list.slice(1, -1)).map((option) => optionOf(reader, option));
  if (new Map(options).size < options.length) invalid('Syntax error. An option is given twice');
  return { kind: 'copy', ...queryOf(reader, source), target, options: new Map(options) };
}
