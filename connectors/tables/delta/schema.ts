import * as v from 'valibot';
import { MAX_PRECISION, sameLetters } from '../../../base/index.ts';
import { type LakeField, type LakeType, MAX_FIELD_DEPTH, problemOfFields, scalarType } from '../lake/fields.ts';
import { unsupportedFeature } from '../lake/versions.ts';
import { damagedLog, type MetaData } from './actions.ts';

interface FieldJson {
  readonly name: string;
  readonly type: TypeJson;
  readonly metadata?: Readonly<Record<string, unknown>> | null | undefined;
}

type TypeJson =
  | string
  | { readonly type: 'struct'; readonly fields: readonly FieldJson[] }
  | { readonly type: 'array'; readonly elementType: TypeJson }
  | { readonly type: 'map'; readonly keyType: TypeJson; readonly valueType: TypeJson }
  | { readonly type: 'udt'; readonly sqlType: TypeJson };

const Type: v.GenericSchema<TypeJson> = v.lazy((given) =>
  typeof given === 'string'
    ? v.string()
    : v.variant('type', [
        Struct,
        v.object({ type: v.literal('array'), elementType: Type }),
        v.object({ type: v.literal('map'), keyType: Type, valueType: Type }),
        v.object({ type: v.literal('udt'), sqlType: Type }),
      ]),
);
const Struct = v.object({
  type: v.literal('struct'),
  fields: v.array(v.object({ name: v.string(), type: Type, metadata: v.nullish(v.record(v.string(), v.unknown())) })),
});

const PRIMITIVES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    ...{ byte: 'TINYINT', short: 'SMALLINT', integer: 'INTEGER', long: 'BIGINT', float: 'FLOAT', double: 'DOUBLE' },
    ...{ boolean: 'BOOLEAN', string: 'VARCHAR', void: 'VARCHAR', binary: 'BLOB', date: 'DATE' },
    ...{ timestamp: 'TIMESTAMP WITH TIME ZONE', timestamp_ntz: 'TIMESTAMP' },
  }),
);

const WIDENING =
  /^(byte|short|integer|long|decimal\S*) (short|integer|long|decimal\S*)$|^(byte|short|integer|float) double$|^date timestamp_ntz$/;

export interface DeltaField extends LakeField {
  /** Its name in the log's partition values and statistics. */
  readonly physicalName: string;
  /** Its type has been widened, so older statistics are spelled for another. */
  readonly isWidened: boolean;
}

export interface DeltaSchema {
  readonly columns: readonly DeltaField[];
  readonly partitionColumns: readonly DeltaField[];
  readonly usesIds: boolean;
}

function primitiveOf(type: string): LakeType | undefined {
  const [, precision, scale] = /^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(type)?.map(Number) ?? [];
  const isDecimal = precision && precision <= MAX_PRECISION && Number(scale) <= precision;
  const name = isDecimal
    ? `DECIMAL(${precision},${scale})`
    : PRIMITIVES.get(type.replace(/^(var)?char\(\d+\)$/, 'string'));
  return name === undefined ? undefined : scalarType(name);
}

/** `origin` is the file of the log that holds the action. `mayMap` is whether the protocol has column mapping. */
export function schemaOf(
  { schemaString, partitionColumns, configuration }: MetaData,
  mayMap: boolean,
  table: string,
  origin: string,
): DeltaSchema {
  const refuse = (feature: string): never => {
    throw unsupportedFeature(table, feature);
  };
  const read = v.safeParse(v.pipe(v.string(), v.parseJson(), Struct), schemaString);
  if (!read.success) throw damagedLog(origin, 'its schema is damaged');
  const mode = (mayMap && configuration['delta.columnMapping.mode']?.toLowerCase()) || 'none';
  if (!['none', 'name', 'id'].includes(mode)) refuse(`the column mapping mode ${mode}`);

  const typeOf = (type: TypeJson, column: string, depth: number): LakeType => {
    if (typeof type === 'string')
      return primitiveOf(type) ?? refuse(`the column ${column} of the type ${type.slice(0, 80)}`);
    if (depth > MAX_FIELD_DEPTH) refuse(`types that nest more than ${MAX_FIELD_DEPTH} deep`);
    const inner = (part: TypeJson): LakeType => typeOf(part, column, depth + 1);
    if (type.type === 'struct') return { kind: 'struct', fields: fieldsOf(type.fields, `${column}.`, depth + 1) };
    if (type.type === 'map') return { kind: 'map', key: inner(type.keyType), value: inner(type.valueType) };
    return type.type === 'array' ? { kind: 'list', element: inner(type.elementType) } : inner(type.sqlType);
  };
  const fieldOf = ({ name, type, metadata }: FieldJson, prefix: string, depth: number): DeltaField => {
    const physicalName = mode === 'none' ? name : metadata?.['delta.columnMapping.physicalName'];
    const id = mode === 'id' ? metadata?.['delta.columnMapping.id'] : undefined;
    if (typeof physicalName !== 'string' || (mode === 'id' && typeof id !== 'number'))
      throw damagedLog(origin, `the column ${prefix + name} is not mapped`);
    const changes = [metadata?.['delta.typeChanges'] ?? []].flat() as Array<{ fromType?: string; toType?: string }>;
    const odd = changes.find(({ fromType, toType }) => !WIDENING.test(`${fromType} ${toType}`));
    if (odd) refuse(`a change of the column ${prefix + name} from ${odd.fromType} to ${odd.toType}`);
    const common = { name, type: typeOf(type, prefix + name, depth), physicalName, isWidened: changes.length > 0 };
    // A partition column has the log's value whatever a file holds.
    const isUnread = type === 'void' || (depth === 0 && partitionColumns.some((own) => sameLetters(own, name)));
    return isUnread
      ? { ...common, storedNames: [] }
      : { ...common, id: id as number | undefined, storedNames: [physicalName] };
  };
  const fieldsOf = (members: readonly FieldJson[], prefix: string, depth: number): DeltaField[] => {
    const fields = members.map((member) => fieldOf(member, prefix, depth));
    const problem = problemOfFields(fields);
    return problem ? refuse(problem) : fields;
  };
  const columns = fieldsOf(read.output.fields, '', 0);
  const partitioning = columns.filter(({ name }) => partitionColumns.some((own) => sameLetters(own, name)));
  if (partitioning.length < partitionColumns.length) throw damagedLog(origin, 'its schema lacks a partition column');
  return { columns, partitionColumns: partitioning, usesIds: mode === 'id' };
}
