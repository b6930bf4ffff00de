import { LRUCache } from 'lru-cache';
import type { Column } from '../../base/index.ts';
import { contextFactory, destructor, kernelFunction, type Pointer, toText } from './library.ts';

const connectionFactory = kernelFunction('connection_get_factory', 'pointer', 'slot');
const createFunction = kernelFunction('table_function_create', 'pointer', 'slot');
const setName = kernelFunction('table_function_set_name', 'pointer', 'text');
const signatureOf = kernelFunction('table_function_get_signature', 'pointer', 'slot');
const addParameter = kernelFunction('function_signature_add_parameter', 'pointer', 'text', 'pointer', 'pointer', 'int');
const setProjectionPushdown = kernelFunction('table_function_set_projection_pushdown', 'pointer', 'bool');
const register = kernelFunction('connection_register_table_function', 'pointer', 'pointer');
const argumentAt = kernelFunction('function_bind_get_arg_value', 'pointer', 'count', 'slot');
const bigintOf = kernelFunction('value_get_bigint', 'pointer', 'outCount');
const destroyValue = destructor('value');
const destroyFunction = destructor('table_function');
const typeFromText = kernelFunction('factory_create_type_from_text', 'pointer', 'text', 'slot');
const addColumn = kernelFunction('table_function_bind_add_result_column', 'pointer', 'text', 'pointer');
const setCardinality = kernelFunction('table_function_bind_set_cardinality', 'pointer', 'count', 'bool');
const destroyType = destructor('logical_type');

/** A table function whose one argument is the id of an object of ours. */
export interface TableFunction {
  readonly name: string;
  /** By their names in the C API, such as `init_global`. */
  readonly callbacks: Readonly<Record<string, Pointer>>;
  readonly prunesColumns: boolean;
}

export interface TableShape {
  readonly columns: readonly Column[];
  readonly estimatedRows: number;
}

/** The kernel's parser takes longer over a table's types than over a short query. A type belongs to no database. */
const knownTypes = new LRUCache<string, Pointer>({ max: 500, dispose: (type) => destroyType(type) });

/** Answers a bind callback. */
export function describeResult(result: Pointer, context: Pointer, { columns, estimatedRows }: TableShape): void {
  const factory = contextFactory.create(context);
  for (const { name, type: text } of columns) {
    const type = knownTypes.get(text) ?? typeFromText.create(factory, toText(text));
    knownTypes.set(text, type);
    addColumn(result, toText(name), type);
  }
  setCardinality(result, Math.max(1, Math.round(estimatedRows)), false);
}

export function idArgumentOf(call: Pointer): number {
  const argument = argumentAt.create(call, 0);
  const id: [number] = [0];
  try {
    bigintOf(argument, id);
  } finally {
    destroyValue(argument);
  }
  return id[0];
}

export function registerTableFunction(connection: Pointer, { name, callbacks, prunesColumns }: TableFunction): void {
  const factory = connectionFactory.create(connection);
  const handle = createFunction.create(factory);
  const idType = typeFromText.create(factory, toText('BIGINT'));
  setName(handle, toText(name));
  addParameter(signatureOf.create(handle), toText('id'), idType, null, 0);
  for (const [stage, callback] of Object.entries(callbacks)) {
    kernelFunction(`table_function_set_${stage}_callback`, 'pointer', 'pointer')(handle, callback);
  }
  setProjectionPushdown(handle, prunesColumns);
  register(connection, handle);
  destroyType(idType);
  destroyFunction(handle);
}
