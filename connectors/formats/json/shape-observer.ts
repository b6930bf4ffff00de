import { type Evidence, noEvidence } from '../spellings/evidence.ts';
import { ColumnObserver } from '../spellings/observer.ts';
import { copyOf, foldText } from '../text/names.ts';
import { addNumber, emptyRange } from '../text/number-range.ts';
import { whole } from '../text/patterns.ts';
import type { JsonOptions } from './options.ts';
import { JsonNumber, JsonObject, type JsonValue } from './parser.ts';
import { type Member, mergeShapes, type Shape, TEXT_PATTERNS, type TextKind } from './shape.ts';

const TEXT_MATCHERS = Object.entries(TEXT_PATTERNS).map(
  ([kind, pattern]) => [kind as TextKind, whole(pattern)] as const,
);

/** The kernel's time to bind a conversion doubles with each list around it. */
const MAX_SPELLED_DEPTH = 10;

interface MemberIndex {
  readonly byKey: Map<string, Member>;
  readonly byFolded: Map<string, Member[]>;
  hasVariants: boolean;
}

/** Grows a shape until it describes every record that it is shown. */
export class ShapeObserver {
  readonly root: Shape = {};
  /** Becomes false at a number that the kernel's parser would round. */
  exact = true;
  /** The members added so far. */
  size = 0;
  /** Gives the line of the record that it is shown. */
  line = (): number => 1;
  readonly #options: JsonOptions;
  readonly #spellings = new WeakMap<Evidence, ColumnObserver>();
  readonly #indexes = new WeakMap<Member[], MemberIndex>();

  constructor(options: JsonOptions) {
    this.#options = options;
  }

  add(value: JsonValue, shape = this.root, depth = 0): void {
    if (value === null) return;
    if (typeof value === 'string') {
      if (!shape.text && depth <= MAX_SPELLED_DEPTH) shape.spelled = noEvidence();
      if (shape.spelled) this.#addSpelling(value, shape, shape.spelled);
      const kind = shape.text === 'any' ? 'any' : this.#textKind(value);
      shape.text = (shape.text ?? kind) === kind ? kind : 'any';
    } else if (typeof value === 'boolean') shape.boolean = true;
    else if (value instanceof JsonNumber) {
      shape.number ??= emptyRange();
      if (!addNumber(shape.number, value.text) && /[.e]/i.test(value.text)) this.exact = false;
    } else if (depth > 0 && depth >= this.#options.maxDepth) {
      shape.opaque = true;
      for (const item of value instanceof JsonObject ? value.values : value) this.add(item, shape, depth);
    } else if (value instanceof JsonObject) this.#addObject(value, shape, depth);
    else {
      shape.items ??= {};
      for (const item of value) this.add(item, shape.items, depth + 1);
    }
  }

  spellingsOf(evidence: Evidence): ColumnObserver {
    let column = this.#spellings.get(evidence);
    if (!column) {
      column = new ColumnObserver([], this.#options, true, evidence);
      this.#spellings.set(evidence, column);
    }
    return column;
  }

  #addSpelling(value: string, shape: Shape, evidence: Evidence): void {
    const column = this.spellingsOf(evidence);
    if (column.isKnown(value)) return;
    column.add(value, this.line());
    if (column.isText) shape.spelled = undefined;
  }

  #textKind(value: string): TextKind {
    if (this.#options.dateFormat?.matcher.test(value)) return 'dateFormat';
    if (this.#options.timestampFormat?.matcher.test(value)) return 'timestampFormat';
    return TEXT_MATCHERS.find(([, matcher]) => matcher.test(value))?.[0] ?? 'any';
  }

  #addObject({ keys, values }: JsonObject, shape: Shape, depth: number): void {
    const { record, nested } = this.#options.maxKeys;
    if (!shape.values) shape.members ??= [];
    for (let position = 0; position < keys.length; position++) {
      const { members } = shape;
      const expected = members?.[position];
      const key = keys[position] as string;
      const inner = members && (expected?.key === key ? expected : this.#member(members, key)).shape;
      this.add(values[position] as JsonValue, inner ?? shape.values, depth + 1);
      if (members && members.length > (depth === 0 ? record : nested)) {
        shape.values = mergeShapes(shape, {}, 0, nested).values;
        shape.members = undefined;
      }
    }
    const index = shape.members && this.#indexOf(shape.members);
    if (!index?.hasVariants) return;
    const present = new Set(keys);
    for (const variants of index.byFolded.values()) {
      const together = variants.filter(({ key }) => present.has(key));
      if (together.length > 1) for (const member of together) member.clashes = true;
    }
  }

  #indexOf(members: Member[]): MemberIndex {
    let index = this.#indexes.get(members);
    if (!index) {
      index = { byKey: new Map(), byFolded: new Map(), hasVariants: false };
      this.#indexes.set(members, index);
      for (const member of members) enter(index, member);
    }
    return index;
  }

  #member(members: Member[], key: string): Member {
    const index = this.#indexOf(members);
    let member = index.byKey.get(key);
    if (!member) {
      member = { key: copyOf(key), shape: {} };
      members.push(member);
      enter(index, member);
      this.size++;
    }
    return member;
  }
}

function enter(index: MemberIndex, member: Member): void {
  const variants = [...(index.byFolded.get(foldText(member.key)) ?? []), member];
  index.byKey.set(member.key, member);
  index.byFolded.set(foldText(member.key), variants);
  index.hasVariants ||= variants.length > 1;
}
