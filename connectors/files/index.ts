import { extname, resolve } from 'node:path';
import { type Column, emptySelect, SpringbokError } from '../../kernel/index.ts';
import type { Connector, Table } from '../connector.ts';
import type { Inspection, PlanContext, ReadContext } from '../context.ts';
import type { FormatOptions } from '../formats/format.ts';
import { formatNamed } from '../formats/index.ts';
import { storageFor } from '../storage/index.ts';
import type { Entry, FileInfo } from '../storage/storage.ts';
import { mapBounded } from './map-bounded.ts';

export interface FilesRequest {
  /** Files, folders or globs, as the user typed them. */
  readonly locations: readonly string[];
  /** Set when a `read_*` function named it. */
  readonly format?: string | undefined;
  readonly options: FormatOptions;
  readonly mentionedNames: ReadonlySet<string>;
}

const FORMATS: Record<string, string> = {
  parquet: 'parquet',
  json: 'json',
  jsonl: 'json',
  ndjson: 'json',
  xlsx: 'excel',
  xlsm: 'excel',
  xls: 'excel',
  xlsb: 'excel',
  ods: 'excel',
  avro: 'avro',
};

export const connector: Connector<
  { format: string; layout: unknown; columns: Column[] },
  { file: FileInfo; piece: unknown }
> = {
  async open(scan, pieces, context) {
    if (pieces.length === 0) return emptySelect(scan.columns);
    return (await formatNamed(scan.format)).open({ layout: scan.layout, columns: scan.columns, pieces }, context);
  },
};

export async function listFiles(typed: string, context: PlanContext): Promise<Entry[]> {
  const location = typed.includes('://') ? typed : resolve(context.workingDirectory, typed);
  const storage = await storageFor(location);
  const entry = await storage.stat(location, context);
  if (!entry) throw new SpringbokError('NOT_FOUND', `There is no file or folder '${typed}'`);
  return entry.kind === 'file'
    ? [entry]
    : (await storage.list(location, context)).sort((a, b) => (a.name < b.name ? -1 : 1));
}

export async function inspectFile({ format, file, options }: Inspection, context: ReadContext): Promise<unknown> {
  return (await formatNamed(format)).inspect(file, options, context);
}

export async function resolveFiles(request: FilesRequest, context: PlanContext): Promise<Table> {
  const listed = await mapBounded(request.locations, 8, (location) => listFiles(location, context));
  const entries = listed
    .flat()
    .filter((entry) => entry.kind === 'file' && entry.size > 0 && !/^[._~]/.test(entry.name));
  const name = request.format ?? FORMATS[extname(entries[0]?.name.replace(/\.(gz|zst)$/, '') ?? '').slice(1)] ?? 'csv';
  const format = await formatNamed(name);
  const files = await mapBounded(entries, 4, async (file) => ({
    file,
    profile: await format.inspect(file, request.options, context),
  }));
  const schema = format.merge(files, request.options);
  return {
    name: request.locations.join(', '),
    columns: schema.columns,
    estimatedRows: schema.estimatedRows,
    planScan: async (scan) => ({
      connector: 'files',
      scan: { format: name, layout: schema.layout, columns: scan.columns },
      notes: [],
      splits: files.flatMap((inspected) =>
        format.split(inspected, schema, scan).map(({ piece, label, bytes }) => ({
          part: { file: inspected.file, piece },
          label: `${inspected.file.name} ${label}`,
          bytes,
          cacheBytes: bytes,
          localFile: inspected.file.location.startsWith('/') ? inspected.file : undefined,
        })),
      ),
    }),
  };
}
