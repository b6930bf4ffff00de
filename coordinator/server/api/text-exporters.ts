import type { RecordBatch } from 'apache-arrow';
import { batchToArrays, type Column, type Value } from '../../../kernel/index.ts';
import type { Exporter, WriteChunk } from '../../export/index.ts';
import type { TextRow } from '../../web/shared/api.ts';
import { csvHeader, csvLines } from '../../web/shared/csv.ts';

const VALUES_PER_CHUNK = 8192;

/** A whole batch at once would keep the server from its other clients, and could be too long for a string. */
export function* rowChunks(batch: RecordBatch): Generator<Value[][]> {
  const step = Math.ceil(VALUES_PER_CHUNK / batch.numCols);
  for (let start = 0; start < batch.numRows; start += step) yield batchToArrays(batch, start, start + step);
}

/** Many JSON parsers round every number to a double, so whatever one cannot hold is a string. */
function jsonOf(value: Value): string {
  if (typeof value === 'bigint') return `"${value}"`;
  if (typeof value === 'number')
    return Object.is(value, -0) ? '-0.0' : Number.isFinite(value) ? `${value}` : `"${value}"`;
  if (value === null || typeof value !== 'object') return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(jsonOf).join(',')}]`;
  if (value instanceof Uint8Array) return `"${Buffer.from(value).toString('base64')}"`;
  if (value instanceof Map) return jsonOf([...value].map(([key, item]) => ({ key, value: item })));
  return `{${Object.entries(value).map(([name, item]) => `${JSON.stringify(name)}:${jsonOf(item)}`)}}`;
}

/** One object. `closing` gives its fields after the rows. */
export function jsonExporter(write: WriteChunk, id: string, closing: () => object): Exporter {
  let opening = '';
  let rowCount = 0;
  return {
    begin(columns): void {
      opening = `{"id":"${id}","columns":${JSON.stringify(columns, ['name', 'type'])},"rows":[`;
    },
    async add(batch): Promise<void> {
      for (const rows of rowChunks(batch)) {
        await write(`${rowCount === 0 ? opening : ','}\n${rows.map(jsonOf).join(',\n')}`);
        rowCount += rows.length;
      }
    },
    end: () => write(`${rowCount === 0 ? opening : '\n'}],${JSON.stringify({ rowCount, ...closing() }).slice(1)}\n`),
  };
}

export function csvExporter(write: WriteChunk): Exporter {
  let columns: readonly Column[] = [];
  let hasHeader = false;
  return {
    begin(given): void {
      columns = given;
    },
    async add(batch): Promise<void> {
      if (!hasHeader) await write(csvHeader(columns));
      hasHeader = true;
      for (const rows of rowChunks(batch)) await write(csvLines(columns, rows as TextRow[]));
    },
    end: async () => undefined,
  };
}
