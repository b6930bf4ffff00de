import { groupBy } from '../../../base/index.ts';
import { type Evidence, FORMAT_KINDS, noEvidence } from '../spellings/evidence.ts';
import { ColumnObserver } from '../spellings/observer.ts';
import { copyOf, foldText } from '../text/names.ts';
import { addNumber, emptyRange } from '../text/number-range.ts';
import type { JsonOptions } from './options.ts';
import { JsonNumber, JsonObject, type JsonValue } from './parser.ts';
import { type Member, mergeShapes, type Shape } from './shape.ts';

/** The kernel's time to bind a conversion doubles with each list around it. */
const MAX_SPELLED_DEPTH = 10;
/** The kinds that are typed at any depth. */
const DEEP_KINDS = ['iso date', 'iso timestamp', ...FORMAT_KINDS];

interface MemberIndex {
  readonly byKey: Map<string, Member>;
  /** Fewer than the keys, if some differ only in letter case. */
  readonly folded: Set<string>;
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
      if (!shape.text) shape.spelled = noEvidence();
      shape.text = true;
      if (shape.spelled) this.#addSpelling(value, shape, shape.spelled, depth);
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

  #addSpelling(value: string, shape: Shape, evidence: Evidence, depth: number): void {
    const column = this.spellingsOf(evidence);
    if (column.isKnown(value)) return;
    column.add(value, this.line());
    const isTooDeep =
      depth > MAX_SPELLED_DEPTH && Object.keys(evidence.kinds).some((kind) => !DEEP_KINDS.includes(kind));
    if (column.isText || isTooDeep) shape.spelled = undefined;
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
    if (!index || index.folded.size === index.byKey.size) return;
    for (const variants of groupBy(keys, foldText).values()) {
      if (variants.length > 1) for (const key of variants) (index.byKey.get(key) as Member).clashes = true;
    }
  }

  #indexOf(members: Member[]): MemberIndex {
    let index = this.#indexes.get(members);
    if (!index) {
      const keys = members.map((member) => member.key);
      index = { byKey: new Map(members.map((member) => [member.key, member])), folded: new Set(keys.map(foldText)) };
      this.#indexes.set(members, index);
    }
    return index;
  }

  #member(members: Member[], key: string): Member {
    const index = this.#indexOf(members);
    let member = index.byKey.get(key);
    if (!member) {
      member = { key: copyOf(key), shape: {} };
      members.push(member);
      index.byKey.set(member.key, member);
      index.folded.add(foldText(member.key));
      this.size++;
    }
    return member;
  }
}
