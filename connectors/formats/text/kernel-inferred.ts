import { type Column, quoteName } from '../../../kernel/index.ts';
import type { Format } from '../format.ts';
import { kernelPath } from '../kernel-path.ts';

interface Profile {
  readonly columns: readonly Column[];
  readonly rows: number;
}

/** Reads whole files with the types that the kernel infers from all of their rows. */
export function kernelInferred(reader: 'read_csv' | 'read_json'): Format<Profile, null, Profile> {
  const call = (path: string, location: string): string =>
    `${reader}(${kernelPath(path)}, sample_size = -1, hive_partitioning = false, compression = '${location.endsWith('.gz') ? 'gzip' : 'uncompressed'}')`;
  return {
    optionNames: [],
    inspectsWholeFile: false,
    async inspect(file, _options, context) {
      const from = call(await context.cache.fetch(file, undefined, context), file.location);
      const columns = await context.kernel.describe(`FROM ${from}`, context.statement);
      const [count] = await context.kernel.rows(`SELECT count(*) AS n FROM ${from}`, context.statement);
      return { columns, rows: Number(count?.n) };
    },
    merge(files) {
      const columns = new Map(files.flatMap(({ profile }) => profile.columns.map((c) => [c.name.toLowerCase(), c])));
      const estimatedRows = files.reduce((sum, { profile }) => sum + profile.rows, 0);
      return { columns: [...columns.values()], estimatedRows, layout: null };
    },
    split: ({ file, profile }) => [
      { piece: profile, label: '', range: { start: 0, end: file.size }, bytes: file.size },
    ],
    async open({ columns, pieces, fileNumbers }, context) {
      const selects: string[] = [];
      for (const [index, { file, piece }] of pieces.entries()) {
        const has = (name: string): boolean => piece.columns.some((c) => c.name.toLowerCase() === name.toLowerCase());
        const list = columns.map(({ name, type }) => `CAST(${has(name) ? quoteName(name) : 'NULL'} AS ${type})`);
        if (fileNumbers) list.push(`${fileNumbers[index]}::INTEGER`);
        const path = await context.cache.fetch(file, undefined, context);
        selects.push(`SELECT ${list.join(', ') || 'NULL'} FROM ${call(path, file.location)}`);
        context.metrics.rowsScanned += piece.rows;
      }
      return selects.join(' UNION ALL ');
    },
  };
}
