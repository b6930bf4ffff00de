import type { Field, TypeTree } from '../../connectors/formats/parquet/type-tree.ts';
import { quoteText } from '../../kernel/index.ts';
import { closingBracket, splitAtCommas, type Token, textOf, tokenize, unquote } from '../sql/lexer.ts';

/** Any type as the kernel prints it. An array is taken as a list, and a tuple as a struct whose fields have no names. */
export function readType(text: string): TypeTree {
  const read = (tokens: readonly Token[]): TypeTree => {
    if (tokens.at(-1)?.text === ']') {
      const open = tokens.findLastIndex((token) => token.text === '[');
      return { kind: 'list', element: read(tokens.slice(0, open)) };
    }
    const items = tokens[1]?.text === '(' ? splitAtCommas(tokens.slice(2, closingBracket(tokens, 1))) : [];
    const [key, value] = items;
    const field = ([name, ...type]: readonly Token[]): Field => ({ name: name ? unquote(name) : '', type: read(type) });
    const head = key && tokens[0]?.text;
    if (head === 'MAP' && key && value) return { kind: 'map', key: read(key), value: read(value) };
    if (head === 'STRUCT') return { kind: 'struct', fields: items.map(field) };
    if (head === 'TUPLE') return { kind: 'struct', fields: items.map((item) => ({ name: '', type: read(item) })) };
    return { kind: 'scalar', name: textOf(text, tokens) };
  };
  return read(tokenize(text));
}

/** The SQL of a struct's field. A tuple's have no names. */
export function fieldOf(value: string, { name }: { readonly name: string }, index: number): string {
  return name === '' ? `struct_extract(${value}, ${index + 1})` : `struct_extract(${value}, ${quoteText(name)})`;
}
