import { type Column, type DataType, type Group, groupBy, parseType, printType } from '../../../base/index.ts';
import { cannotRead } from '../../storage/failures.ts';
import type { FormatOptions, InspectedFile, MergedSchema } from '../format.ts';
import { habitsOf } from '../spellings/column.ts';
import { columnNamed, requireColumns } from '../text/declared-type.ts';
import type { Example } from '../text/errors.ts';
import { foldText, uniqueNames } from '../text/names.ts';
import { numberType } from '../text/number-range.ts';
import { totalRows } from '../text/pieces.ts';
import type { JsonProfile } from './inspect.ts';
import { jsonOptions } from './options.ts';
import type { KeyedField } from './rewrite.ts';
import { type Member, mergeShapes, type Shape } from './shape.ts';
import { evidenceIn, holdsExample, spelledType, type Typing } from './spelled.ts';

export interface JsonLayout {
  readonly fields: readonly KeyedField[];
  /** If false, the one field holds the whole record. */
  readonly keysAreColumns: boolean;
  /** The names of the fields whose types come from an option. */
  readonly declared: readonly string[];
  readonly dateFormats: readonly { readonly text: string }[];
}

/** Keys that differ only in letter case are one field, unless some object has two of them. */
function fieldsOf(members: readonly Member[], options: Typing): KeyedField[] {
  const clashing = new Set(members.filter(({ clashes }) => clashes).map(({ key }) => foldText(key)));
  const groups = [...groupBy(members, ({ key }) => (clashing.has(foldText(key)) ? key : foldText(key))).values()];
  return uniqueNames(groups.map(([{ key }]) => key)).map((name, index) => {
    const [{ key, shape: first }, ...others] = groups[index] as Group<Member>;
    const shape = others.reduce((all, other) => mergeShapes(all, other.shape, options.maxKeys.nested), first);
    return { name, type: typeOf(shape, options), key: name !== key || clashing.has(foldText(key)) ? key : undefined };
  });
}

function typeOf(shape: Shape, options: Typing): DataType {
  const { boolean, number, text, items, members, values, opaque } = shape;
  const kinds = [boolean, number, text, items, members, values].filter(Boolean).length;
  if (opaque || members?.length === 0 || (kinds > 1 && (items || members || values))) return parseType('JSON');
  if (items) return { kind: 'list', element: typeOf(items, options) };
  if (values) return { kind: 'map', key: parseType('VARCHAR'), value: typeOf(values, options) };
  if (members) return { kind: 'struct', fields: fieldsOf(members, options) };
  if (kinds !== 1 || text) return (!boolean && spelledType(shape, options)) || parseType('VARCHAR');
  return parseType(number ? numberType(number) : 'BOOLEAN');
}

export function mergeJson(
  files: readonly InspectedFile<JsonProfile>[],
  given: FormatOptions,
): MergedSchema<JsonLayout> {
  const options = jsonOptions(given);
  const { record, nested } = options.maxKeys;
  const root = files.reduce<Shape>((all, { profile }) => mergeShapes(all, profile.shape, record, nested), {});
  const estimatedRows = files.reduce((sum, { profile }) => sum + totalRows(profile.extent), 0);
  const other = files.find(({ profile: { shape } }) => shape.boolean || shape.number || shape.text || shape.items);
  if (other && (options.records ?? (options.columns?.length ?? 0) > 1)) {
    const problem = 'some of its records are not objects. Pass records => false to read each as one value';
    throw cannotRead('BAD_DATA', other.file.location, problem);
  }
  const keysAreColumns = options.records !== false && !other && Boolean(options.columns ?? root.members?.length);
  const locate = (example?: Example): string =>
    (files.find(({ profile }) => example && holdsExample(profile.shape, example)) ?? files[0])?.file.location ?? '';
  const typing = { ...options, habits: habitsOf(evidenceIn(root)), locate };
  const whole = estimatedRows > 0 ? [{ name: 'json', type: typeOf(root, typing) }] : [];
  const found: KeyedField[] = keysAreColumns ? fieldsOf(root.members ?? [], typing) : whole;
  const chosen = options.columns?.slice(0, keysAreColumns ? undefined : 1).map(({ name, type }) => {
    const same = found.find(({ key }) => key === name) ?? columnNamed(found, name);
    return { name, type: parseType(type), key: same?.key };
  });
  const fields = (chosen ?? found).map((field) => {
    const declared = columnNamed(options.types, field.name);
    return declared ? { ...field, type: parseType(declared.type) } : field;
  });
  requireColumns(options.types, fields, locate());
  return {
    columns: fields.map(({ name, type }) => ({ name, type: printType(type) })),
    estimatedRows,
    layout: {
      fields,
      keysAreColumns,
      declared: [...(chosen ?? []), ...options.types].map(({ name }) => foldText(name)),
      dateFormats: [options.timestampFormat, options.dateFormat].flatMap((format) =>
        format ? { text: format.text } : [],
      ),
    },
  };
}

function withoutEmptyObjects({ items, values, members, ...rest }: Shape): Shape {
  const kept = members?.map((member) => ({ ...member, shape: withoutEmptyObjects(member.shape) }));
  return {
    ...rest,
    items: items && withoutEmptyObjects(items),
    values: values && withoutEmptyObjects(values),
    members: kept?.length ? kept : undefined,
  };
}

/** An object that is always empty has the type JSON, which could stand for any keys. Here it counts as NULL. */
export function heldColumns({ file, profile }: InspectedFile<JsonProfile>): readonly Column[] {
  const shape = withoutEmptyObjects(profile.shape);
  return Object.values(shape).some(Boolean) ? mergeJson([{ file, profile: { ...profile, shape } }], {}).columns : [];
}
