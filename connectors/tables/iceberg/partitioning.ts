import { getOrCreate, type ScalarType } from '../../../base/index.ts';
import { cannotRead } from '../../storage/failures.ts';
import { constantKey } from '../lake/fields.ts';
import type { Constants } from '../lake/pruning.ts';
import type { Metadata, PartitionField, Spec } from './metadata.ts';
import { pathInAnySchema, primitiveOf } from './schema.ts';
import type { IcebergTable } from './table.ts';
import { parseTransform, resultTypeOf, type Transform } from './transforms.ts';
import { boundOf, textOfValue, type Value } from './values.ts';

export interface TypedField extends PartitionField {
  /** Both are absent if the transform or the source's type is not known. */
  readonly parsed: Transform | undefined;
  readonly type: ScalarType | undefined;
}

/** A partition spec, with the types that its values have now. */
export interface TypedSpec {
  readonly id: number;
  readonly fields: readonly TypedField[];
}

export interface Partition {
  readonly spec: TypedSpec;
  readonly values: ReadonlyArray<Value | null>;
  /** The same only for the same values under the same spec. */
  readonly key: string;
  readonly constants: Constants;
}

const typedSpecs = new WeakMap<Spec, TypedSpec>();

export function typedSpecOf(spec: Spec, metadata: Metadata): TypedSpec {
  const fields = spec.fields.map((field): TypedField => {
    const source = primitiveOf(pathInAnySchema(field['source-id'], metadata)?.at(-1)?.type);
    const parsed = source && parseTransform(field.transform);
    return { ...field, parsed, type: source && parsed && resultTypeOf(parsed, source) };
  });
  return { id: spec['spec-id'], fields };
}

export function specWithId({ metadata, origin }: IcebergTable, id: number): TypedSpec {
  const spec = metadata['partition-specs'].find((one) => one['spec-id'] === id);
  if (!spec) throw cannotRead('BAD_DATA', origin, `it lacks the partition spec ${id}, which a manifest has`);
  return getOrCreate(typedSpecs, spec, () => typedSpecOf(spec, metadata));
}

export const isUnpartitioned = ({ fields }: Pick<Spec, 'fields'> | TypedSpec): boolean =>
  fields.every(({ transform }) => transform === 'void');

export const partitionKeyOf = (spec: TypedSpec, values: Partition['values']): string =>
  JSON.stringify([spec.id, ...values.map((value) => (value === null ? null : boundOf(value)))]);

export function partitionOf(spec: TypedSpec, values: Partition['values']): Partition {
  const constants = spec.fields.flatMap(({ parsed, type, name, 'source-id': id }, at) => {
    const value = values[at] ?? null;
    return parsed?.name === 'identity' && type
      ? [[constantKey({ id, name }), value === null ? null : textOfValue(value, type)] as const]
      : [];
  });
  return { spec, values, key: partitionKeyOf(spec, values), constants: new Map(constants) };
}
