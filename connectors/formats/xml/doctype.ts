import type { Entities } from './entities.ts';
import { NAME, PLAIN_NAME, QUOTED, SPACE as S, XmlFault } from './syntax.ts';

/** What a DTD says of an attribute. */
export interface AttributeRule {
  /** Its value is a list of words, between which the number of spaces means nothing. */
  readonly isTokens: boolean;
  readonly defaultValue: string | undefined;
}

/** By the element's name and then the attribute's, as they are written. */
export type AttributeRules = Map<string, Map<string, AttributeRule>>;

const sticky = (pattern: string): RegExp => new RegExp(pattern, 'uy');

const EXTERNAL_ID = `(?:SYSTEM|PUBLIC${S}+${QUOTED})${S}+${QUOTED}`;
const START = sticky(`<!DOCTYPE${S}+${NAME}(?:${S}+${EXTERNAL_ID})?${S}*([[>])`);
const DECLARATION = sticky(
  `${S}*(\\]${S}*>|%${PLAIN_NAME};|<!--[^]*?-->|<\\?[^]*?\\?>|<!(?:ENTITY|ATTLIST|ELEMENT|NOTATION)${S}[^"'<>]*(?:${QUOTED}[^"'<>]*)*>)`,
);
const ENTITY = new RegExp(
  `^<!ENTITY${S}+(%${S}+)?(${PLAIN_NAME})${S}+(?:(${QUOTED})|${EXTERNAL_ID}(?:${S}+NDATA${S}+${PLAIN_NAME})?)${S}*>$`,
  'u',
);
const ATTRIBUTE_LIST = new RegExp(`^<!ATTLIST${S}+(${NAME})`, 'u');
const ATTRIBUTE_TYPE = `CDATA|ID|IDREFS?|ENTITY|ENTITIES|NMTOKENS?|(?:NOTATION${S}+)?\\([^()]+\\)`;
const ATTRIBUTE = new RegExp(
  `${S}+(${NAME})${S}+(${ATTRIBUTE_TYPE})${S}+(?:#REQUIRED|#IMPLIED|(?:#FIXED${S}+)?("[^"<]*"|'[^'<]*'))`,
  'guy',
);

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** The declarations of the DOCTYPE that starts here, and its end. Undefined if it is unfinished or damaged. */
export function splitDoctype(text: string, start: number): { declarations: string[]; end: number } | undefined {
  const opening = matchAt(START, text, start);
  if (!opening) return undefined;
  const declarations: string[] = [];
  let end = START.lastIndex;
  while (opening[1] === '[' && !declarations.at(-1)?.startsWith(']')) {
    const declaration = matchAt(DECLARATION, text, end)?.[1];
    if (declaration === undefined) return undefined;
    declarations.push(declaration.replace(/\r\n?/g, '\n'));
    end = DECLARATION.lastIndex;
  }
  return { declarations, end };
}

const damaged = (what: string): XmlFault => new XmlFault(`its DOCTYPE has a damaged ${what} declaration`);

function declareEntity(declaration: string, entities: Entities): void {
  const [, isParameter, name, quoted] = ENTITY.exec(declaration) ?? [];
  if (name === undefined || quoted?.includes('%')) throw damaged('ENTITY');
  if (!isParameter) entities.declare(name, quoted?.slice(1, -1) ?? null);
}

function declareAttributes(declaration: string, entities: Entities, rules: AttributeRules): void {
  const [start = '', element = ''] = ATTRIBUTE_LIST.exec(declaration) ?? [];
  const own = rules.get(element) ?? new Map<string, AttributeRule>();
  rules.set(element, own);
  let end = start.length;
  for (const [text, name = '', type, quoted] of declaration.slice(end).matchAll(ATTRIBUTE)) {
    end += text.length;
    const defaultValue = quoted && entities.expand(quoted.slice(1, -1), true);
    if (!own.has(name)) own.set(name, { isTokens: type !== 'CDATA', defaultValue });
  }
  if (declaration.slice(end).trim() !== '>') throw damaged('ATTLIST');
}

/** Takes from a DTD what changes values: entities, and the types and defaults of attributes. It validates nothing. */
export function applyDoctype(declarations: readonly string[], entities: Entities): AttributeRules {
  const rules: AttributeRules = new Map();
  for (const declaration of declarations) {
    if (declaration.startsWith('%')) {
      throw new XmlFault(`its DOCTYPE uses the parameter entity ${declaration} which is never read`, 'UNSUPPORTED');
    }
    if (declaration.startsWith('<!ENTITY')) declareEntity(declaration, entities);
    else if (declaration.startsWith('<!ATTLIST')) declareAttributes(declaration, entities, rules);
  }
  return rules;
}
