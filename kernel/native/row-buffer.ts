import type * as arrow from 'apache-arrow';
import { SpringbokError } from '../../base/errors.ts';
import { emptySelect, quoteName } from '../../base/sql-text.ts';
import { kernelTypeOf } from '../arrow-batches.ts';
import type { Connection } from './connection.ts';
import { destroyChunk, Importer } from './importer.ts';
import {
  contextFactory,
  destructor,
  fromText,
  kernelCallback,
  kernelFunction,
  type Pointer,
  type Text,
} from './library.ts';

const instanceFactory = kernelFunction('instance_get_factory', 'pointer', 'slot');
const createScan = kernelFunction('replacement_scan_create', 'pointer', 'slot');
const setScanCallback = kernelFunction('replacement_scan_set_callback', 'pointer', 'pointer');
const registerScan = kernelFunction('instance_register_replacement_scan', 'pointer', 'pointer');
const unresolvedName = kernelFunction('replacement_scan_get_name', 'pointer', 'slot');
const namePart = kernelFunction('qname_get_part', 'pointer', 'count', 'outText');
const claimName = kernelFunction('replacement_scan_set_collection', 'pointer', 'pointer', 'pointer', 'count');
const createCollection = kernelFunction('column_data_collection_create', 'pointer', 'pointer', 'count', 'slot');
const createAppendState = kernelFunction('column_data_collection_append_state_create', 'pointer', 'slot');
const appendChunk = kernelFunction('column_data_collection_append', 'pointer', 'pointer', 'pointer');
const destroyScan = destructor('replacement_scan');
const destroyName = destructor('qname');
const destroyAppendState = destructor('column_data_collection_append_state');
const destroyCollection = destructor('column_data_collection');

/** For each buffer's table name, what gives its rows to the statement that is being bound. */
const collectionByName = new Map<string, (context: Pointer) => Pointer>();
let nextId = 1;

const resolveBufferName = kernelCallback(2, (reference, context) => {
  const name = unresolvedName.create(reference);
  const part: Text = { ptr: null, len: 0 };
  namePart(name, 0, part);
  const collection = collectionByName.get(fromText(part));
  destroyName(name);
  if (collection) claimName(reference, collection(context), null, 0);
});

export function registerRowBuffers(instance: Pointer): void {
  const scan = createScan.create(instanceFactory.create(instance));
  setScanCallback(scan, resolveBufferName);
  registerScan(instance, scan);
  destroyScan(scan);
}

export interface BufferColumn {
  readonly name: string;
  /** Leave it out for batches that another kernel streamed losslessly: they bring their own types. */
  readonly type?: string;
}

/** Arrow batches taken into the kernel, where they count against its memory limit and spill beyond it. */
export class RowBuffer {
  readonly #name = `springbok_rows_${nextId++}`;
  readonly #columns: readonly BufferColumn[];
  readonly #connect: () => Connection;
  /** The importer works in this connection's context, so the connection outlives it. */
  #connection: Connection | undefined;
  #importer: Importer | undefined;
  #collection = 0n;
  #appendState = 0n;
  /** For each column, the type to cast to, unless it was imported as that. */
  #casts: readonly (string | undefined)[] = [];
  #arrowTypes: string | undefined;
  #appends: Promise<unknown> = Promise.resolve();
  #sealed = false;
  #rowCount = 0;

  constructor(columns: readonly BufferColumn[], connect: () => Connection) {
    this.#columns = columns;
    this.#connect = connect;
  }

  get rowCount(): number {
    return this.#rowCount;
  }

  /** Batches match the columns by position, share one Arrow schema, and are stored in the order of the calls. */
  append(batch: arrow.RecordBatch): Promise<void> {
    if (this.#sealed) throw new SpringbokError('INTERNAL', 'The row buffer takes no more batches');
    const appended = this.#appends.then(() => this.#append(batch));
    this.#appends = appended;
    return appended;
  }

  /** Ends the input, and gives a SELECT of the rows with the declared names and types, for any connection. */
  async seal(): Promise<string> {
    this.#sealed = true;
    await this.#appends;
    this.#closeImporter();
    if (this.#collection === 0n) return emptySelect(this.#columns.map(({ name, type = '"NULL"' }) => ({ name, type })));
    const list = this.#columns.map(({ name }, index) => {
      const stored = `col${index + 1}`;
      const cast = this.#casts[index];
      return `${cast ? `CAST(${stored} AS ${cast})` : stored} AS ${quoteName(name)}`;
    });
    return `SELECT ${list.join(', ')} FROM ${this.#name}`;
  }

  /** Frees the rows. No statement that reads them may be running. */
  async drop(): Promise<void> {
    this.#sealed = true;
    await this.#appends.catch(() => undefined);
    this.#closeImporter();
    collectionByName.delete(this.#name);
    const collection = this.#collection;
    this.#collection = 0n;
    if (collection !== 0n) await destroyCollection.async(collection);
  }

  async #append(batch: arrow.RecordBatch): Promise<void> {
    if (batch.numRows === 0 && this.#columns.every(({ type }) => type)) return;
    const arrowTypes = batch.schema.fields.map((field) => String(field.type)).join();
    if (this.#arrowTypes === undefined) {
      this.#arrowTypes = arrowTypes;
      await this.#open(batch.schema);
    }
    if (arrowTypes !== this.#arrowTypes || batch.numCols !== this.#columns.length) {
      throw new SpringbokError('INTERNAL', `A batch of (${arrowTypes}) does not fit its table (${this.#arrowTypes})`);
    }
    if (batch.numRows === 0) return;
    const chunk = await (this.#importer as Importer).importAsync(batch.data.children);
    await appendChunk.async(this.#collection, this.#appendState, chunk).finally(() => destroyChunk(chunk));
    this.#rowCount += batch.numRows;
  }

  /** Binding the buffer's name for the first time gives the context that the importer needs. */
  async #open(schema: arrow.Schema): Promise<void> {
    collectionByName.set(this.#name, (context) => this.#collection || this.#createCollection(context, schema));
    this.#connection = this.#connect();
    await this.#connection.describe(`FROM ${this.#name}`);
    this.#appendState = createAppendState.create(this.#collection);
  }

  #createCollection(context: Pointer, schema: arrow.Schema): Pointer {
    this.#importer = new Importer(context, schema.fields);
    const { fields } = this.#importer;
    this.#casts = schema.fields.map((field, index) => {
      const wanted = this.#columns[index]?.type ?? kernelTypeOf(field);
      // An aggregate state has no spelling in SQL. It stays the plain struct that it travelled as.
      return wanted === fields[index]?.type || wanted === 'AGGREGATE_STATE' ? undefined : wanted;
    });
    const types = BigUint64Array.from(fields, (field) => field.handle);
    this.#collection = createCollection.create(contextFactory.create(context), types, fields.length);
    return this.#collection;
  }

  #closeImporter(): void {
    destroyAppendState(this.#appendState);
    this.#importer?.close();
    this.#appendState = 0n;
    this.#importer = undefined;
    this.#connection?.close();
  }
}
