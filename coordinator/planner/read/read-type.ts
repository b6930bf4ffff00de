import { quoteName, quoteText } from '../../../base/index.ts';
import type { ExpressionSyntax } from '../../sql/syntax-tree.ts';
import { required, UnknownShape } from './unknown-shape.ts';

/** The spellings under which the kernel reports a table's columns. */
const CANONICAL_NAMES: Readonly<Record<string, string>> = {
  TIMESTAMP_US: 'TIMESTAMP',
  TIMESTAMPTZ: 'TIMESTAMP WITH TIME ZONE',
  TIMETZ: 'TIME WITH TIME ZONE',
};

export function readLiteral({ literal }: ExpressionSyntax): string {
  const { kind, text = '' } = required(literal, 'a constant without text');
  if (kind === 'NULL_LITERAL') return 'NULL';
  if (kind === 'STRING') return quoteText(text);
  if (kind === 'HEX' || kind === 'BIT') return `${kind === 'HEX' ? 'X' : 'B'}'${text}'`;
  if (kind === 'BOOLEAN' || kind === 'INTEGER' || kind === 'NUMERIC') return text;
  throw new UnknownShape(`a constant of kind ${kind}`);
}

export function readType(syntax: ExpressionSyntax): string {
  if (syntax.class === 'CONSTANT' && !syntax.alias) return readLiteral(syntax);
  if (syntax.class !== 'TYPE' || syntax.qualified_name?.path?.length !== 1) throw new UnknownShape('a type');
  const name = required(syntax.type_name, 'a type name').toUpperCase();
  const children = syntax.children ?? [];
  const [first, second] = children.map(readType);
  if (name === 'LIST') return `${first}[]`;
  if (name === 'ARRAY') return `${first}[${second}]`;
  const parameters = children.map((child) => (child.alias ? `${quoteName(child.alias)} ` : '') + readType(child));
  const spelled = name === 'NULL' ? '"NULL"' : (CANONICAL_NAMES[name] ?? name);
  return parameters.length === 0 ? spelled : `${spelled}(${parameters.join(',')})`;
}
