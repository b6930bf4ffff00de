import type { RecordBatch } from 'apache-arrow';
import type { Document } from 'mongodb';
import { type Column, getOrCreate, parseType } from '../../../base/index.ts';
import type { RowBuffer } from '../../../kernel/index.ts';
import { buildBatch, valueTypeOf } from '../../batch-builder.ts';
import type { Connector } from '../../contracts/connector.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { countFetchedRows } from '../../storage/scan-metrics.ts';
import { decodeStages } from './pushdown/pipeline-text.ts';
import { sqlTypeOf } from './schema/field.ts';
import { type Namespace, Server } from './server.ts';
import { countRemovals } from './unsteady-indexes.ts';
import { documentReader, type Origin, type Selection } from './values/document-reader.ts';
import { FlatReader } from './values/flat-reader.ts';

export interface MongoScan extends Namespace, Origin {
  readonly source: string;
  readonly url: string;
  /** Encoded, and run one after another. */
  readonly pipelines: readonly string[];
  /** The first of the selection's fields. The rest are only checked. */
  readonly columns: readonly Column[];
  readonly selection: Selection;
  /** For groups: how to check their `suspect`. */
  readonly suspects?: Selection;
  /** For an aggregate without groups: its result if no document matches. */
  readonly emptyResult?: Document;
  /** The indexes along which a document may move while it is read, unless there is a snapshot. */
  readonly unsteadyIndexes: readonly string[];
  readonly splitCount: number;
}

/** Encoded stages that go before each pipeline. */
export type MongoPart = string;

const NO_COLUMN: Column = { name: 'present', type: 'BOOLEAN' };
const TRIES_BY_INDEX = 2;
const servers = new Map<string, Server>();

function serverOf({ source, url }: MongoScan): Server {
  return getOrCreate(servers, JSON.stringify([source, url]), () => new Server(source, url));
}

function rowReader({ selection, suspects, ...origin }: MongoScan): (document: Document) => unknown[] {
  const read = documentReader(origin, selection);
  if (!suspects) return read;
  const check = documentReader(origin, suspects);
  return (group) => {
    if (group.suspect) check(group.suspect);
    return read(group);
  };
}

/** With `keepsOrder` the read follows the collection or its `_id`, where a document never moves. */
async function readParts(
  scan: MongoScan,
  parts: readonly MongoPart[],
  keepsOrder: boolean,
  context: ReadContext,
): Promise<RowBuffer> {
  const { columns, selection, emptyResult } = scan;
  const buffer = context.createRowBuffer(columns.length > 0 ? columns : [NO_COLUMN]);
  const types = selection.fields.slice(0, columns.length).map(({ type }) => valueTypeOf(parseType(sqlTypeOf(type))));
  const read = rowReader(scan);
  const toBatch = (documents: readonly Document[]): RecordBatch =>
    buildBatch(types.length > 0 ? types : ['boolean'], documents.map(read));
  const onlyReads = !scan.suspects && selection.fields.length === columns.length;
  const flat = onlyReads && FlatReader.suits(selection) ? new FlatReader(selection) : undefined;
  const server = serverOf(scan);

  // One pass over the collection is quicker than all of its ranges through the index.
  const ranges = parts.length === scan.splitCount ? [[]] : parts.map(decodeStages);
  const hint = keepsOrder ? { [parts.length === scan.splitCount ? '$natural' : '_id']: 1 } : undefined;
  const pipelines = ranges.flatMap((range) => scan.pipelines.map((each) => [...range, ...decodeStages(each)]));
  for (const pipeline of pipelines) {
    for await (const documents of server.rawBatches(scan, pipeline, context.signal, hint)) {
      countFetchedRows(context.metrics, scan.source, documents.length);
      await buffer.append(flat?.read(documents) ?? toBatch(server.decode(documents, { useBigInt64: true })));
    }
  }
  if (emptyResult && buffer.rowCount === 0) await buffer.append(toBatch([emptyResult]));
  return buffer;
}

export const connector: Connector<MongoScan, MongoPart> = {
  async open(scan, parts, context) {
    const { snapshot, unsteadyIndexes } = scan;
    if (snapshot !== undefined || unsteadyIndexes.length === 0)
      return (await readParts(scan, parts, false, context)).seal();
    const removals = (): Promise<string | undefined> =>
      countRemovals(serverOf(scan), scan, unsteadyIndexes, context.signal);
    for (let tries = 0, before = await removals(); before !== undefined && tries < TRIES_BY_INDEX; tries++) {
      const buffer = await readParts(scan, parts, false, context);
      const after = await removals();
      if (after === before) return buffer.seal();
      before = after;
      await buffer.drop();
    }
    return (await readParts(scan, parts, true, context)).seal();
  },

  async close() {
    const open = [...servers.values()];
    servers.clear();
    await Promise.all(open.map((server) => server.close()));
  },
};
