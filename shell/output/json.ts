import { jsonObjects } from '../../coordinator/index.ts';
import { inChunks, type OutputFormat } from './printer.ts';

/** An object a line. */
export const jsonLinesFormat: OutputFormat = (columns) => ({
  add: (batch) => inChunks(jsonObjects(batch, columns), (json) => `${json}\n`),
});

/** An array of objects. */
export const jsonFormat: OutputFormat = (columns) => {
  let rows = 0;
  return {
    add: (batch) => inChunks(jsonObjects(batch, columns), (json) => `${rows++ === 0 ? '[' : ','}\n  ${json}`),
    end: () => [rows === 0 ? '[]\n' : '\n]\n'],
  };
};
