import { createHash } from 'node:crypto';
import { getOrCreate, mapBounded, scalarOf, sumBy } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { checkPermission } from '../../storage/index.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { constantKey } from '../lake/fields.ts';
import { fileOf, findNamedFile, parsedOnce } from '../lake/named-files.ts';
import type { Constants } from '../lake/pruning.ts';
import { unsupportedFeature } from '../lake/versions.ts';
import type { PathValue } from '../partition-values.ts';
import type { TablePlace } from '../table-format.ts';
import { type Action, type Add, damagedLog, type MetaData, readActions } from './actions.ts';
import { logFolderOf, type Segment } from './log.ts';
import { decodedPath, locate } from './paths.ts';
import { type DeltaField, type DeltaSchema, schemaOf } from './schema.ts';

const PARALLEL_FILES = 16;
const NEWEST_READER_VERSION = 3;
/** Those of variants ask nothing of a reader until a column has that type, which is then refused. */
const READER_FEATURES: ReadonlySet<string> = new Set([
  ...['columnMapping', 'deletionVectors', 'timestampNtz', 'v2Checkpoint', 'vacuumProtocolCheck'],
  ...[
    'typeWidening',
    'typeWidening-preview',
    'variantType',
    'variantType-preview',
    'variantShredding',
    'variantShredding-preview',
  ],
]);
const GUESSED_ROW_BYTES = 50;

/** A data file that is part of a version. */
export interface LiveFile {
  readonly add: Add;
  /** The file of the log that added it. */
  readonly origin: string;
  /** With those that are deleted. Undefined if its writer did not say. */
  readonly rows: number | undefined;
  /** Its place among the version's files, in the order in which they were added. */
  readonly position: number;
}

export interface DeltaPartition {
  readonly constants: Constants;
  readonly files: LiveFile[];
}

/** A table at one version. */
export interface DeltaState extends DeltaSchema {
  readonly version: number;
  readonly configuration: MetaData['configuration'];
  readonly partitions: readonly DeltaPartition[];
  readonly fileCount: number;
  readonly estimatedRows: number;
}

interface LogFile {
  readonly origin: string;
  readonly actions: readonly Action[];
}

const vectorId = ({ deletionVector: vector }: Pick<Add, 'deletionVector'>): string =>
  vector ? `${vector.storageType}${vector.pathOrInlineDv}@${vector.offset ?? ''}` : '';

/** As text that the kernel casts to the column's type. */
function partitionText(text: string | null | undefined, { type }: DeltaField): PathValue {
  if (!text) return null;
  if (scalarOf(type, 'blob')) return Buffer.from(text).toString('hex').replace(/../g, '\\x$&');
  // The log does not say in which zone a writer spelled an instant without one.
  return scalarOf(type, 'timestamp')?.isZoned && !/:[\d.]+(Z|[+-][\d:]+)$/.test(text) ? `${text}+00` : text;
}

function checkProtocol({ minReaderVersion, readerFeatures }: NonNullable<Action['protocol']>, table: string): void {
  if (minReaderVersion > NEWEST_READER_VERSION)
    throw unsupportedFeature(table, `Delta Lake's reader version ${minReaderVersion}`);
  const unknown = readerFeatures?.filter((feature) => !READER_FEATURES.has(feature)) ?? [];
  if (unknown.length > 0) throw unsupportedFeature(table, `the Delta Lake reader feature ${unknown.join(' and ')}`);
}

/** The files that the actions leave, in the order in which they were added. */
function liveFiles(log: readonly LogFile[]): Array<Pick<LiveFile, 'add' | 'origin'>> {
  const live = new Map<string, Pick<LiveFile, 'add' | 'origin'>>();
  for (const { origin, actions } of log) {
    for (const { add, remove } of actions) {
      if (add) live.set(decodedPath(add.path), { add, origin });
      // A commit's actions have no order, and one that changes a file's vector removes the file with the old one.
      const path = remove && decodedPath(remove.path);
      const known = path ? live.get(path) : undefined;
      if (remove && path && known && vectorId(known.add) === vectorId(remove)) live.delete(path);
    }
  }
  return [...live.values()];
}

function replay(log: readonly LogFile[], version: number, { name }: TablePlace): DeltaState {
  const newest = <Kind extends 'protocol' | 'metaData'>(
    kind: Kind,
  ): { action: NonNullable<Action[Kind]>; origin: string } => {
    const file = log.findLast(({ actions }) => actions.some((action) => action[kind]));
    const action = file?.actions.findLast((one) => one[kind])?.[kind];
    if (!file || !action)
      throw damagedLog(log[0]?.origin ?? name, `neither it nor a later one has the table's ${kind}`);
    return { action, origin: file.origin };
  };
  const protocol = newest('protocol').action;
  checkProtocol(protocol, name);
  const { action: metaData, origin } = newest('metaData');
  if (metaData.format && metaData.format.provider.toLowerCase() !== 'parquet')
    throw unsupportedFeature(name, `data files in ${metaData.format.provider}`);
  const mayMap = protocol.minReaderVersion === 2 || protocol.readerFeatures?.includes('columnMapping') === true;
  const schema = schemaOf(metaData, mayMap, name, origin);

  const partitions = new Map<string, DeltaPartition>();
  const files = liveFiles(log).map((live, position): LiveFile => {
    const { stats, partitionValues } = live.add;
    const rows = /^\{\s*"numRecords"\s*:\s*(\d+)/.exec(stats ?? '')?.[1];
    const file = { ...live, position, rows: rows === undefined ? undefined : Number(rows) };
    const texts = schema.partitionColumns.map(({ physicalName }) =>
      Object.hasOwn(partitionValues, physicalName) ? partitionValues[physicalName] : null,
    );
    const constantsOf = (): Constants =>
      new Map(schema.partitionColumns.map((column, at) => [constantKey(column), partitionText(texts[at], column)]));
    getOrCreate(partitions, JSON.stringify(texts), () => ({ constants: constantsOf(), files: [] })).files.push(file);
    return file;
  });
  const estimatedRows = sumBy(files, ({ rows, add }) => rows ?? Math.ceil(add.size / GUESSED_ROW_BYTES));
  return {
    ...schema,
    version,
    configuration: metaData.configuration,
    partitions: [...partitions.values()],
    fileCount: files.length,
    estimatedRows,
  };
}

/** Replays a version's files, unless that has been done before. */
export async function stateOf(segment: Segment, place: TablePlace, context: ReadContext): Promise<DeltaState> {
  const files = [...segment.checkpoint, ...segment.commits].map(fileOf);
  await mapBounded(files, PARALLEL_FILES, (file) => checkPermission(file, context));
  const identity = createHash('sha256').update(JSON.stringify(files)).digest('hex');
  const read = (some: readonly FileInfo[]): Promise<LogFile[]> =>
    mapBounded(some, PARALLEL_FILES, async (file) => ({
      origin: file.location,
      actions: await readActions(file, context),
    }));
  return parsedOnce({ location: logFolderOf(place), identity }, async () => {
    const log = await read(files);
    const named = log.flatMap(({ origin, actions }) =>
      actions.flatMap(({ sidecar }) =>
        sidecar ? [locate(sidecar.path, `${logFolderOf(place)}/_sidecars`, origin)] : [],
      ),
    );
    const sidecars = await read(
      await mapBounded(named, PARALLEL_FILES, (location) => findNamedFile(location, place.name, context)),
    );
    const value = replay(log.toSpliced(segment.checkpoint.length, 0, ...sidecars), segment.version, place);
    return {
      value,
      bytes: sumBy(value.partitions, ({ files: own }) => sumBy(own, ({ add }) => 400 + (add.stats?.length ?? 0))),
    };
  });
}
