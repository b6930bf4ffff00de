import { type Data, Utf8 } from 'apache-arrow';
import { ColumnBuilder } from '../../column-builder.ts';
import { MAX_RECORD_MEGABYTES } from '../text/errors.ts';
import { TEXT_KEY, type XmlField } from './fields.ts';
import { NIL_KEY, type XmlName } from './names.ts';
import { isRow, type RowPath } from './options.ts';
import type { XmlAttribute, XmlHandler } from './parser.ts';
import { ATTRIBUTE_MARK } from './shape.ts';
import { isBlank, trimSpace, XmlFault } from './syntax.ts';

/** Gathers one field's value in the element that is open for it. A list or a struct is gathered as JSON. */
class Slot {
  readonly field: XmlField;
  readonly members: readonly Slot[];
  readonly children = new Map<string, Slot>();
  readonly attributes = new Map<string, Slot>();
  /** What takes the element's text: the slot itself, or the member for it. */
  readonly textSlot: Slot | undefined;
  /** The field's name as a key of JSON. */
  readonly #label: string;
  readonly #isJson: boolean;
  readonly #nulls: readonly string[];
  text = '';
  isNil = false;
  /** Of a list, the items so far. */
  #value: string | undefined;

  /** The row is at `depth` 0, and its columns at 1. */
  constructor(field: XmlField, depth: number, nulls: readonly string[]) {
    this.field = field;
    this.members = field.fields?.map((member) => new Slot(member, depth + 1, nulls)) ?? [];
    this.#label = `${JSON.stringify(field.name)}:`;
    this.#isJson = field.isList || depth > 1;
    this.#nulls = nulls;
    for (const member of this.members) {
      const { key } = member.field;
      if (key.startsWith(ATTRIBUTE_MARK)) this.attributes.set(key.slice(1), member);
      else this.children.set(key, member);
    }
    this.textSlot = field.fields ? this.children.get(TEXT_KEY) : this;
  }

  addText(text: string): void {
    const trimmed = this.field.type === 'VARCHAR' && this.#nulls.length === 0 ? undefined : trimSpace(text);
    const value = this.field.type === 'VARCHAR' ? text : trimmed || undefined;
    if (value === undefined || this.#nulls.includes(trimmed as string)) this.addNull();
    else this.#add(this.#isJson ? JSON.stringify(value) : value);
  }

  addNull(): void {
    if (this.field.isList) this.#add('null');
  }

  addStruct(): void {
    let json = '';
    for (const member of this.members) json += `${json && ','}${member.#label}${member.take() ?? 'null'}`;
    this.#add(`{${json}}`);
  }

  /** Gives the value, and makes room for the next. */
  take(): string | undefined {
    const value = this.#value;
    this.#value = undefined;
    return this.field.isList && value !== undefined ? `[${value}]` : value;
  }

  #add(value: string): void {
    this.#value = this.#value === undefined ? value : `${this.#value},${value}`;
  }
}

const ESCAPES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
const escaped = (text: string, signs: RegExp): string =>
  text.replace(signs, (sign) => ESCAPES[sign] ?? `&#${sign.charCodeAt(0)};`);

function startTag({ written }: XmlName, attributes: readonly XmlAttribute[]): string {
  const list = attributes.map(({ name, value }) => ` ${name.written}="${escaped(value, /[&<"\t\n\r]/g)}"`);
  return `<${written}${list.join('')}>`;
}

/** Turns the row elements of a document into columns of text. */
export class RowWriter implements XmlHandler {
  readonly #rowPath: RowPath;
  readonly #row: Slot;
  /** The open elements outside the row. */
  readonly #outside: XmlName[] = [];
  /** For the open row and the open elements in it. An element that no column needs has none. */
  readonly #slots: Array<Slot | undefined> = [];
  #slot: Slot | undefined;
  /** The open slots that take their content as XML. */
  readonly #marked: Slot[] = [];
  #rowLength = 0;
  #builders: ColumnBuilder[];
  #count = 0;

  constructor(rowPath: RowPath, columns: readonly XmlField[], nulls: readonly string[]) {
    this.#rowPath = rowPath;
    this.#row = new Slot({ key: '', name: '', isList: false, fields: columns }, 0, nulls);
    this.#builders = this.#newBuilders();
  }

  /** The rows that have ended since the last call. */
  take(): { readonly columns: Data[]; readonly rows: number } {
    const batch = { columns: this.#builders.map((builder) => builder.finish()), rows: this.#count };
    [this.#builders, this.#count] = [this.#newBuilders(), 0];
    return batch;
  }

  #newBuilders(): ColumnBuilder[] {
    return this.#row.members.map(() => new ColumnBuilder(new Utf8(), this.#count));
  }

  open(name: XmlName, attributes: readonly XmlAttribute[]): void {
    let slot = this.#slot?.children.get(name.key);
    if (this.#slots.length === 0) {
      this.#outside.push(name);
      if (!isRow(this.#rowPath, this.#outside)) return;
      this.#outside.pop();
      this.#rowLength = 0;
      slot = this.#row;
    }
    if (this.#marked.length > 0) this.#addMarkup(startTag(name, attributes));
    this.#slots.push(slot);
    this.#slot = slot;
    if (!slot) return;
    slot.isNil = false;
    this.#grow(name.written.length + slot.members.length + 2);
    for (const { name: attribute, value } of attributes) {
      if (attribute.key === NIL_KEY) slot.isNil = /^(true|1)$/.test(trimSpace(value));
      slot.attributes.get(attribute.key)?.addText(value);
      this.#grow(value.length);
    }
    if (slot.textSlot?.field.isMarkup) this.#marked.push(slot);
  }

  text(text: string): void {
    if (this.#marked.length > 0) this.#addMarkup(escaped(text, /[&<>\r]/g));
    const slot = this.#slot;
    if (!slot?.textSlot || slot.textSlot.field.isMarkup) return;
    this.#grow(text.length);
    slot.text += text;
  }

  close(name: XmlName): void {
    if (this.#slots.length === 0) {
      this.#outside.pop();
      return;
    }
    const slot = this.#slots.pop();
    this.#slot = this.#slots.at(-1);
    if (slot) this.#finish(slot);
    if (this.#marked.length > 0) this.#addMarkup(`</${name.written}>`);
  }

  #finish(slot: Slot): void {
    const { text, textSlot, isNil } = slot;
    slot.text = '';
    if (textSlot?.field.isMarkup) this.#marked.pop();
    // White space beside attributes or children is only layout.
    if ((isNil || textSlot !== slot) && isBlank(text)) textSlot?.addNull();
    else textSlot?.addText(text);
    if (slot !== this.#row) {
      if (textSlot !== slot) slot.addStruct();
      return;
    }
    for (const [index, builder] of this.#builders.entries()) {
      const value = slot.members[index]?.take();
      if (value === undefined) builder.addNull();
      else builder.addText(value);
    }
    this.#count++;
  }

  #addMarkup(markup: string): void {
    for (const slot of this.#marked) {
      this.#grow(markup.length);
      slot.text += markup;
    }
  }

  #grow(length: number): void {
    this.#rowLength += length;
    if (this.#rowLength <= MAX_RECORD_MEGABYTES << 20) return;
    const problem = `a row is longer than the limit of ${MAX_RECORD_MEGABYTES} MB. Choose a deeper element with the option row`;
    throw new XmlFault(problem, 'LIMIT_EXCEEDED');
  }
}
