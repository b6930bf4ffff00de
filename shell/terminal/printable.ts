// A terminal would obey these characters, or reorder the line around them.
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

export const NULL_TEXT = 'NULL';

function escaped(character: string): string {
  const hex = character.charCodeAt(0).toString(16);
  return SHORT_ESCAPES[character] ?? (hex.length > 2 ? `\\u${hex.padStart(4, '0')}` : `\\x${hex.padStart(2, '0')}`);
}

/** The text on one line, with its control characters spelled out. */
export function printable(text: string): string {
  return text.replace(UNSAFE, escaped);
}

/** As `printable`, but lines and tabs stay. */
export function printableLines(text: string): string {
  return text.replace(UNSAFE, (character) => ('\n\t'.includes(character) ? character : escaped(character)));
}
