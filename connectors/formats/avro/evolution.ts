import { isDeepStrictEqual } from 'node:util';
import { foldName, groupByName } from '../../../base/index.ts';
import { encodeDefault } from './defaults.ts';
import type { AvroType, Member, RecordType } from './schema.ts';

/** A file's record with the names that the reader schemas' aliases give, and with their defaults for what it lacks. */
export function evolveRecord(record: RecordType, readers: readonly RecordType[]): RecordType {
  if (readers.length === 0) return record;
  const namesakes = groupByName(readers.flatMap((reader) => renamed(reader.fields, readers)));
  const own = renamed(record.fields, readers);
  const present = new Set(own.map(({ name }) => foldName(name)));
  const added = [...namesakes].flatMap(([key, members]) => (present.has(key) ? [] : lackedMember(members)));
  const fields = [...own, ...added].map((member) => {
    const readerTypes = namesakes.get(foldName(member.name))?.map(({ type }) => type) ?? [];
    return { ...member, type: evolve(member.type, readerTypes) };
  });
  return { kind: 'record', fields };
}

function evolve(type: AvroType, readerTypes: readonly AvroType[]): AvroType {
  if (type.kind === 'scalar' || type.kind === 'recursion') return type;
  const branches = branchesOf(type).map((branch, _, all) => {
    const counterparts = readerTypes.flatMap((reader) => counterpartOf(branch, all, branchesOf(reader)) ?? []);
    return { ...branch, type: evolveBranch(branch.type, counterparts) };
  });
  return type.kind === 'union' ? { ...type, branches } : (branches[0] as Member).type;
}

const branchesOf = (type: AvroType): readonly Member[] =>
  type.kind === 'union' ? type.branches : [{ name: '', type }];

/** The reader's branch of the same kind. Where either union has several records, only a name tells which is meant. */
function counterpartOf(branch: Member, own: readonly Member[], readers: readonly Member[]): AvroType | undefined {
  const isAlike = ({ type }: Member): boolean => type.kind === branch.type.kind;
  const alike = readers.filter(isAlike);
  const isSole = alike.length === 1 && own.filter(isAlike).length === 1;
  return alike.find(({ name }) => isSole || name === branch.name)?.type;
}

/** The counterparts are of the type's own kind. */
function evolveBranch(type: AvroType, counterparts: readonly AvroType[]): AvroType {
  if (type.kind === 'record') return evolveRecord(type, counterparts as RecordType[]);
  if (type.kind !== 'array' && type.kind !== 'map') return type;
  const items = counterparts.map((reader) => (reader as typeof type).item);
  return { ...type, item: evolve(type.item, items) };
}

/** Follows a chain of renamings in whichever order the schemas come. A circle of renamings ends at the last schema. */
function renamed(members: readonly Member[], readers: readonly RecordType[]): readonly Member[] {
  const renaming = readers.filter(({ fields }) => fields.some(({ aliases }) => aliases?.length));
  let current = members;
  for (const _ of renaming) {
    const next = renaming.reduce(withAliases, current);
    if (next.every(({ name }, at) => name === current[at]?.name)) break;
    current = next;
  }
  return current;
}

function withAliases(members: readonly Member[], { fields }: RecordType): readonly Member[] {
  const result = [...members];
  const isIn = (list: readonly Member[], wanted: string): boolean =>
    list.some(({ name }) => foldName(name) === foldName(wanted));
  for (const { name, aliases = [] } of fields) {
    if (aliases.length === 0 || isIn(result, name)) continue;
    const formerNames = aliases.filter((alias) => !isIn(fields, alias)).map(foldName);
    const [old, other] = result.filter((member) => formerNames.includes(foldName(member.name)));
    if (old && other) throw new Error(`both "${old.name}" and "${other.name}" are aliases of "${name}"`);
    if (old) result[result.indexOf(old)] = { ...old, name };
  }
  return result;
}

/** A field as it is in a file that lacks it. A bad default fails only the queries that need it. */
function lackedMember(namesakes: readonly [Member, ...Member[]]): Member {
  const defaults = namesakes.filter((member) => member.default !== undefined);
  const chosen = defaults.findLast((member) => member.default !== null);
  if (!chosen) return { ...namesakes[0], constant: () => undefined };
  const constant = (): Buffer => {
    const isAgreed = defaults.every((member) => isDeepStrictEqual(member.default, chosen.default));
    const bytes = isAgreed ? encodeDefault(chosen.type, chosen.default) : undefined;
    if (bytes) return bytes;
    const problem = isAgreed ? 'its default is not of its type' : 'the other files give it different defaults';
    throw new Error(`it lacks the field "${chosen.name}", and ${problem}`);
  };
  return { ...chosen, constant };
}
