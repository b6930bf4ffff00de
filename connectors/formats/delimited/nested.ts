import { type DataType, isOf, mapScalars } from '../../../base/index.ts';
import { LineFault, type TextSyntax, undeclaredField } from './syntax.ts';

/** What Hive separates with, below the levels whose delimiters a table declares. */
const DEEPER_DELIMITERS = [4, 5, 6, 7, 8, 11, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 28, 29, 30, 31];

/** The same lists, maps and structs, with text for every value. */
export function asText(type: DataType): DataType {
  return mapScalars(type, () => 'VARCHAR');
}

/** An empty field is no number, date or boolean. */
export const emptyIsNull = (type: DataType): boolean => type.kind === 'scalar' && !isOf(type, 'varchar', 'blob');

/** Gives what takes a field apart, into a value for the batch builder. */
export function nestedReader(
  type: DataType,
  syntax: TextSyntax,
  refusesMore = false,
): (text: string | null) => unknown {
  const { escape: escapeSign, nullText } = syntax;
  const delimiters = [syntax.collectionDelimiter, syntax.mapKeyDelimiter, ...String.fromCharCode(...DEEPER_DELIMITERS)];
  const split = (text: string, level: number): string[] => {
    const delimiter = delimiters[level];
    if (delimiter === undefined)
      throw new LineFault(`text has delimiters for only ${delimiters.length} levels of nesting`);
    if (!escapeSign || !text.includes(escapeSign)) return text.split(delimiter);
    const parts: string[] = [];
    let start = 0;
    for (let at = 0; at < text.length; at++) {
      if (text.startsWith(delimiter, at)) {
        parts.push(text.slice(start, at));
        start = at + delimiter.length;
      } else if (text[at] === escapeSign) at++;
    }
    return [...parts, text.slice(start)];
  };
  const escapes = escapeSign ? new RegExp(`\\u{${escapeSign.charCodeAt(0).toString(16)}}(.)`, 'gsu') : undefined;
  const unescaped = (text: string): string =>
    escapes ? text.replace(escapes, (_, sign: string) => (sign === 'n' ? '\n' : sign === 'r' ? '\r' : sign)) : text;

  const read = (text: string | null | undefined, type: DataType, level: number): unknown => {
    if (text === undefined || text === null || text === nullText) return null;
    if (type.kind === 'scalar') return text === '' && emptyIsNull(type) ? null : unescaped(text);
    if (type.kind === 'struct') {
      const parts = split(text, level);
      const more = refusesMore && parts.slice(type.fields.length).find((part) => part !== '' && part !== nullText);
      if (more) throw undeclaredField(more);
      return type.fields.map((field, position) => read(parts[position], field.type, level + 1));
    }
    const items = text === '' ? [] : split(text, level);
    if (type.kind === 'list') return items.map((item) => read(item, type.element, level + 1));
    // As in Hive, the first entry of a key counts.
    const entries = new Map<unknown, unknown>();
    for (const item of items) {
      const [keyText = '', ...rest] = split(item, level + 1);
      const key = read(keyText, type.key, level + 2);
      if (key === null) throw new LineFault("a map's key is NULL");
      const valueText = rest.length > 0 ? rest.join(delimiters[level + 1]) : null;
      if (!entries.has(key)) entries.set(key, read(valueText, type.value, level + 2));
      else if (refusesMore) throw undeclaredField(item);
    }
    return [...entries];
  };
  return (text) => read(text, type, 0);
}
