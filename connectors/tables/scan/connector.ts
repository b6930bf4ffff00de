import { type Column, groupAdjacent, mapBounded, quoteText } from '../../../base/index.ts';
import type { Connector } from '../../contracts/connector.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { Format, FormatRead } from '../../formats/format.ts';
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
  /** One more input, `POSITION_INPUT`, follows the others. */
  readonly hasPositions?: boolean;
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
  /** The piece's place in its file, if its rows must be numbered and its format does not do that. */
  readonly pieceIndex?: number;
}

export const POSITION_INPUT = 'row_position';
const MAX_ROWS_OF_PIECE = 2n ** 40n;

const PARALLEL_RUNS = 4;

export const connector: Connector<FilesScan, FilesPart> = {
  async open({ readers, openedFolders }, parts, given) {
    const context = withOpenedFolders(given, openedFolders);
    const runs = groupAdjacent(parts, ({ reader }) => String(reader));
    const selects = await mapBounded(runs, PARALLEL_RUNS, async (run) => {
      const reader = readers[run[0].reader] as FileReader;
      const select = await selectInputs(reader, run, context);
      if (!reader.selectList) return select;
      const inputs = reader.inputs.map((_, position) => `c${position}`);
      const names = [...inputs, ...(reader.hasPositions ? [POSITION_INPUT] : [])].join(', ') || 'unread';
      return `SELECT ${reader.selectList.join(', ')} FROM (${select}) AS stored(${names})`;
    });
    return unionAll(selects);
  },
};

async function selectInputs(
  { format: formatName, layout, inputs, hasPositions }: FileReader,
  parts: readonly FilesPart[],
  context: ReadContext,
): Promise<string> {
  const format = await formatNamed(formatName);
  const stored = inputs.filter((input) => !input.fromPath);
  const fromPath = inputs.filter((input) => input.fromPath);
  const read = { layout, columns: stored.map(({ name, type }) => ({ name, type })), pieces: parts };
  if (fromPath.length === 0 && !hasPositions) return format.open(read, context);

  const rows = [...new Map(parts.map(({ fileIndex, values }) => [fileIndex, values]))];
  const numberByIndex = new Map(rows.map(([fileIndex], number) => [fileIndex, number]));
  const fileNumbers = parts.map(({ fileIndex }) => numberByIndex.get(fileIndex) as number);
  const select =
    hasPositions && !format.givesPositions
      ? await openCounting(format, { ...read, fileNumbers }, context)
      : await format.open({ ...read, fileNumbers, withPositions: hasPositions }, context);
  const list = inputs.map((input) => {
    if (!input.fromPath) return `c${stored.indexOf(input)}`;
    const position = fromPath.indexOf(input);
    const values = rows.map(([, own]) => own[position] ?? null);
    return lookUpSql(values, input.type);
  });
  const names = [...stored.map((_, position) => `c${position}`), 'file_number'];
  const last = hasPositions ? [POSITION_INPUT] : [];
  return `SELECT ${[...list, ...last].join(', ')} FROM (${select}) AS files(${[...names, ...last].join(', ')})`;
}

/** Each piece is opened alone, so that its rows get the same numbers whichever pieces a task has beside it. */
async function openCounting(
  format: Format,
  read: Omit<FormatRead<unknown, unknown>, 'pieces'> & { readonly pieces: readonly FilesPart[] },
  context: ReadContext,
): Promise<string> {
  const selects = await mapBounded(read.pieces, PARALLEL_RUNS, async (part, index) => {
    const fileNumbers = read.fileNumbers?.slice(index, index + 1);
    const select = await format.open({ ...read, pieces: [part], fileNumbers }, context);
    const first = BigInt(part.pieceIndex ?? 0) * MAX_ROWS_OF_PIECE;
    return `SELECT *, row_number() OVER () + CAST(${first} AS BIGINT) FROM (${select})`;
  });
  return unionAll(selects);
}

function lookUpSql(values: readonly PathValue[], type: string): string {
  const [first = null] = values;
  if (values.some((value) => value !== first)) return `${listSql(values, type)}[file_number + 1]`;
  return `CAST(${first === null ? 'NULL' : quoteText(first)} AS ${type})`;
}
