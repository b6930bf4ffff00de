import { type Column, groupAdjacent, mapBounded, quoteText } from '../../../base/index.ts';
import type { Connector } from '../../contracts/connector.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { formatNamed } from '../../formats/index.ts';
import { unionAll } from '../../formats/scan-sql.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { listSql, type PathValue } from '../partition-values.ts';
import { withOpenedFolders } from './opened-folders.ts';

/** How files of one format and one schema are read. */
export interface FileReader {
  readonly format: string;
  readonly layout: unknown;
  /** The columns to read, as the files store them, and those that come from the files' paths. */
  readonly inputs: ReadonlyArray<Column & { readonly fromPath: boolean }>;
  /** SQL for each requested column, over inputs named `c0`, `c1` and so on. Absent if the inputs serve as they are. */
  readonly selectList?: readonly string[] | undefined;
}

export interface FilesScan {
  readonly readers: readonly FileReader[];
  readonly openedFolders?: readonly string[] | undefined;
}

export interface FilesPart {
  readonly file: FileInfo;
  readonly fileIndex: number;
  /** An index into the scan's readers. */
  readonly reader: number;
  /** One for each input that comes from the path. */
  readonly values: readonly PathValue[];
  readonly piece: unknown;
}

const PARALLEL_RUNS = 4;

export const connector: Connector<FilesScan, FilesPart> = {
  async open({ readers, openedFolders }, parts, given) {
    const context = withOpenedFolders(given, openedFolders);
    const runs = groupAdjacent(parts, ({ reader }) => String(reader));
    const selects = await mapBounded(runs, PARALLEL_RUNS, async (run) => {
      const reader = readers[run[0].reader] as FileReader;
      const select = await selectInputs(reader, run, context);
      if (!reader.selectList) return select;
      const names = reader.inputs.map((_, position) => `c${position}`).join(', ') || 'unread';
      return `SELECT ${reader.selectList.join(', ')} FROM (${select}) AS stored(${names})`;
    });
    return unionAll(selects);
  },
};

async function selectInputs(
  { format: formatName, layout, inputs }: FileReader,
  parts: readonly FilesPart[],
  context: ReadContext,
): Promise<string> {
  const format = await formatNamed(formatName);
  const stored = inputs.filter((input) => !input.fromPath);
  const fromPath = inputs.filter((input) => input.fromPath);
  const read = { layout, columns: stored.map(({ name, type }) => ({ name, type })), pieces: parts };
  if (fromPath.length === 0) return format.open(read, context);

  const rows = [...new Map(parts.map(({ fileIndex, values }) => [fileIndex, values]))];
  const numberByIndex = new Map(rows.map(([fileIndex], number) => [fileIndex, number]));
  const fileNumbers = parts.map(({ fileIndex }) => numberByIndex.get(fileIndex) as number);
  const select = await format.open({ ...read, fileNumbers }, context);
  const list = inputs.map((input) => {
    if (!input.fromPath) return `c${stored.indexOf(input)}`;
    const position = fromPath.indexOf(input);
    const values = rows.map(([, own]) => own[position] ?? null);
    return lookUpSql(values, input.type);
  });
  const names = [...stored.map((_, position) => `c${position}`), 'file_number'];
  return `SELECT ${list.join(', ')} FROM (${select}) AS files(${names.join(', ')})`;
}

function lookUpSql(values: readonly PathValue[], type: string): string {
  const [first = null] = values;
  if (values.some((value) => value !== first)) return `${listSql(values, type)}[file_number + 1]`;
  return `CAST(${first === null ? 'NULL' : quoteText(first)} AS ${type})`;
}
