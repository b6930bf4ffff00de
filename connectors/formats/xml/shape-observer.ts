import { ColumnObserver } from '../spellings/observer.ts';
import type { TypingOptions } from '../spellings/options.ts';
import { MAX_RECORD_MEGABYTES } from '../text/errors.ts';
import { foldText } from '../text/names.ts';
import { MAX_NAMES, type XmlName } from './names.ts';
import { isRow, type RowPath } from './options.ts';
import type { XmlAttribute, XmlHandler, XmlParser } from './parser.ts';
import { ATTRIBUTE_MARK, type Shape } from './shape.ts';
import { isBlank, trimSpace, XmlFault } from './syntax.ts';

/** A shape while it is being learned. No element lies within another of its own shape, so each has one open at most. */
interface Node {
  readonly shape: Shape;
  readonly values: ColumnObserver;
  readonly children: Map<string, Node>;
  readonly attributes: Map<string, Node>;
  /** Which of its parent's elements held the last one. */
  lastParent: number;
  /** Of the open element, until a child starts. */
  text: string;
  hasChild: boolean;
}

const NO_NAME: XmlName = { key: '', local: '', written: '', isMarkup: false };

/** Learns a document's shape. With a row path, all rows share one shape, which the document's leaves out. */
export class ShapeObserver implements XmlHandler {
  readonly #parser: XmlParser;
  readonly #typing: TypingOptions;
  readonly #rowPath: RowPath | undefined;
  readonly #document: Node;
  readonly #nodes: Node[] = [];
  readonly #names: XmlName[] = [];
  #node: Node;
  #row: Node | undefined;
  /** How many elements are open around the open row. */
  #rowDepth: number | undefined;
  #nodeCount = 0;

  constructor(parser: XmlParser, typing: TypingOptions, rowPath: RowPath | undefined) {
    this.#parser = parser;
    this.#typing = typing;
    this.#rowPath = rowPath;
    this.#document = this.#newNode(NO_NAME);
    this.#node = this.#document;
  }

  /** The document's one member is the root element. */
  get shapes(): { readonly document: Shape; readonly row: Shape | undefined } {
    return { document: this.#document.shape, row: this.#row?.shape };
  }

  open(name: XmlName, attributes: readonly XmlAttribute[]): void {
    const parent = this.#node;
    if (!parent.hasChild) {
      parent.hasChild = true;
      this.text(parent.text);
      parent.text = '';
    }
    this.#names.push(name);
    const node = this.#rowPath && isRow(this.#rowPath, this.#names) ? this.#startRow(name) : this.#child(parent, name);
    node.shape.count++;
    node.hasChild = false;
    for (const { name: attribute, value } of attributes) {
      if (attribute.isMarkup) continue;
      const member = node.attributes.get(attribute.key) ?? this.#addMember(node, attribute, ATTRIBUTE_MARK);
      this.#observe(member, value);
    }
    this.#nodes.push(parent);
    this.#node = node;
  }

  text(text: string): void {
    const node = this.#node;
    if (!node.hasChild) {
      node.text += text;
      if (node.text.length <= MAX_RECORD_MEGABYTES << 20) return;
      throw new XmlFault(`a text is longer than the limit of ${MAX_RECORD_MEGABYTES} MB`, 'LIMIT_EXCEEDED');
    }
    if (isBlank(text)) return;
    node.shape.isMixed = true;
    node.shape.hasText = true;
  }

  close(): void {
    const node = this.#node;
    this.#observe(node, node.text);
    node.text = '';
    this.#names.pop();
    if (this.#names.length === this.#rowDepth) this.#rowDepth = undefined;
    this.#node = this.#nodes.pop() as Node;
  }

  #startRow(name: XmlName): Node {
    if (this.#rowDepth !== undefined) {
      const locals = this.#names.map(({ local }) => local);
      const [outer, inner] = [locals.slice(0, this.#rowDepth + 1), locals].map((path) => `row => '/${path.join('/')}'`);
      throw new XmlFault(`<${name.written}> lies within another row. Pass ${outer} or ${inner}`);
    }
    this.#rowDepth = this.#names.length - 1;
    this.#row ??= this.#newNode(name);
    return this.#row;
  }

  #child(parent: Node, name: XmlName): Node {
    const node = parent.children.get(name.key) ?? this.#addMember(parent, name, '');
    if (node.lastParent === parent.shape.count) node.shape.repeats = true;
    node.lastParent = parent.shape.count;
    return node;
  }

  #observe({ shape, values }: Node, text: string): void {
    if (values.isText || text === '') return;
    const value = trimSpace(text);
    if (value === '') return;
    shape.hasText = true;
    if (!values.isKnown(value)) values.add(value, this.#parser.line);
  }

  #addMember(parent: Node, name: XmlName, mark: string): Node {
    const node = this.#newNode(name, mark);
    (mark ? parent.attributes : parent.children).set(name.key, node);
    parent.shape.members.push(node.shape);
    return node;
  }

  #newNode({ key, local, written }: XmlName, mark = ''): Node {
    if (this.#nodeCount++ > MAX_NAMES) {
      throw new XmlFault(`it has more than the limit of ${MAX_NAMES} different paths of names`, 'LIMIT_EXCEEDED');
    }
    // Columns get their names only when all files are known. To take one for declared costs only time.
    const mayBeDeclared = this.#typing.types.some(({ name }) => foldText(name).includes(foldText(local)));
    const values = new ColumnObserver(this.#typing.nulls, this.#typing, !mayBeDeclared);
    const traits = { count: 0, repeats: false, hasText: false, isMixed: false };
    const shape = { key: mark + key, local, written, ...traits, evidence: values.evidence, members: [] };
    return { shape, values, children: new Map(), attributes: new Map(), lastParent: -1, text: '', hasChild: false };
  }
}
