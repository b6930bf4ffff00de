import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { kernelCallback } from './library.ts';
import { describeResult, idArgumentOf, type TableFunction, type TableShape } from './table-function.ts';

export const PLACEHOLDER_FUNCTION = 'springbok_table';

/** Each stands for a table while a query is planned. An empty table would not do: the optimiser folds it away. */
const tables = new Map<number, TableShape>();
let nextId = 1;

const idsByShape = new LRUCache<string, number[]>({ max: 2000 });

/**
 * Makes `springbok_table(id)` bind to this table until it is withdrawn. An id always stands for the same columns and
 * size, and is used again when it is free. So a repeated query has the same text, by which its plan can be remembered.
 */
export function declarePlaceholder(table: TableShape): { readonly id: number; withdraw(): void } {
  const shape = hash('sha256', JSON.stringify([table.estimatedRows, table.columns]));
  const ids = idsByShape.get(shape) ?? [];
  idsByShape.set(shape, ids);
  if (ids.every((known) => tables.has(known))) ids.push(nextId++);
  const id = ids.find((known) => !tables.has(known)) as number;
  const declared = { columns: table.columns, estimatedRows: table.estimatedRows };
  tables.set(id, declared);
  return { id, withdraw: () => void (tables.get(id) === declared && tables.delete(id)) };
}

const bindPlaceholder = kernelCallback(3, (call, result, context) => {
  const table = tables.get(idArgumentOf(call));
  if (!table) throw new Error(`${PLACEHOLDER_FUNCTION} is internal`);
  describeResult(result, context, table);
});

const refuseToRun = kernelCallback(2, () => {
  throw new Error('A table cannot be read while the query is being planned');
});

export const PLACEHOLDER_TABLE_FUNCTION: TableFunction = {
  name: PLACEHOLDER_FUNCTION,
  prunesColumns: true,
  callbacks: { bind: bindPlaceholder, exec: refuseToRun },
};
