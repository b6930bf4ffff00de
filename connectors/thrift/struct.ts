import type { ThriftType, ValueOf } from './types.ts';
import { malformed, WIRE } from './wire.ts';

export interface Field<Value, IsRequired extends boolean> {
  readonly id: number;
  readonly type: ThriftType<Value>;
  readonly isRequired: IsRequired;
}

export type Fields = Readonly<Record<string, Field<unknown, boolean>>>;

type RequiredNames<Of extends Fields> = {
  [Name in keyof Of]: Of[Name]['isRequired'] extends true ? Name : never;
}[keyof Of];

export type StructOf<Of extends Fields> = { readonly [Name in RequiredNames<Of>]: ValueOf<Of[Name]['type']> } & {
  readonly [Name in Exclude<keyof Of, RequiredNames<Of>>]?: ValueOf<Of[Name]['type']> | undefined;
};

/** The bytes of the fields that a struct does not name. A spread copies them along. */
const OTHERS = Symbol('other fields');

type Fielded = Record<string, unknown> & { [OTHERS]?: Buffer };

/** A struct that arrives without this field is refused. */
export function required<Value>(id: number, type: ThriftType<Value>): Field<Value, true> {
  return { id, type, isRequired: true };
}

export function optional<Value>(id: number, type: ThriftType<Value>): Field<Value, false> {
  return { id, type, isRequired: false };
}

/**
 * A struct, a union or an exception. Name only the fields that you use: as in all of Thrift, one with an unknown id or
 * another type is skipped. With `keepsOthers`, a value that was read and is written again still has those fields.
 */
export function struct<Of extends Fields>(fields: Of, keepsOthers = false): ThriftType<StructOf<Of>> {
  const named = Object.entries(fields).map(([name, field]) => ({ name, ...field }));
  const byId = new Map(named.map((field) => [field.id, field]));
  return {
    wire: WIRE.struct,
    read: (reader) => {
      const value: Fielded = {};
      for (let wire = reader.i8(); wire !== WIRE.stop; wire = reader.i8()) {
        const start = reader.position - 1;
        const field = byId.get(reader.i16());
        if (field?.type.wire === wire) value[field.name] = field.type.read(reader);
        else reader.skip(wire);
        if (keepsOthers && !field)
          value[OTHERS] = Buffer.concat([
            value[OTHERS] ?? Buffer.alloc(0),
            reader.bytes.subarray(start, reader.position),
          ]);
      }
      const missing = named.find(({ name, isRequired }) => isRequired && value[name] === undefined);
      if (missing) throw malformed(`it lacks the field ${missing.name}`);
      return value as StructOf<Of>;
    },
    write: (writer, value: Readonly<Fielded>) => {
      for (const { name, id, type } of named) {
        if (value[name] === undefined) continue;
        writer.field(type.wire, id);
        type.write(writer, value[name]);
      }
      if (value[OTHERS]) writer.raw(value[OTHERS]);
      writer.i8(WIRE.stop);
    },
  };
}
