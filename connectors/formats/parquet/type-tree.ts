import { quoteName } from '../../../kernel/index.ts';

export interface Field {
  readonly name: string;
  readonly type: TypeTree;
}

export type TypeTree =
  | { readonly kind: 'scalar'; readonly name: string }
  | { readonly kind: 'list'; readonly element: TypeTree }
  | { readonly kind: 'map'; readonly key: TypeTree; readonly value: TypeTree }
  | { readonly kind: 'struct'; readonly fields: readonly Field[] };

const FIELD_NAME = /"((?:[^"]|"")*)" |([^ ]+) /y;
const LIST_SUFFIX = /(\[\d*\])?/y;
const SCALAR = /[^,()[]+(?:\((?:'(?:[^']|'')*'|[^')])*\))?/y;

/** The kernel matches names whatever the case of their ASCII letters. */
export function foldName(name: string): string {
  return name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

/** Reads a type as the kernel prints it for a Parquet column. */
export function parseType(text: string): TypeTree {
  let position = 0;
  const skip = (token: string): boolean => {
    const found = text.startsWith(token, position);
    if (found) position += token.length;
    return found;
  };
  const match = (pattern: RegExp): RegExpExecArray => {
    pattern.lastIndex = position;
    const found = pattern.exec(text);
    if (!found) throw new Error(`Unexpected type ${text}`);
    position = pattern.lastIndex;
    return found;
  };
  const listOf = <T>(item: () => T): T[] => {
    const items = [item()];
    while (skip(', ')) items.push(item());
    skip(')');
    return items;
  };
  const field = (): Field => {
    const [, quoted, plain = ''] = match(FIELD_NAME);
    return { name: quoted?.replaceAll('""', '"') ?? plain, type: type() };
  };
  const element = (): TypeTree => {
    if (skip('STRUCT(')) return { kind: 'struct', fields: listOf(field) };
    if (!skip('MAP(')) return { kind: 'scalar', name: match(SCALAR)[0] };
    const [key, value] = listOf(type) as [TypeTree, TypeTree];
    return { kind: 'map', key, value };
  };
  const type = (): TypeTree => {
    let result = element();
    while (match(LIST_SUFFIX)[0]) result = { kind: 'list', element: result };
    return result;
  };
  return type();
}

/** The type of a column that its writer knew only to be NULL. */
export const NULL_TYPE = '"NULL"';

export function printType(type: TypeTree): string {
  switch (type.kind) {
    case 'scalar':
      return type.name === NULL_TYPE ? 'VARCHAR' : type.name;
    case 'list':
      return `${printType(type.element)}[]`;
    case 'map':
      return `MAP(${printType(type.key)}, ${printType(type.value)})`;
    case 'struct':
      return `STRUCT(${type.fields.map((field) => `${quoteName(field.name)} ${printType(field.type)}`).join(', ')})`;
  }
}
