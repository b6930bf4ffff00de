import type { RecordBatch } from 'apache-arrow';
import { batchToArrays, type Value } from '../../../kernel/index.ts';
import { type Exporter, portableJson, type WriteChunk } from '../../results/index.ts';

const VALUES_PER_CHUNK = 8192;

/** A whole batch at once would keep the server from its other clients, and could be too long for a string. */
export function* rowChunks(batch: RecordBatch): Generator<Value[][]> {
  const step = Math.ceil(VALUES_PER_CHUNK / batch.numCols);
  for (let start = 0; start < batch.numRows; start += step) yield batchToArrays(batch, start, start + step);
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
        await write(`${rowCount === 0 ? opening : ','}\n${rows.map(portableJson).join(',\n')}`);
        rowCount += rows.length;
      }
    },
    end: () => write(`${rowCount === 0 ? opening : '\n'}],${JSON.stringify({ rowCount, ...closing() }).slice(1)}\n`),
  };
}
