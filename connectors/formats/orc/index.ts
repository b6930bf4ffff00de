import { type Column, foldName, getOrCreate, parseType, scalarsIn, sumBy } from '../../../base/index.ts';
import type { ScanRequest } from '../../contracts/connector.ts';
import { cannotRead } from '../../storage/failures.ts';
import { type ColumnarLayout, checkConflicts, mergeColumnar } from '../columnar/merge.ts';
import { mayMatch, wholeNumberBounds } from '../columnar/prune.ts';
import { guessDistinct, isClusteredBy, positionOf } from '../columnar/variety.ts';
import { fileError } from '../file-errors.ts';
import type { FilePiece, Format, FormatOptions, InspectedFile, MergedSchema } from '../format.ts';
import { uniqueNames } from '../text/names.ts';
import { choiceOption } from '../text/options.ts';
import { inspectOrc, type OrcProfile } from './inspect.ts';
import { type FileTraits, type OrcPiece, openOrc } from './scan.ts';
import { type OrcSchema, schemaOf } from './schema.ts';
import { columnsOf, fieldIdsOf, type OrcType, withNanoseconds } from './types.ts';

interface OrcLayout extends ColumnarLayout {
  readonly timestampsAs?: string | undefined;
  /** A declared table's columns, if they change how its file is read. */
  readonly declared?: readonly Column[] | undefined;
}

type Reading = Omit<OrcLayout, 'conflicts'>;

/** Before version 2, Hive did not store the names of columns. */
const isNameless = ({ columns }: OrcSchema): boolean => columns.every(({ name }) => /^_col\d+$/.test(name));

const hasNanoseconds = ({ type }: Column): boolean =>
  scalarsIn(parseType(type)).some((scalar) => scalar.family === 'timestamp' && scalar.fractionDigits === 9);

const schemasByReading = new WeakMap<OrcSchema, Map<string, OrcSchema>>();

/** A file's schema with the names and the kinds of timestamp that its table wants. */
function schemaAsRead(schema: OrcSchema, { timestampsAs, declared }: Reading): OrcSchema {
  const { root } = schema;
  if (timestampsAs === 'timestamp_ns') return schemaOf(withNanoseconds(root));
  if (!declared) return schema;
  return getOrCreate(
    getOrCreate(schemasByReading, schema, () => new Map()),
    JSON.stringify(declared),
    () => {
      const types = columnsOf(root);
      const byPosition = isNameless(schema) ? declared : [];
      const names = uniqueNames(types.map(({ name }, at) => byPosition[at]?.name ?? name));
      const precise = new Set(declared.filter(hasNanoseconds).map(({ name }) => foldName(name)));
      const children = types.map((type, at) => {
        const name = names[at] as string;
        return { ...(precise.has(foldName(name)) ? withNanoseconds(type) : type), name };
      });
      return schemaOf(root.kind === 'struct' ? { ...root, children } : (children[0] as OrcType));
    },
  );
}

/** A declared table merges each file alone, and gives its columns in the option `declared`. */
function merge(files: readonly InspectedFile<OrcProfile>[], options: FormatOptions): MergedSchema<OrcLayout> {
  const declared = (options.declared as readonly Column[] | undefined)?.map(({ name, type }) => ({ name, type }));
  const matters =
    declared && (declared.some(hasNanoseconds) || files.some(({ profile }) => isNameless(profile.schema)));
  const reading: Reading = {
    timestampsAs: choiceOption(options, 'timestamps_as', ['timestamp', 'timestamp_ns']),
    declared: matters ? declared : undefined,
  };
  const merged = mergeColumnar(
    files.map(({ file, profile }) => ({
      file,
      profile: { ...profile, schema: schemaAsRead(profile.schema, reading) },
    })),
  );
  return { ...merged, layout: { ...merged.layout, ...reading } };
}

function split(
  { file, profile }: InspectedFile<OrcProfile>,
  { layout }: MergedSchema<OrcLayout>,
  request: ScanRequest,
): FilePiece<OrcPiece>[] {
  checkConflicts(layout, request.columns);
  const schema = schemaAsRead(profile.schema, layout);
  const types = columnsOf(schema.root);
  const byName = new Map(types.map(({ name }, at) => [foldName(name), at]));
  const positions = request.columns.map(({ name }) => byName.get(foldName(name)) ?? -1);
  const columns = positions.map((at) => types[at] ?? null);
  const unread = columns.find((type) => type?.unreadType);
  if (unread) {
    const problem = `its column "${unread.name}" has ${unread.unreadType}, which is not supported. The others can be read`;
    throw cannotRead('UNSUPPORTED', file.location, problem);
  }
  const { compression, writer, groups } = profile;
  const traits: FileTraits = { compression, writer, dropsNanoseconds: layout.timestampsAs === 'timestamp', columns };
  const share = sumBy(positions, (at) => profile.shares[at] ?? 0);
  const boundsIn = wholeNumberBounds(request.bounded ?? [], schema);
  return groups
    .filter(mayMatch({ kind: 'and', filters: request.filters }, schema))
    .map(({ index, chunks, ...stripe }) => ({
      piece: { ...stripe, traits },
      label: groups.length === 1 ? '' : `stripe ${index}`,
      range: { start: stripe.start, end: stripe.end },
      rows: stripe.rows,
      bounds: boundsIn(chunks),
      bytes: Math.ceil(share * (stripe.end - stripe.start)) + stripe.end - stripe.footerStart,
    }));
}

export const format: Format<OrcProfile, OrcLayout, OrcPiece> = {
  optionNames: ['timestamps_as'],
  inspectsWholeFile: false,
  hasStatistics: true,
  givesPositions: true,
  inspect: (file, _options, context) =>
    inspectOrc(file, context).catch((error: unknown) => Promise.reject(fileError(file.location, 'ORC file', error))),
  merge,
  split,
  fieldIds: ({ schema }) => fieldIdsOf(columnsOf(schema.root)),
  isClusteredBy,
  guessDistinct,
  positionOf,
  open: openOrc,
};
