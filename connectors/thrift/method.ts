import { type Fields, optional, type StructOf, struct } from './struct.ts';
import { string, type ThriftType } from './types.ts';
import { WIRE } from './wire.ts';

export interface Method<Args, Result> {
  readonly name: string;
  readonly args: ThriftType<Args>;
  readonly returnsNothing: boolean;
  /** Holds `success`, or one of the exceptions under its name. */
  readonly result: ThriftType<{ readonly success?: Result | undefined }>;
}

/** The result of a `void` method. */
export const nothing: ThriftType<undefined> = { wire: WIRE.stop, read: () => undefined, write: () => undefined };

/** The services that we speak to keep an exception's text in its first field. */
const Declared = struct({ message: optional(1, string) });

/** An exception of a method's `throws` clause. */
export class DeclaredException extends Error {
  override readonly name = 'DeclaredException';
  /** The exception's name in the method's `throws`. */
  readonly exception: string;

  constructor(exception: string, message: string) {
    super(message);
    this.exception = exception;
  }
}

/** `throws` gives the field id of each declared exception, under a name of your choice. */
export function method<Of extends Fields, Result>(
  name: string,
  args: Of,
  returns: ThriftType<Result>,
  throws: Readonly<Record<string, number>> = {},
): Method<StructOf<Of>, Result> {
  const exceptions = Object.fromEntries(Object.entries(throws).map(([key, id]) => [key, optional(id, Declared)]));
  const result = struct({ ...exceptions, success: optional(0, returns) });
  return { name, args: struct(args), returnsNothing: returns.wire === WIRE.stop, result };
}
