import type { ErrorCode } from '../../../base/index.ts';

// The productions of XML 1.0, fifth edition, that several parts of the parser need.

export const SPACE = '[ \\t\\r\\n]';
const NAME_START =
  'A-Z_a-z\\xc0-\\xd6\\xd8-\\xf6\\xf8-\\u02ff\\u0370-\\u037d\\u037f-\\u1fff\\u200c\\u200d\\u2070-\\u218f' +
  '\\u2c00-\\u2fef\\u3001-\\ud7ff\\uf900-\\ufdcf\\ufdf0-\\ufffd\\u{10000}-\\u{effff}';
/** A name without a colon. It needs the flag `u`. */
export const PLAIN_NAME = `[${NAME_START}][${NAME_START}.\\d\\xb7\\u0300-\\u036f\\u203f\\u2040-]*`;
export const NAME = `${PLAIN_NAME}(?::${PLAIN_NAME})?`;
export const QUOTED = `(?:"[^"]*"|'[^']*')`;
// biome-ignore lint/suspicious/noControlCharactersInRegex: XML forbids these.
export const FORBIDDEN_CHARACTER = /[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/;

const NOT_SPACE = /[^ \t\r\n]/;
export const isBlank = (text: string): boolean => !NOT_SPACE.test(text);

const isSpace = (code: number): boolean => code <= 0x20;

/** Only XML's own white space, which is all that a document can hold below `!`. */
export function trimSpace(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && isSpace(text.charCodeAt(start))) start++;
  while (start < end && isSpace(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

/** What is wrong at the parser's place. The parser adds the file's name and the line. */
export class XmlFault extends Error {
  readonly code: ErrorCode;

  constructor(problem: string, code: ErrorCode = 'BAD_DATA') {
    super(problem);
    this.code = code;
  }
}
