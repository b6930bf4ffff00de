import type { Document } from 'mongodb';
import { type Column, SpringbokError } from '../../../base/index.ts';
import type { AggregateRequest, ResolveRequest, ScanPlan, ScanRequest, Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { Filter } from '../../contracts/filter.ts';
import type { MongoPart, MongoScan } from './connector.ts';
import { idRanges } from './id-ranges.ts';
import { type Grouping, pushGrouping } from './pushdown/group.ts';
import { pushLimit } from './pushdown/limit.ts';
import { matchAll, matchStages } from './pushdown/match.ts';
import { encodeStages, pipelineText } from './pushdown/pipeline-text.ts';
import type { StoredField, Target } from './pushdown/stored-field.ts';
import { columnOf, type Field, fieldNamed, isPathName } from './schema/field.ts';
import type { Server } from './server.ts';
import { unsteadyIndexesOf } from './unsteady-indexes.ts';
import { WIDEN_SAMPLE } from './url.ts';
import type { Selection } from './values/document-reader.ts';

type Rows = Pick<MongoScan, 'columns' | 'selection' | 'suspects' | 'emptyResult' | 'unsteadyIndexes'>;

const USUAL_GROUPS = 1000;

/** Whether a filter is likely to keep most documents. For any other, ranges of `_id` could displace a better index. */
const keepsMost = (filter: Filter): boolean =>
  filter.kind === 'isNotNull' || filter.kind === 'notIn' || (filter.kind === 'compare' && filter.op === '<>');

function selectionOf(fields: readonly Field[], strict: readonly StoredField[], refusesOtherFields = false): Selection {
  const checked = new Set(strict.map(({ root }) => root).filter((root) => !fields.includes(root)));
  return { fields: [...fields, ...checked], strictPaths: strict.map(({ paths }) => paths[0]), refusesOtherFields };
}

export class CollectionTable implements Table {
  readonly name: string;
  readonly columns: readonly Column[];
  readonly estimatedRows: number;
  readonly unknownColumnAdvice: string | undefined;
  readonly hasSampledTypes: boolean;
  readonly #server: Server;
  readonly #target: Target;
  readonly #request: ResolveRequest;

  constructor(server: Server, target: Target, request: ResolveRequest) {
    this.name = target.collection.name;
    this.columns = target.schema.fields.map(columnOf);
    this.estimatedRows = target.schema.estimatedRows;
    const { sampled } = target.schema;
    this.unknownColumnAdvice =
      sampled === undefined ? undefined : `The columns of ${this.name} come from ${sampled} documents. ${WIDEN_SAMPLE}`;
    this.hasSampledTypes = sampled !== undefined;
    this.#server = server;
    this.#target = target;
    this.#request = request;
  }

  async planScan({ columns, filters, limit }: ScanRequest, context: PlanContext): Promise<ScanPlan> {
    const { collection, schema } = this.#target;
    const fields = columns.map(({ name }) => this.#field(schema.fields, name));
    const match = matchAll(this.#target, filters);
    const limited = pushLimit(this.#target, match, limit);
    const isStar =
      new Set(fields).size === schema.fields.length &&
      fields.some(({ name }) => !this.#request.mentionedNames.has(name.toLowerCase()));
    const selection = selectionOf(fields, limited?.fields ?? [], isStar);
    const projection = isStar ? [] : this.#projection(selection.fields);
    const pipelines = (limited?.pipelines ?? [matchStages(match.query)]).map((stages) => [...stages, ...projection]);
    const isBroad = !limited && (!match.query || filters.every(keepsMost));
    const ranges = isBroad ? await idRanges(this.#server, collection, context.signal) : [];
    const unsteadyIndexes = unsteadyIndexesOf(this.#target, limited?.fields ?? match.fields, filters);
    return this.#plan(pipelines, { columns, selection, unsteadyIndexes }, ranges, context);
  }

  pushAggregate(request: AggregateRequest): Table | undefined {
    const grouping = pushGrouping(this.#target, request);
    if (!grouping) return undefined;
    const isGrouped = request.groupBy.length > 0;
    return {
      name: this.name,
      columns: grouping.columns.map(({ name, type }) => ({ name, type })),
      estimatedRows: isGrouped ? Math.min(this.estimatedRows, USUAL_GROUPS) : 1,
      planScan: ({ columns }, context) => this.#planGroups(grouping, columns, request, context),
    };
  }

  #planGroups(
    grouping: Grouping,
    columns: readonly Column[],
    { groupBy, filters }: AggregateRequest,
    context: PlanContext,
  ): Promise<ScanPlan> {
    const all = grouping.columns.map(({ name, fieldType }) => ({
      name,
      spellings: [name],
      bsonTypes: [],
      type: fieldType,
    }));
    const fields = columns.map(({ name }) => this.#field(all, name));
    const zeros = Object.fromEntries(grouping.columns.filter(({ isCount }) => isCount).map(({ name }) => [name, 0]));
    const unsteadyIndexes = unsteadyIndexesOf(this.#target, matchAll(this.#target, filters).fields, filters);
    const rows = {
      columns,
      selection: selectionOf(fields, []),
      suspects: selectionOf([], grouping.fields),
      unsteadyIndexes,
    };
    return this.#plan([grouping.pipeline], groupBy.length > 0 ? rows : { ...rows, emptyResult: zeros }, [], context);
  }

  #field(fields: readonly Field[], name: string): Field {
    const field = fieldNamed(fields, name);
    if (!field) throw new SpringbokError('INTERNAL', `${this.name} has no column '${name}'`);
    return field;
  }

  #projection(fields: readonly Field[]): Document[] {
    const stored = fields.flatMap(({ spellings }) => spellings);
    if (!stored.every(isPathName)) return [];
    const names = [...new Set(['_id', ...stored])];
    const { schema } = this.#target;
    if (schema.sampled !== undefined && names.length > 1) {
      // Dropping the known fields leaves in any other spelling of these, for the reader to report.
      const unwanted = schema.fields
        .flatMap(({ spellings }) => spellings)
        .filter((name) => isPathName(name) && !names.includes(name));
      return unwanted.length > 0 ? [{ $unset: unwanted }] : [];
    }
    return [{ $project: Object.fromEntries(names.map((name) => [name, 1])) }];
  }

  async #plan(
    pipelines: readonly (readonly Document[])[],
    rows: Rows,
    ranges: Document[],
    context: PlanContext,
  ): Promise<ScanPlan<MongoScan, MongoPart>> {
    const { database, collection, size, isCapped } = this.#target.collection;
    const snapshot = isCapped ? undefined : await this.#server.snapshotOf(this.#request.query ?? context);
    const { sampled } = this.#target.schema;
    const { source, url } = this.#server;
    const queries = ranges.length > 0 ? ranges : [undefined];
    const splits = queries.map((query) => ({
      part: encodeStages(matchStages(query)),
      label: query ? `${collection} ${pipelineText(query)}` : collection,
      bytes: Math.ceil((size?.bytes ?? this.estimatedRows) / queries.length),
      cacheBytes: 0,
    }));
    const location = {
      source,
      url,
      database,
      collection,
      snapshot,
      table: this.name,
      isSampled: sampled !== undefined,
    };
    return {
      connector: 'mongodb',
      scan: { ...location, ...rows, pipelines: pipelines.map(encodeStages), splitCount: splits.length },
      splits,
      notes: [
        ...pipelines.map((pipeline) => `pipeline: ${pipelineText(pipeline)}`),
        ...(snapshot === undefined ? ['read without a snapshot'] : []),
        ...(sampled === undefined ? [] : [`columns inferred from ${sampled} documents`]),
      ],
    };
  }
}
