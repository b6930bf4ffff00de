import { type DataType, type Field, NULL_TYPE, parseType } from '../../../base/index.ts';
import { commonType } from '../../casts/widening.ts';
import { LimitError, MAX_SCHEMA_DEPTH, MAX_SCHEMA_TYPES } from './errors.ts';
import type { AvroType, Member, RecordType } from './schema.ts';

/** Longs and decimals may join doubles, because each value is checked when it is read. */
export function holderOf(types: readonly DataType[]): DataType | undefined {
  return commonType(types, ['value'], () => true);
}

export const isNull = (type: AvroType): boolean => type.kind === 'scalar' && type.type === NULL_TYPE;

/** Whether a union becomes a struct with a field for each branch, since no one type holds them all. */
export function keepsBranchesApart(branches: readonly Member[]): boolean {
  const types = branches.map(({ type }) => type).filter((type) => !isNull(type));
  if (types.length <= 1) return false;
  const scalars = types.flatMap((type) => (type.kind === 'scalar' ? [parseType(type.type)] : []));
  return scalars.length < types.length || !holderOf(scalars);
}

export function columnsOf(record: RecordType): Field[] {
  let count = 0;
  const fieldsOf = (members: readonly Member[], depth: number): Field[] =>
    members.map(({ name, type }) => ({ name, type: treeOf(type, depth + 1) }));
  const treeOf = (type: AvroType, depth: number): DataType => {
    if (++count > MAX_SCHEMA_TYPES || depth > MAX_SCHEMA_DEPTH) {
      throw new LimitError(`its schema has over ${MAX_SCHEMA_TYPES} types or is nested over ${MAX_SCHEMA_DEPTH} deep`);
    }
    switch (type.kind) {
      case 'scalar':
        return parseType(type.type);
      case 'recursion':
        return parseType('JSON');
      case 'array':
        return { kind: 'list', element: treeOf(type.item, depth + 1) };
      case 'map':
        return { kind: 'map', key: parseType('VARCHAR'), value: treeOf(type.item, depth + 1) };
      case 'record':
        return type.fields.length === 0 ? parseType('JSON') : { kind: 'struct', fields: fieldsOf(type.fields, depth) };
      case 'union': {
        const branches = type.branches.filter((branch) => !isNull(branch.type));
        const fields = fieldsOf(branches, depth);
        if (keepsBranchesApart(type.branches)) return { kind: 'struct', fields };
        return holderOf(fields.map((field) => field.type)) ?? parseType(NULL_TYPE);
      }
    }
  };
  return fieldsOf(record.fields, 0);
}

/** As `Format.fieldIds`, for the columns that `columnsOf` gives. */
export function fieldIdsOf(type: AvroType): Array<number | null> {
  const ofMembers = (members: readonly Member[]): Array<number | null> =>
    members.flatMap((member) => [member.id ?? null, ...fieldIdsOf(member.type)]);
  if (type.kind === 'record') return ofMembers(type.fields);
  if (type.kind === 'scalar' || type.kind === 'recursion') return [];
  if (type.kind !== 'union') return fieldIdsOf(type.item);
  const branches = type.branches.filter((branch) => !isNull(branch.type));
  return keepsBranchesApart(branches) ? ofMembers(branches) : branches.flatMap((branch) => fieldIdsOf(branch.type));
}
