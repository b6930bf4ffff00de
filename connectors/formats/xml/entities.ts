import { excerpt, MAX_RECORD_MEGABYTES } from '../text/errors.ts';
import { FORBIDDEN_CHARACTER, PLAIN_NAME, XmlFault } from './syntax.ts';

const PREDEFINED: ReadonlyMap<string, string> = new Map(
  Object.entries({ lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" }),
);
const REFERENCE = new RegExp(`^(?:#\\d+|#x[\\da-fA-F]+|${PLAIN_NAME})$`, 'u');

/** What a DTD may add to a document: this many characters, and some times the length of what has been read. */
const FREE_EXPANSION = 1_000_000;
const EXPANSION_RATIO = 5;
const MAX_NESTING = 20;

function characterOf(reference: string): string {
  const code = Number(`0${reference.slice(1)}`);
  const character = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? String.fromCodePoint(code) : '\0';
  if (FORBIDDEN_CHARACTER.test(character)) throw new XmlFault(`XML does not allow the character &${reference};`);
  return character;
}

/** Gives the text with what `replace` gives for each reference, which it is told without `&` and `;`. */
function replaceReferences(text: string, replace: (reference: string) => string): string {
  let [result, from] = ['', 0];
  for (let at = text.indexOf('&'); at >= 0; at = text.indexOf('&', from)) {
    const end = text.indexOf(';', at);
    const reference = text.slice(at + 1, Math.max(at, end));
    if (!PREDEFINED.has(reference) && !REFERENCE.test(reference)) {
      throw new XmlFault(`the & in ${excerpt(text.slice(at, at + 20))} starts no reference. Write it as &amp;`);
    }
    result += text.slice(from, at) + replace(reference);
    if (result.length > MAX_RECORD_MEGABYTES << 20) {
      throw new XmlFault(`a text is longer than the limit of ${MAX_RECORD_MEGABYTES} MB`, 'LIMIT_EXCEEDED');
    }
    from = end + 1;
  }
  return result + text.slice(from);
}

/** The entities that a document declares in itself. No other file is ever read. */
export class Entities {
  /** How many characters of the document have been read. */
  documentLength = 0;
  /** Null for an external one. */
  readonly #texts = new Map<string, string | null>();
  #expanded = 0;

  /** The first declaration of a name counts. */
  declare(name: string, value: string | null): void {
    const text = value && replaceReferences(value, (inner) => (inner[0] === '#' ? characterOf(inner) : `&${inner};`));
    if (!this.#texts.has(name)) this.#texts.set(name, text);
  }

  /** Counts characters that the DTD adds. */
  charge(length: number): void {
    this.#expanded += length;
    if (this.#expanded > FREE_EXPANSION + EXPANSION_RATIO * this.documentLength) {
      const limit = `${FREE_EXPANSION} characters and ${EXPANSION_RATIO} times the file's length`;
      throw new XmlFault(`its entities and defaults expand past the limit of ${limit}`, 'LIMIT_EXCEEDED');
    }
  }

  /** In an attribute, tabs and line ends are spaces, unless they are written as references. */
  expand(text: string, isAttribute: boolean, depth = 0): string {
    return replaceReferences(isAttribute ? text.replace(/[\t\r\n]/g, ' ') : text, (reference) => {
      if (reference[0] === '#') return characterOf(reference);
      return PREDEFINED.get(reference) ?? this.expand(this.#textOf(reference, depth), isAttribute, depth + 1);
    });
  }

  #textOf(name: string, depth: number): string {
    const text = this.#texts.get(name);
    if (text === undefined) {
      throw new XmlFault(`the entity &${name}; is not declared in the file, and an external DTD is never read`);
    }
    if (text === null) throw new XmlFault(`&${name}; is an external entity, which is never read`, 'UNSUPPORTED');
    if (text.includes('<'))
      throw new XmlFault(`the entity &${name}; holds markup, which is not supported`, 'UNSUPPORTED');
    if (depth === MAX_NESTING) {
      throw new XmlFault(`the entity &${name}; is nested past the limit of ${MAX_NESTING} levels`, 'LIMIT_EXCEEDED');
    }
    this.charge(text.length);
    return text;
  }
}
