import { Bool, type Data, type DataType, Int16, Int32, RecordBatch, Utf8, vectorFromArray } from 'apache-arrow';
import type { Column } from '../../../base/index.ts';
import type { Work } from './operation.ts';

const ARROW_TYPES = { VARCHAR: new Utf8(), INTEGER: new Int32(), SMALLINT: new Int16(), BOOLEAN: new Bool() };

/** The columns of a result that the server makes itself, with their types. */
export type Layout = Readonly<Record<string, keyof typeof ARROW_TYPES>>;
/** A column that is left out is NULL. */
export type ListedRow<Of extends Layout> = { readonly [Name in keyof Of]?: unknown };

export function columnsOf(layout: Layout): Column[] {
  return Object.entries(layout).map(([name, type]) => ({ name, type }));
}

export function batchOf<Of extends Layout>(layout: Of, rows: ReadonlyArray<ListedRow<Of>>): RecordBatch {
  const children = Object.entries(layout).map(([name, type]) => {
    const values = rows.map((row) => row[name] ?? null);
    return [name, vectorFromArray(values, ARROW_TYPES[type] as DataType).data[0] as Data] as const;
  });
  return new RecordBatch(Object.fromEntries(children));
}

export function listing<Of extends Layout>(
  layout: Of,
  rowsOf: (signal: AbortSignal, note: (text: string) => void) => Promise<ReadonlyArray<ListedRow<Of>>>,
): Work {
  return {
    columns: columnsOf(layout),
    async *run(signal) {
      const notes: string[] = [];
      const rows = await rowsOf(signal, (text) => notes.push(text));
      for (const text of notes) yield { kind: 'info', text };
      yield { kind: 'batch', batch: batchOf(layout, rows) };
    },
  };
}
