import { groupBy, quoteName, SpringbokError } from '../../../base/index.ts';
import { foldText, uniqueNames } from '../text/names.ts';
import { ATTRIBUTE_MARK, attributesOf, isAttribute, type Shape } from './shape.ts';

/** The key of the field that holds an element's own text, beside its attributes or children. */
export const TEXT_KEY = '#text';
const MAX_NESTING = 24;

/** A column, or a field of a struct. */
export interface XmlField {
  /** The key of the field's shape, or `TEXT_KEY`. */
  readonly key: string;
  readonly name: string;
  readonly isList: boolean;
  /** Only a struct has fields. */
  readonly fields?: readonly XmlField[];
  /** Of a single value. */
  readonly type?: string;
  /** Its value is the element's content as XML, since text and elements are mixed in it. */
  readonly isMarkup?: boolean;
}

/** Gives the type of the values at a path of keys below the row. `name` is their column's name, with dots. */
export type TypeOf = (keys: readonly string[], name: string) => string;

interface Place {
  readonly keys: readonly string[];
  /** Empty for the row, and else ends with a dot. */
  readonly prefix: string;
  readonly typeOf: TypeOf;
}

/** Local names. Where those clash, an attribute gets `@` and a name with a prefix keeps it. */
function namesOf(members: ReadonlyArray<Pick<Shape, 'key' | 'local' | 'written'>>): string[] {
  const byLocal = groupBy(members, ({ local }) => foldText(local));
  const names = members.map(({ local, written }) => (byLocal.get(foldText(local))?.[1] ? written : local));
  const byName = groupBy(names, foldText);
  const marks = members.map((member) => (isAttribute(member) ? ATTRIBUTE_MARK : ''));
  return uniqueNames(names.map((name, index) => (byName.get(foldText(name))?.[1] ? marks[index] + name : name)));
}

function singleValue(shape: Shape, name: string, { keys, typeOf }: Place): Pick<XmlField, 'type' | 'isMarkup'> {
  return shape.isMixed ? { type: 'VARCHAR', isMarkup: true } : { type: typeOf(keys, name) };
}

function fieldsOf(shape: Shape, place: Place): XmlField[] {
  const { keys, prefix } = place;
  if (keys.length > MAX_NESTING) {
    const message = `Column '${prefix.split('.', 1)[0]}' is nested past the limit of ${MAX_NESTING} levels. Choose a deeper element with the option row`;
    throw new SpringbokError('LIMIT_EXCEEDED', message);
  }
  // A row's children stay columns even if text stands between them.
  const members = shape.isMixed && keys.length > 0 ? attributesOf(shape) : shape.members;
  const text = shape.hasText ? [{ key: TEXT_KEY, local: 'text', written: TEXT_KEY }] : [];
  return namesOf([...members, ...text]).map((name, index): XmlField => {
    const member = members[index];
    if (!member) return { key: TEXT_KEY, name, isList: false, ...singleValue(shape, prefix + name, place) };
    const inner = { ...place, keys: [...keys, member.key], prefix: `${prefix}${name}.` };
    const isStruct = (member.isMixed ? attributesOf(member) : member.members).length > 0;
    const content = isStruct ? { fields: fieldsOf(member, inner) } : singleValue(member, prefix + name, inner);
    return { key: member.key, name, isList: member.repeats, ...content };
  });
}

export const columnsOf = (row: Shape, typeOf: TypeOf): XmlField[] => fieldsOf(row, { keys: [], prefix: '', typeOf });

/** The field's type, with `single` in place of the type of each single value if it is given. */
export function typeOfField({ fields, type, isList }: XmlField, single?: string): string {
  const members = fields?.map((field) => `${quoteName(field.name)} ${typeOfField(field, single)}`);
  return `${members ? `STRUCT(${members.join(', ')})` : (single ?? type)}${isList ? '[]' : ''}`;
}

/** The single values within a field, in their order, each with its dotted name and the keys of its shape. */
export function valuesIn(field: XmlField): Array<{ field: XmlField; name: string; keys: string[] }> {
  const keys = field.key === TEXT_KEY ? [] : [field.key];
  if (!field.fields) return [{ field, name: field.name, keys }];
  return field.fields
    .flatMap(valuesIn)
    .map((inner) => ({ ...inner, name: `${field.name}.${inner.name}`, keys: [...keys, ...inner.keys] }));
}
