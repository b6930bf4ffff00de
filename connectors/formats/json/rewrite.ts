import type { DataType, Field } from '../../../base/index.ts';
import { foldText } from '../text/names.ts';
import { addNumber, emptyRange } from '../text/number-range.ts';
import type { Folder } from './fold.ts';
import { JsonNumber, JsonObject, type JsonValue } from './parser.ts';

export interface KeyedField extends Field {
  /** The JSON key, where only one spelling of it belongs to this field. */
  readonly key?: string | undefined;
}

const finders = new WeakMap<readonly Field[], (key: string) => Field | undefined>();

/** The field that a key's values belong to. */
export function fieldFor(fields: readonly KeyedField[], key: string): Field | undefined {
  let find = finders.get(fields);
  if (!find) {
    const exact = new Map(fields.map((field) => [field.key ?? field.name, field]));
    const folded = new Map(fields.flatMap((field) => (field.key === undefined ? [[foldText(field.name), field]] : [])));
    find = (wanted) => exact.get(wanted) ?? folded.get(foldText(wanted));
    finders.set(fields, find);
  }
  return find(key);
}

/** Writes a value as strict JSON from which the kernel reads `type` unchanged: keys as the type spells them. */
function writeValue(value: JsonValue, type: DataType | undefined): string {
  if (value instanceof JsonNumber) {
    if (type?.kind === 'scalar' && (type.name === 'VARCHAR' || 'spelled' in type)) return `"${value.text}"`;
    // The kernel parses fractions as DOUBLEs, so one with more digits goes as a string.
    const isKept = value.text.length <= 15 && !/e/i.test(value.text);
    return isKept || !/[.e]/i.test(value.text) || addNumber(emptyRange(), value.text) ? value.text : `"${value.text}"`;
  }
  if (Array.isArray(value)) return `[${value.map((item) => writeValue(item, typeWithin(type, undefined))).join(',')}]`;
  if (!(value instanceof JsonObject)) return JSON.stringify(value);
  const parts = value.values.map((item, index) => writeValue(item, typeWithin(type, value.keys[index])));
  return writeObject(value.keys, parts, type);
}

function typeWithin(type: DataType | undefined, key: string | undefined): DataType | undefined {
  if (type?.kind === 'struct') return fieldFor(type.fields, key ?? '')?.type;
  return type?.kind === 'list' ? type.element : type?.kind === 'map' ? type.value : undefined;
}

function writeObject(keys: readonly string[], parts: readonly string[], type: DataType | undefined): string {
  const members = keys.flatMap((key, index) => {
    const name = type?.kind === 'struct' ? fieldFor(type.fields, key)?.name : key;
    return name === undefined ? [] : `${JSON.stringify(name)}:${parts[index]}`;
  });
  return `{${members.join(',')}}`;
}

export function writing(root: DataType | undefined): Folder<DataType | undefined, string> {
  return {
    root,
    enter: typeWithin,
    small: writeValue,
    large: (keys, parts, type) => (keys ? writeObject(keys, parts, type) : `[${parts.join(',')}]`),
  };
}
