import { type Column, quoteName } from '../../../kernel/index.ts';
import type { Format } from '../format.ts';
import { kernelPath } from '../kernel-path.ts';

export const format: Format<{ columns: Column[]; rows: number }, null, { rows: number }> = {
  optionNames: [],
  inspectsWholeFile: false,
  async inspect(file, _options, context) {
    const source = `FROM read_parquet(${kernelPath(await context.cache.fetch(file, undefined, context))}, hive_partitioning=false)`;
    const [count] = await context.kernel.rows<{ n: bigint }>(`SELECT count(*) AS n ${source}`, context.statement);
    return { columns: await context.kernel.describe(source), rows: Number(count?.n) };
  },
  merge: (files) => ({
    columns: files[0]?.profile.columns ?? [],
    estimatedRows: files.reduce((sum, { profile }) => sum + profile.rows, 0),
    layout: null,
  }),
  split: ({ file, profile }) => [
    { piece: { rows: profile.rows }, label: '', range: { start: 0, end: file.size }, bytes: file.size },
  ],
  async open({ columns, pieces }, context) {
    const paths = await Promise.all(pieces.map(({ file }) => context.cache.fetch(file, undefined, context)));
    for (const { piece } of pieces) context.metrics.rowsScanned += piece.rows;
    const list = columns.map(({ name }) => quoteName(name)).join(', ') || 'NULL';
    return `SELECT ${list} FROM read_parquet([${paths.map(kernelPath).join(', ')}], hive_partitioning=false)`;
  },
};
