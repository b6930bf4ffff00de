export interface Syntax {
  readonly delimiter: string;
  /** Empty for none. */
  readonly quote: string;
  /** What makes a quote within quotes literal: usually a second quote. */
  readonly escape: string;
  /** Whether spaces around unquoted values are padding. */
  readonly trim: boolean;
  readonly comment?: string | undefined;
}

export interface CsvRecord {
  /** None for a comment. */
  readonly fields: string[];
  readonly start: number;
  /** After the line end. */
  end: number;
  lineEnd: string;
  /** Whether it is strict RFC 4180, which the kernel's reader takes in the same way. */
  tidy: boolean;
  /** The positions of the fields that are in quotes. */
  readonly quoted: number[];
  spansLines: boolean;
  fault?: string;
}

const LF = 10;
const CR = 13;
const SPACE = 32;
const BYTE_ORDER_MARK = 0xfeff;

const trimSpaces = (value: string): string => {
  let start = 0;
  let end = value.length;
  while (value.charCodeAt(start) === SPACE) start++;
  while (end > start && value.charCodeAt(end - 1) === SPACE) end--;
  return value.slice(start, end);
};

/** Splits text into records. This is the one definition of what a file holds. */
export class RecordReader {
  /** Where the next record starts. */
  position = 0;
  readonly #text: string;
  readonly #last: boolean;
  readonly #syntax: Syntax;
  readonly #delimiter: number;
  readonly #quote: number;
  #at = 0;

  constructor(text: string, last: boolean, syntax: Syntax) {
    this.#text = text;
    this.#last = last;
    this.#syntax = syntax;
    this.#delimiter = syntax.delimiter.charCodeAt(0);
    this.#quote = syntax.quote === '' ? -1 : syntax.quote.charCodeAt(0);
  }

  /** Undefined at the end of the text, and if more text is needed to finish the record. */
  next(): CsvRecord | undefined {
    const text = this.#text;
    const start = this.position;
    if (start >= text.length) return undefined;
    const record: CsvRecord = { fields: [], start, end: start, lineEnd: '', tidy: true, quoted: [], spansLines: false };
    // Files that were joined with `cat` keep their byte order marks.
    record.tidy = text.charCodeAt(start) !== BYTE_ORDER_MARK;
    this.#at = record.tidy ? start : start + 1;
    const isComment = this.#syntax.comment !== undefined && text[this.#at] === this.#syntax.comment;
    for (;;) {
      const field = isComment ? this.#unquoted(record) : (this.#quoted(record) ?? this.#unquoted(record));
      if (!isComment) record.fields.push(field);
      const stop = text.charCodeAt(this.#at);
      if (this.#at >= text.length || stop === LF || stop === CR) break;
      this.#at += this.#syntax.delimiter.length;
    }
    const at = this.#at;
    if (!this.#last && (at >= text.length || (at === text.length - 1 && text[at] === '\r'))) return undefined;
    record.lineEnd = text[at] === '\r' && text[at + 1] === '\n' ? '\r\n' : (text[at] ?? '');
    record.end = at + record.lineEnd.length;
    if (isComment) record.tidy = false;
    this.position = record.end;
    return record;
  }

  #endsField(at: number): boolean {
    const code = this.#text.charCodeAt(at);
    if (code === this.#delimiter) return this.#text.startsWith(this.#syntax.delimiter, at);
    return code === LF || code === CR || at >= this.#text.length;
  }

  #skipSpaces(from: number): number {
    let at = from;
    while (this.#text.charCodeAt(at) === SPACE && !this.#endsField(at)) at++;
    return at;
  }

  #unquoted(record: CsvRecord): string {
    const text = this.#text;
    const delimiter = this.#delimiter;
    const quote = this.#quote;
    const start = this.#at;
    let at = start;
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code > CR && code !== delimiter && code !== quote) continue;
      if (this.#endsField(at)) break;
      if (code === quote || code === 0) record.tidy = false;
    }
    this.#at = at;
    // Exports write ="007" so that spreadsheets keep the zeros.
    if (quote >= 0 && !record.tidy && /^="[^"]*"$/.test(text.slice(start, at))) return text.slice(start + 2, at - 1);
    if (!this.#syntax.trim) return text.slice(start, at);
    const value = trimSpaces(text.slice(start, at));
    if (value.length < at - start) record.tidy = false;
    return value;
  }

  /** Undefined if the field is not in quotes. */
  #quoted(record: CsvRecord): string | undefined {
    const text = this.#text;
    const open = text.charCodeAt(this.#at) === SPACE ? this.#skipSpaces(this.#at) : this.#at;
    if (text.charCodeAt(open) !== this.#quote) return undefined;
    const { quote, escape: escaper, delimiter } = this.#syntax;
    const escapeCode = escaper.charCodeAt(0);
    let value = '';
    let from = open + 1;
    let at = from;
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === escapeCode && (text[at + 1] === quote || text[at + 1] === escaper)) {
        value += text.slice(from, at);
        from = ++at;
      } else if (code === this.#quote) break;
      else if (code === escapeCode || code === 0) record.tidy = false;
      else if (code === LF || code === CR) record.spansLines = true;
    }
    value += text.slice(from, at);
    const end = at < text.length ? this.#skipSpaces(at + 1) : at;
    if (at >= text.length) record.fault = 'a quote is opened and never closed';
    else if (!this.#endsField(end)) {
      // As in `"Big" Joe`: the quotes are part of the value, unless they seem to shield something.
      const shields = /[\r\n]|\\$/.test(value) || value.includes(delimiter) || value.includes(`\\${quote}`);
      if (shields) record.fault = 'text follows a closing quote';
      return undefined;
    }
    if (open > this.#at || end > at + 1) record.tidy = false;
    record.quoted.push(record.fields.length);
    this.#at = end;
    return value;
  }
}

/** Spaces, and the Ctrl-Z with which DOS programs end a file. */
export const BLANKS = ' \t\u00a0\x1a';
const BLANK_FIELD = new RegExp(`^[${BLANKS}]*$`);

const isVisibleAscii = (code: number): boolean => code > SPACE && code < 0x7f;

/** Blank lines, comments, and the rows of bare delimiters that spreadsheets leave. A lone `""` is a value. */
export function isEmptyRecord({ fields, quoted }: CsvRecord): boolean {
  if ((quoted.length === 1 && fields.length === 1) || isVisibleAscii(fields[0]?.charCodeAt(0) ?? 0)) return false;
  return fields.every((field) => BLANK_FIELD.test(field));
}
