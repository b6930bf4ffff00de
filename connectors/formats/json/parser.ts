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

export class JsonFault extends Error {
  /** Where in the text. At its end, more text may mend the fault. */
  readonly at: number;
  readonly isLimit: boolean;

  constructor(message: string, at: number, isLimit = false) {
    super(message);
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

  value(depth = 0): JsonValue {
    const code = this.peek();
    if (code === QUOTE) return this.#string();
    if (code === OPEN_OBJECT || code === OPEN_LIST) {
      if (depth >= MAX_NESTING)
        throw new JsonFault(`it nests deeper than the limit of ${MAX_NESTING} levels`, this.at, true);
      this.at++;
      return code === OPEN_OBJECT ? this.#object(depth + 1) : this.#list(depth + 1);
    }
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

  #afterItem(close: number): void {
    const code = this.peek();
    if (code === COMMA) this.at++;
    else if (code !== close) throw this.unexpected(`',' or '${String.fromCharCode(close)}'`);
  }

  #list(depth: number): JsonValue[] {
    const items: JsonValue[] = [];
    while (this.peek() !== CLOSE_LIST) {
      items.push(this.value(depth));
      this.#afterItem(CLOSE_LIST);
    }
    this.at++;
    return items;
  }

  #object(depth: number): JsonObject {
    const object = new JsonObject();
    for (let code = this.peek(); code !== CLOSE_OBJECT; code = this.peek()) {
      if (code !== QUOTE) throw this.unexpected('a key in double quotes');
      object.keys.push(this.#string());
      if (this.peek() !== COLON) throw this.unexpected("':'");
      this.at++;
      object.values.push(this.value(depth));
      this.#afterItem(CLOSE_OBJECT);
    }
    this.at++;
    return object;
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
