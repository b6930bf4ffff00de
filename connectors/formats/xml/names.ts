import { excerpt } from '../text/errors.ts';
import { copyOf } from '../text/names.ts';
import { NAME, XmlFault } from './syntax.ts';

export const MAX_NAMES = 10_000;
const MAX_NAME_LENGTH = 1000;
const MAX_BINDINGS = 1000;

const SCHEMA_INSTANCE = 'http://www.w3.org/2001/XMLSchema-instance';
const DECLARATIONS = 'http://www.w3.org/2000/xmlns/';
export const NIL_KEY = `nil ${SCHEMA_INSTANCE}`;
const IS_NAME = new RegExp(`^${NAME}$`, 'u');

/** The name of an element or an attribute. */
export interface XmlName {
  /** The same for all names with this local name and namespace, whatever their prefix. */
  readonly key: string;
  readonly local: string;
  /** As it is written, with any prefix. */
  readonly written: string;
  /** As an attribute it holds no data: it declares a namespace, says where a schema is, or marks a NULL. */
  readonly isMarkup: boolean;
}

/** The prefixes that are bound at some place, the innermost first. */
export interface Scope {
  readonly prefix: string;
  readonly uri: string;
  readonly outer: Scope | undefined;
  readonly size: number;
}

export function bind(outer: Scope | undefined, prefix: string, uri: string): Scope {
  const size = (outer?.size ?? 0) + 1;
  if (size > MAX_BINDINGS || uri.length > MAX_NAME_LENGTH) {
    const limits = `${MAX_BINDINGS} at once, each of ${MAX_NAME_LENGTH} characters`;
    throw new XmlFault(`its namespaces are past the limit of ${limits}`, 'LIMIT_EXCEEDED');
  }
  if (prefix && !uri) throw new XmlFault(`the prefix ${prefix} is bound to no namespace`);
  return { prefix, uri, outer, size };
}

export const OUTERMOST_SCOPE = bind(
  bind(undefined, 'xml', 'http://www.w3.org/XML/1998/namespace'),
  'xmlns',
  DECLARATIONS,
);

/** A name as it is written. A document has one of these for each spelling. */
export class Spelling {
  readonly text: string;
  readonly prefix: string;
  readonly local: string;
  /** The prefix that it binds as an attribute, which is empty for the default namespace. */
  readonly declares: string | undefined;
  /** The element that was opened after this one last time. Records repeat their order, so it is tried first. */
  follower: Spelling | undefined;
  /** What it meant when it was last used. */
  scope: Scope | undefined;
  name!: XmlName;

  constructor(text: string) {
    const colon = text.indexOf(':');
    this.text = text;
    this.prefix = text.slice(0, Math.max(0, colon));
    this.local = text.slice(colon + 1);
    this.declares = text === 'xmlns' ? '' : this.prefix === 'xmlns' ? this.local : undefined;
  }
}

/** Checks each name once, and gives the same object whenever it comes again. */
export class NameTable {
  readonly #spellings = new Map<string, Spelling>();
  readonly #names = new Map<string, XmlName>();

  spelling(text: string): Spelling {
    const known = this.#spellings.get(text);
    if (known) return known;
    if (text.length > MAX_NAME_LENGTH) {
      throw new XmlFault(`a name is longer than the limit of ${MAX_NAME_LENGTH} characters`, 'LIMIT_EXCEEDED');
    }
    if (!IS_NAME.test(text)) throw new XmlFault(`${excerpt(text)} is not a name. In text, write < as &lt;`);
    return this.#add(this.#spellings, text, new Spelling(copyOf(text)));
  }

  ofElement(spelling: Spelling, scope: Scope): XmlName {
    if (spelling.scope !== scope) {
      spelling.name = this.#resolve(spelling, scope);
      spelling.scope = scope;
    }
    return spelling.name;
  }

  /** The default namespace is not that of attributes. */
  ofAttribute(spelling: Spelling, scope: Scope): XmlName {
    return this.ofElement(spelling, spelling.prefix ? scope : OUTERMOST_SCOPE);
  }

  #resolve({ text, prefix, local, declares }: Spelling, scope: Scope): XmlName {
    let binding: Scope | undefined = scope;
    while (binding && binding.prefix !== prefix) binding = binding.outer;
    if (prefix && !binding) throw new XmlFault(`the prefix of ${text} is not declared with xmlns:${prefix}`);
    const uri = binding?.uri ?? '';
    const known = this.#names.get(`${text} ${uri}`);
    if (known) return known;
    const isMarkup = declares !== undefined || (uri === SCHEMA_INSTANCE && local !== 'type');
    return this.#add(this.#names, `${text} ${uri}`, { key: copyOf(`${local} ${uri}`), local, written: text, isMarkup });
  }

  #add<T>(table: Map<string, T>, key: string, value: T): T {
    if (table.size === MAX_NAMES) {
      throw new XmlFault(`it has more than the limit of ${MAX_NAMES} different names`, 'LIMIT_EXCEEDED');
    }
    table.set(copyOf(key), value);
    return value;
  }
}
