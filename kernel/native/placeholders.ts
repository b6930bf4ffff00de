import { hash } from 'node:crypto';
import type { Column } from '../../base/sql-text.ts';
import { destructor, kernelCallback, kernelFunction, type Pointer, toText } from './library.ts';

const connectionFactory = kernelFunction('connection_get_factory', 'pointer', 'slot');
const contextFactory = kernelFunction('context_get_factory', 'pointer', 'slot');
const typeFromText = kernelFunction('factory_create_type_from_text', 'pointer', 'text', 'slot');
const createFunction = kernelFunction('table_function_create', 'pointer', 'slot');
const setName = kernelFunction('table_function_set_name', 'pointer', 'text');
const signatureOf = kernelFunction('table_function_get_signature', 'pointer', 'slot');
const addParameter = kernelFunction('function_signature_add_parameter', 'pointer', 'text', 'pointer', 'pointer', 'int');
const setBind = kernelFunction('table_function_set_bind_callback', 'pointer', 'pointer');
const setExec = kernelFunction('table_function_set_exec_callback', 'pointer', 'pointer');
const setProjectionPushdown = kernelFunction('table_function_set_projection_pushdown', 'pointer', 'bool');
const register = kernelFunction('connection_register_table_function', 'pointer', 'pointer');
const argumentAt = kernelFunction('function_bind_get_arg_value', 'pointer', 'count', 'slot');
const bigintOf = kernelFunction('value_get_bigint', 'pointer', 'outCount');
const addColumn = kernelFunction('table_function_bind_add_result_column', 'pointer', 'text', 'pointer');
const setCardinality = kernelFunction('table_function_bind_set_cardinality', 'pointer', 'count', 'bool');
const destroyType = destructor('logical_type');
const destroyValue = destructor('value');
const destroyFunction = destructor('table_function');

export const PLACEHOLDER_FUNCTION = 'springbok_table';

/** Stands for a table while a query is planned. An empty table would not do: the optimiser folds it away. */
export interface PlaceholderTable {
  readonly columns: readonly Column[];
  readonly estimatedRows: number;
}

const tables = new Map<number, PlaceholderTable>();
let nextId = 1;

const REMEMBERED_SHAPES = 2000;
/** In order of use. */
const idsByShape = new Map<string, number[]>();

/**
 * Makes `springbok_table(id)` bind to this table until it is withdrawn. An id always stands for the same columns and
 * size, and is used again when it is free. So a repeated query has the same text, by which its plan can be remembered.
 */
export function declarePlaceholder(table: PlaceholderTable): { readonly id: number; withdraw(): void } {
  const shape = hash('sha256', JSON.stringify([table.estimatedRows, table.columns]));
  const ids = idsByShape.get(shape) ?? [];
  idsByShape.delete(shape);
  idsByShape.set(shape, ids);
  if (idsByShape.size > REMEMBERED_SHAPES) idsByShape.delete(idsByShape.keys().next().value ?? '');
  if (ids.every((known) => tables.has(known))) ids.push(nextId++);
  const id = ids.find((known) => !tables.has(known)) as number;
  const declared = { columns: table.columns, estimatedRows: table.estimatedRows };
  tables.set(id, declared);
  return { id, withdraw: () => void (tables.get(id) === declared && tables.delete(id)) };
}

const bindPlaceholder = kernelCallback(3, (call, result, context) => {
  const argument = argumentAt.create(call, 0);
  const id: [number] = [0];
  try {
    bigintOf(argument, id);
  } finally {
    destroyValue(argument);
  }
  const table = tables.get(id[0]);
  if (!table) throw new Error(`${PLACEHOLDER_FUNCTION} is internal`);
  const factory = contextFactory.create(context);
  const types = new Map<string, Pointer>();
  try {
    for (const column of table.columns) {
      const type = types.get(column.type) ?? typeFromText.create(factory, toText(column.type));
      types.set(column.type, type);
      addColumn(result, toText(column.name), type);
    }
  } finally {
    types.forEach(destroyType);
  }
  setCardinality(result, Math.max(1, Math.round(table.estimatedRows)), false);
});

const refuseToRun = kernelCallback(2, () => {
  throw new Error('A table cannot be read while the query is being planned');
});

export function registerPlaceholderFunction(connection: Pointer): void {
  const factory = connectionFactory.create(connection);
  const tableFunction = createFunction.create(factory);
  const idType = typeFromText.create(factory, toText('BIGINT'));
  setName(tableFunction, toText(PLACEHOLDER_FUNCTION));
  addParameter(signatureOf.create(tableFunction), toText('id'), idType, null, 0);
  setBind(tableFunction, bindPlaceholder);
  setExec(tableFunction, refuseToRun);
  setProjectionPushdown(tableFunction, true);
  register(connection, tableFunction);
  destroyType(idType);
  destroyFunction(tableFunction);
}
