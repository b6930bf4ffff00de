import { excerpt } from '../text/errors.ts';

/** A number with all its digits, which `JSON.parse` would round. */
export class JsonNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** Keys in their order and with their repeats, both of which a plain object would lose. */
export class JsonObject {
  readonly keys: string[] = [];
  readonly values: JsonValue[] = [];
}

export type JsonValue = null | boolean | string | JsonNumber | JsonValue[] | JsonObject;

/** It is thrown at the end of most windows, so it is no `Error`, whose stack takes long to capture. */
export class JsonFault {
  readonly message: string;
  /** Where in the text. At its end, more text may mend the fault. */
  readonly at: number;
  readonly isLimit: boolean;

  constructor(message: string, at: number, isLimit = false) {
    this.message = message;
    this.at = at;
    this.isLimit = isLimit;
  }
}

const MAX_NESTING = 500;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?(?![\w.])|NaN|-?Infinity/y;
const WORD = /[\w.+-]*/y;
// A code fence, left by copying from a web page, counts as a comment.
const COMMENT = /```[^\r\n]*|`+$|\/\/[^\r\n]*|\/\*.*?(?:\*\/|$)|\/$/sy;
const WORDS: ReadonlyMap<string, JsonValue> = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
]);
const [QUOTE, BACKSLASH, COMMA, COLON, SLASH, BACKTICK] = [0x22, 0x5c, 0x2c, 0x3a, 0x2f, 0x60];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** Parses JSON, and also what Python and hand edits leave in it: NaN, comments, and commas at the end. */
export class JsonParser {
  at = 0;
  /** Becomes false at anything that the kernel's parser would refuse. */
  tidy = true;
  readonly text: string;
  #limit = 0;

  constructor(text: string) {
    this.text = text;
  }

  /** Moves to the next character that is not space, and gives its code: NaN at the end. */
  peek(): number {
    for (;;) {
      const code = this.text.charCodeAt(this.at);
      if (code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09) this.at++;
      else if ((code === SLASH || code === BACKTICK) && this.#take(COMMENT) !== undefined) this.tidy = false;
      else return code;
    }
  }

  /** Undefined, with nothing taken, for a list or an object that goes on past `length`. */
  valueWithin(length: number, depth: number): JsonValue | undefined {
    const start = this.at;
    this.#limit = start + length;
    const value = this.#value(depth);
    if (value === undefined) this.at = start;
    return value;
  }

  /** Enters a list or an object at this depth, and gives the code of the sign that closes it. */
  open(depth: number): number {
    const close = this.peek() === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_LIST;
    if (depth > MAX_NESTING)
      throw new JsonFault(`it nests deeper than the limit of ${MAX_NESTING} levels`, this.at, true);
    this.at++;
    return close;
  }

  /** Leaves the list or object if it has no more. */
  hasItem(close: number): boolean {
    if (this.peek() !== close) return true;
    this.at++;
    return false;
  }

  key(): string {
    if (this.peek() !== QUOTE) throw this.unexpected('a key in double quotes');
    const key = this.#string();
    if (this.peek() !== COLON) throw this.unexpected("':'");
    this.at++;
    return key;
  }

  endItem(close: number): void {
    const code = this.peek();
    if (code === COMMA) this.at++;
    else if (code !== close) throw this.unexpected(`',' or '${String.fromCharCode(close)}'`);
  }

  #value(depth: number): JsonValue | undefined {
    const code = this.peek();
    if (code === QUOTE) return this.#string();
    if (code === OPEN_OBJECT || code === OPEN_LIST) return this.#container(depth + 1);
    const start = this.at;
    const number = this.#take(NUMBER);
    if (number !== undefined) return new JsonNumber(number);
    const word = WORDS.get(this.#take(WORD) ?? '');
    if (word !== undefined) return word;
    if (this.at < this.text.length) this.at = start;
    throw this.unexpected('a value');
  }

  unexpected(wanted: string): JsonFault {
    const rest = /^[^\r\n]{0,20}/.exec(this.text.slice(this.at, this.at + 20))?.[0] ?? '';
    const found = this.at >= this.text.length ? 'the end of the file' : rest === '' ? 'a line break' : excerpt(rest);
    return new JsonFault(`expected ${wanted} but found ${found}`, this.at);
  }

  #take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return undefined;
    const taken = this.text.slice(this.at, pattern.lastIndex);
    this.at = pattern.lastIndex;
    return taken;
  }

  #container(depth: number): JsonValue | undefined {
    const close = this.open(depth);
    const object = close === CLOSE_OBJECT ? new JsonObject() : undefined;
    const values = object?.values ?? [];
    while (this.hasItem(close)) {
      object?.keys.push(this.key());
      const value = this.at > this.#limit ? undefined : this.#value(depth);
      if (value === undefined) return undefined;
      values.push(value);
      this.endItem(close);
    }
    return object ?? values;
  }

  #string(): string {
    const { text } = this;
    const start = this.at;
    let isPlain = true;
    let at = start + 1;
    for (let code = text.charCodeAt(at); code !== QUOTE; code = text.charCodeAt(++at)) {
      if (code === BACKSLASH) {
        isPlain = false;
        at++;
      } else if (code === 0x09) this.tidy = false;
      else if (!(code >= 0x20)) {
        this.at = at;
        throw this.unexpected('a closing quote');
      }
    }
    this.at = at + 1;
    return isPlain ? text.slice(start + 1, at) : this.#unescape(start);
  }

  #unescape(start: number): string {
    let value: string;
    try {
      value = JSON.parse(this.text.slice(start, this.at).replaceAll('\t', '\\t'));
    } catch {
      throw new JsonFault('a string has an invalid backslash escape', start);
    }
    if (/\p{Surrogate}/u.test(value)) throw new JsonFault('a string has half of a surrogate pair', start);
    return value;
  }
}
