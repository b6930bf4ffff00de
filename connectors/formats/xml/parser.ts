import { SpringbokError } from '../../../base/index.ts';
import { excerpt, MAX_RECORD_MEGABYTES } from '../text/errors.ts';
import type { TextWindow } from '../text/windows.ts';
import { type AttributeRules, applyDoctype, splitDoctype } from './doctype.ts';
import { Entities } from './entities.ts';
import { bind, NameTable, OUTERMOST_SCOPE, type Scope, type Spelling, type XmlName } from './names.ts';
import { FORBIDDEN_CHARACTER, isBlank, PLAIN_NAME, SPACE as S, XmlFault } from './syntax.ts';

export interface XmlAttribute {
  readonly name: XmlName;
  readonly value: string;
}

/** Any method may throw an `XmlFault`. */
export interface XmlHandler {
  open(name: XmlName, attributes: readonly XmlAttribute[]): void;
  /** One run of text may come in several parts. */
  text(text: string): void;
  close(name: XmlName): void;
}

interface WrittenAttribute {
  readonly spelling: Spelling;
  value: string;
}

const MAX_DEPTH = 256;
const MAX_DOCTYPE_LENGTH = 1 << 20;
const MAX_PART_LENGTH = MAX_RECORD_MEGABYTES << 20;
const UNFINISHED = -1;
const NO_ATTRIBUTES: readonly XmlAttribute[] = [];
const [SLASH, GREATER, BANG, QUESTION] = Buffer.from('/>!?');

const TAG_NAME = /[^ \t\r\n/<>]*/y;
const ATTRIBUTE = new RegExp(`${S}+([^ \\t\\r\\n=/<>]+)${S}*=${S}*("[^"<]*"|'[^'<]*')`, 'y');
const TAG_END = new RegExp(`${S}*/?>`, 'y');
const INSTRUCTION = new RegExp(`^<\\?(${PLAIN_NAME})(?:${S}|\\?>$)`, 'u');
/** Text without these is its own value. */
const SPECIAL = /[&\r]|\]\]>/g;
const SPECIAL_IN_ATTRIBUTE = /[&\t\r\n]/;

const withLineFeeds = (text: string): string => (text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text);

/** Parses a document window by window, and refuses one that is not well formed. */
export class XmlParser {
  readonly #location: string;
  readonly #names = new NameTable();
  readonly #entities = new Entities();
  readonly #open: XmlName[] = [];
  /** For each open element, the scope around it. */
  readonly #outerScopes: Scope[] = [];
  #scope = OUTERMOST_SCOPE;
  #rules: AttributeRules | undefined;
  #lastOpened: Spelling | undefined;
  #handler!: XmlHandler;
  #window!: TextWindow;
  /** Where in the window the text or markup that is being parsed starts. */
  #at = 0;
  /** The characters before the window. */
  #passed = 0;
  #isAtStart = true;

  constructor(location: string) {
    this.#location = location;
  }

  /** Of the text or markup that the handler is being told of. */
  get line(): number {
    return this.#window.lineAt(this.#at);
  }

  /** Takes all that is whole in the window, and sets its `used`. */
  parse(window: TextWindow, handler: XmlHandler): void {
    this.#window = window;
    this.#handler = handler;
    this.#entities.documentLength = this.#passed + window.text.length;
    try {
      this.#parseWindow(window);
    } catch (error) {
      if (!(error instanceof XmlFault)) throw error;
      throw new SpringbokError(error.code, `Cannot read '${this.#location}', line ${this.line}: ${error.message}`);
    }
    window.used = this.#at;
    this.#passed += this.#at;
  }

  #parseWindow({ text, last }: TextWindow): void {
    this.#at = text.search(FORBIDDEN_CHARACTER);
    if (this.#at >= 0) {
      const code = text.charCodeAt(this.#at).toString(16).toUpperCase().padStart(4, '0');
      throw new XmlFault(`XML does not allow the character U+${code}`);
    }
    this.#at = 0;
    // No tag holds a `<`, so any tag before the last one is whole, or else damaged.
    const lastMarkup = last ? text.length : text.lastIndexOf('<');
    let special = -1;
    while (this.#at < lastMarkup) {
      const at = this.#at;
      let end: number;
      if (text.charCodeAt(at) === 0x3c) {
        end = this.#markup(text, at);
        if (end === UNFINISHED) break;
        this.#isAtStart = false;
      } else {
        end = text.indexOf('<', at);
        if (end < 0) end = text.length;
        if (special < at) {
          SPECIAL.lastIndex = at;
          special = SPECIAL.exec(text)?.index ?? text.length;
        }
        this.#text(text.slice(at, end), special < end);
      }
      this.#at = end;
    }
    if (text.length - this.#at > MAX_PART_LENGTH) {
      throw new XmlFault(`a text or a tag is longer than the limit of ${MAX_RECORD_MEGABYTES} MB`, 'LIMIT_EXCEEDED');
    }
    if (last) this.#finish(this.#at < text.length);
  }

  #finish(isInMarkup: boolean): void {
    const open = this.#open.at(-1);
    if (open) throw new XmlFault(`the file ends within <${open.written}>, so it is cut off`);
    if (isInMarkup) throw new XmlFault('the file ends within markup, so it is cut off');
    if (!this.#lastOpened) throw new XmlFault('it has no element, so it is not XML');
  }

  #text(text: string, isSpecial: boolean): void {
    if (this.#open.length === 0) {
      if (isBlank(text)) return;
      this.#at += text.length - text.trimStart().length;
      throw new XmlFault(`the text ${excerpt(text.trim())} is outside the root element, so this is not XML`);
    }
    if (isSpecial && text.includes(']]>')) throw new XmlFault('a text holds ]]>. Write it as ]]&gt;');
    this.#handler.text(isSpecial ? this.#entities.expand(withLineFeeds(text), false) : text);
  }

  /** This method and the ones that it calls give where the markup ends. */
  #markup(text: string, at: number): number {
    const second = text.charCodeAt(at + 1);
    if (second === SLASH) return this.#endTag(text, at);
    if (second === QUESTION) return this.#instruction(text, at);
    if (second !== BANG) return this.#startTag(text, at);
    if (text.startsWith('<!--', at)) {
      const end = text.indexOf('--', at + 4);
      if (end < 0 || end + 2 === text.length) return UNFINISHED;
      if (text[end + 2] !== '>') throw new XmlFault('a comment holds --');
      return end + 3;
    }
    if (text.startsWith('<![CDATA[', at) && this.#open.length > 0) {
      const end = text.indexOf(']]>', at);
      if (end < 0) return UNFINISHED;
      this.#handler.text(withLineFeeds(text.slice(at + '<![CDATA['.length, end)));
      return end + 3;
    }
    if (text.startsWith('<!DOCTYPE', at) && !this.#lastOpened && !this.#rules) return this.#doctype(text, at);
    return this.#damagedTag(text, at);
  }

  #damagedTag(text: string, at: number): number {
    if (!text.includes('>', at) && !text.includes('<', at + 1)) return UNFINISHED;
    throw new XmlFault(`the markup ${excerpt(text.slice(at, at + 100).split(/(?<=>)/, 1)[0] as string)} is damaged`);
  }

  #instruction(text: string, at: number): number {
    const end = text.indexOf('?>', at + 2);
    if (end < 0) return UNFINISHED;
    const target = INSTRUCTION.exec(text.slice(at, end + 2))?.[1];
    if (target === undefined) return this.#damagedTag(text, at);
    if (target.toLowerCase() === 'xml' && !this.#isAtStart) {
      throw new XmlFault('an XML declaration is not at the start. A file must hold one document');
    }
    return end + 2;
  }

  #doctype(text: string, at: number): number {
    const doctype = splitDoctype(text.slice(0, at + MAX_DOCTYPE_LENGTH), at);
    if (!doctype && !this.#window.last && text.length < at + MAX_DOCTYPE_LENGTH) return UNFINISHED;
    if (!doctype) throw new XmlFault('its DOCTYPE is damaged, or longer than the limit of 1 MB');
    this.#rules = applyDoctype(doctype.declarations, this.#entities);
    return doctype.end;
  }

  #endTag(text: string, at: number): number {
    const written = this.#open.at(-1)?.written;
    let end = at + 2 + (written?.length ?? 0);
    const isExpected = written !== undefined && text.startsWith(written, at + 2);
    while (isExpected && text.charCodeAt(end) <= 0x20) end++;
    if (isExpected && text.charCodeAt(end) === GREATER) {
      this.#close();
      return end + 1;
    }
    const found = /^<\/[^<>]*>/.exec(text.slice(at, at + 100))?.[0];
    if (!found) return this.#damagedTag(text, at);
    throw new XmlFault(written ? `${found} comes where </${written}> is due` : `${found} closes no element`);
  }

  #close(): void {
    this.#scope = this.#outerScopes.pop() as Scope;
    this.#handler.close(this.#open.pop() as XmlName);
  }

  #tagName(text: string, start: number): Spelling {
    const guess = this.#lastOpened?.follower;
    if (guess && text.startsWith(guess.text, start)) {
      const after = text.charCodeAt(start + guess.text.length);
      if (after === GREATER || after === SLASH || after <= 0x20) return guess;
    }
    TAG_NAME.lastIndex = start;
    TAG_NAME.test(text);
    const spelling = this.#names.spelling(text.slice(start, TAG_NAME.lastIndex));
    if (this.#lastOpened) this.#lastOpened.follower = spelling;
    return spelling;
  }

  #startTag(text: string, at: number): number {
    if (at + 1 === text.length) return UNFINISHED;
    const spelling = this.#tagName(text, at + 1);
    let end = at + 1 + spelling.text.length;
    let written: WrittenAttribute[] | undefined;
    while (text.charCodeAt(end) !== GREATER) {
      ATTRIBUTE.lastIndex = end;
      const match = ATTRIBUTE.exec(text);
      if (!match) {
        TAG_END.lastIndex = end;
        if (!TAG_END.test(text)) return this.#damagedTag(text, at);
        end = TAG_END.lastIndex - 1;
        break;
      }
      end = ATTRIBUTE.lastIndex;
      const raw = (match[2] as string).slice(1, -1);
      const value = SPECIAL_IN_ATTRIBUTE.test(raw) ? this.#entities.expand(withLineFeeds(raw), true) : raw;
      written ??= [];
      written.push({ spelling: this.#names.spelling(match[1] as string), value });
    }
    this.#openElement(spelling, this.#rules ? this.#withRules(spelling, written) : written);
    if (text.charCodeAt(end - 1) === SLASH) this.#close();
    return end + 1;
  }

  #withRules(element: Spelling, written: WrittenAttribute[] = []): WrittenAttribute[] {
    const rules = this.#rules?.get(element.text);
    if (!rules) return written;
    this.#entities.charge(rules.size);
    const given = new Set(written.map(({ spelling }) => spelling.text));
    for (const [name, { defaultValue }] of rules) {
      if (defaultValue === undefined || given.has(name)) continue;
      this.#entities.charge(defaultValue.length);
      written.push({ spelling: this.#names.spelling(name), value: defaultValue });
    }
    for (const attribute of written) {
      if (!rules.get(attribute.spelling.text)?.isTokens) continue;
      attribute.value = attribute.value.split(' ').filter(Boolean).join(' ');
    }
    return written;
  }

  #openElement(spelling: Spelling, written: readonly WrittenAttribute[] | undefined): void {
    if (this.#open.length === 0 && this.#lastOpened) {
      throw new XmlFault(`<${spelling.text}> is a second root element. Put one element around them all`);
    }
    if (this.#open.length === MAX_DEPTH) {
      throw new XmlFault(`its elements are nested past the limit of ${MAX_DEPTH} levels`, 'LIMIT_EXCEEDED');
    }
    this.#outerScopes.push(this.#scope);
    const attributes = written ? this.#resolveAttributes(written) : NO_ATTRIBUTES;
    const name = this.#names.ofElement(spelling, this.#scope);
    this.#open.push(name);
    this.#lastOpened = spelling;
    this.#handler.open(name, attributes);
  }

  #resolveAttributes(written: readonly WrittenAttribute[]): XmlAttribute[] {
    for (const { spelling, value } of written) {
      if (spelling.declares !== undefined) this.#scope = bind(this.#scope, spelling.declares, value);
    }
    const keys = written.length > 1 ? new Set<string>() : undefined;
    return written.map(({ spelling, value }) => {
      const name = this.#names.ofAttribute(spelling, this.#scope);
      if (keys?.has(name.key)) throw new XmlFault(`an element has the attribute ${name.written} twice`);
      keys?.add(name.key);
      return { name, value };
    });
  }
}
