import { type Column, groupAdjacent, loadOnce, mapBounded, quoteText } from '../../../base/index.ts';
import type { Connector } from '../../contracts/connector.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { Format, FormatRead } from '../../formats/format.ts';
import { formatNamed } from '../../formats/index.ts';
import { unionAll } from '../../formats/scan-sql.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { listSql, type PathValue } from '../partition-values.ts';
import type { PositionDeletes } from '../table-snapshot.ts';
import { withOpenedFolders } from './opened-folders.ts';

/** How files of one format and one schema are read. */
export interface FileReader {
  readonly format: string;
  readonly layout: unknown;
  /** The columns to read, as the files store them, and those that come from the files' paths. */
  readonly inputs: ReadonlyArray<Column & { readonly fromPath: boolean }>;
  /** One more input, `POSITION_INPUT`, follows the others. */
  readonly hasPositions?: boolean;
  /** The parts' `deletes` apply. The reader then has positions. */
  readonly hasDeletes?: boolean;
  /** SQL for each requested column, over inputs named `c0`, `c1` and so on. Absent if the inputs serve as they are. */
  readonly selectList?: readonly string[] | undefined;
}

export interface FilesScan {
  readonly readers: readonly FileReader[];
  readonly openedFolders?: readonly string[] | undefined;
  /** The readers give `width` requested columns, and then the columns of each set of files that delete rows by their keys. */
  readonly keyDeletes?: { readonly width: number; readonly sets: readonly KeyDeleteScan[] } | undefined;
}

/** As `KeyDeletes`. */
export interface KeyDeleteScan {
  readonly width: number;
  readonly readers: readonly FileReader[];
  readonly parts: readonly FilesPart[];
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
  readonly deletes?: readonly PositionDeletes[] | undefined;
}

export const POSITION_INPUT = 'row_position';
const MAX_ROWS_OF_PIECE = 2n ** 40n;

const PARALLEL_RUNS = 4;

const loadDeletedRows = loadOnce(() => import('./deleted-rows.ts'));

export const connector: Connector<FilesScan, FilesPart> = {
  async open({ readers, openedFolders, keyDeletes }, parts, given) {
    const context = withOpenedFolders(given, openedFolders);
    const select = await selectParts(readers, parts, context);
    return keyDeletes ? withoutDeletedKeys(select, keyDeletes, context) : select;
  },
};

async function selectParts(
  readers: readonly FileReader[],
  parts: readonly FilesPart[],
  context: ReadContext,
): Promise<string> {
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
}

async function withoutDeletedKeys(
  select: string,
  { width, sets }: NonNullable<FilesScan['keyDeletes']>,
  context: ReadContext,
): Promise<string> {
  const namesOf = (prefix: string, length: number): string[] => Array.from({ length }, (_, at) => `${prefix}${at}`);
  const joins = await mapBounded(sets, 1, async (set, index) => {
    const [own, theirs] = [namesOf(`key${index}_`, set.width), namesOf(`gone${index}_`, set.width)];
    const conditions = own.map((name, at) => `${name} ${at === 0 ? '<' : 'IS NOT DISTINCT FROM'} ${theirs[at]}`);
    const rows = await selectParts(set.readers, set.parts, context);
    return { own, sql: `ANTI JOIN (${rows}) AS gone${index}(${theirs.join(', ')}) ON ${conditions.join(' AND ')}` };
  });
  const requested = namesOf('c', width);
  const names = [...requested, ...joins.flatMap(({ own }) => own)].join(', ');
  return `SELECT ${requested.join(', ') || 'NULL'} FROM (${select}) AS kept(${names}) ${joins.map(({ sql }) => sql).join(' ')}`;
}

async function selectInputs(
  { format: formatName, layout, inputs, hasPositions, hasDeletes }: FileReader,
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
  const undeleted = hasDeletes ? await joinDeleted(parts, context) : '';
  return `SELECT ${[...list, ...last].join(', ')} FROM (${select}) AS files(${[...names, ...last].join(', ')})${undeleted}`;
}

/** The join that drops the deleted rows of these parts. Files have their numbers in the order of their first parts. */
async function joinDeleted(parts: readonly FilesPart[], context: ReadContext): Promise<string> {
  const { POSITION_BITS, selectDeleted } = await loadDeletedRows();
  const places = await selectDeleted(
    [...new Map(parts.map(({ fileIndex, deletes = [] }) => [fileIndex, deletes])).values()],
    context,
  );
  return ` ANTI JOIN (${places}) AS deleted(place) ON place = CAST(file_number AS BIGINT) * ${2 ** POSITION_BITS} + ${POSITION_INPUT}`;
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
