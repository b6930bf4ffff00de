const LONG_MARK = '\0long';
const STRING_OR_LONG = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])/g;
const MARKED_LONG = /"\\u0000long(-?\d+)"/g;

/** As `JSON.parse`, but a whole number that a double might round is a bigint. */
export function parseExactJson(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const marked = text.replace(STRING_OR_LONG, (token) =>
    token[0] === '"' ? token : JSON.stringify(LONG_MARK + token),
  );
  return JSON.parse(marked, (_, value) =>
    typeof value === 'string' && value.startsWith(LONG_MARK) ? BigInt(value.slice(LONG_MARK.length)) : value,
  );
}

/** As `JSON.stringify`, with each bigint as a number. */
export function stringifyExactJson(value: unknown): string {
  const marked = JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? LONG_MARK + item : item));
  return marked.replace(MARKED_LONG, '$1');
}
