import { type Column, getOrCreate, invalid } from '../../../base/index.ts';
import type { FormatOptions } from '../../formats/format.ts';
import { flagOption } from '../../formats/text/options.ts';
import type { ListedFile } from '../listing/listing.ts';
import { type PathColumn, type PathValue, parsePartitionFolder, typePartition } from '../partition-values.ts';

export function partitionColumns(files: readonly ListedFile[], options: FormatOptions): PathColumn[] {
  if (flagOption(options, 'hive_partitioning') === false) return [];
  const columns = new Map<string, { name: string; values: PathValue[] }>();
  for (const [index, { partitionFolders }] of files.entries()) {
    for (const { name, value } of partitionFolders.map(parsePartitionFolder)) {
      const column = getOrCreate(columns, name.toLowerCase(), () => ({ name, values: files.map(() => null) }));
      column.values[index] = value;
    }
  }
  return [...columns.values()].map(({ name, values }) => ({ name, ...typePartition(name, values) }));
}

/** `filename`, `dir0`, `dir1` and so on, as far as the statement asks for them and no other column has the name. */
export function fileNameColumns(
  files: readonly ListedFile[],
  options: FormatOptions,
  mentionedNames: ReadonlySet<string>,
  others: readonly Column[],
): PathColumn[] {
  const taken = new Set(others.map(({ name }) => name.toLowerCase()));
  const chosen = chosenFileName(options);
  if (chosen && taken.has(chosen.toLowerCase())) {
    invalid(`The files already have a column "${chosen}". Name the new one, as in filename => 'source_file'`);
  }
  const fileName = chosen ?? (mentionedNames.has('filename') && !taken.has('filename') ? 'filename' : undefined);
  const columns: PathColumn[] = fileName
    ? [{ name: fileName, type: 'VARCHAR', values: files.map(({ shown }) => shown) }]
    : [];
  const levels = [...mentionedNames]
    .filter((name) => /^dir(0|[1-9]\d?)$/.test(name) && !taken.has(name) && name !== chosen?.toLowerCase())
    .map((name) => Number(name.slice('dir'.length)));
  for (const level of levels.sort((a, b) => a - b)) {
    columns.push({ name: `dir${level}`, type: 'VARCHAR', values: files.map(({ folders }) => folders[level] ?? null) });
  }
  return columns;
}

function chosenFileName(options: FormatOptions): string | undefined {
  const { filename } = options;
  if (typeof filename === 'string' && !/^(true|false|)$/i.test(filename)) return filename;
  return flagOption(options, 'filename') ? 'filename' : undefined;
}
