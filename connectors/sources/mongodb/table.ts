import type { Document } from 'mongodb';
import { type Column, SpringbokError, unique } from '../../../base/index.ts';
import type { AggregateRequest, ResolveRequest, ScanPlan, Table } from '../../contracts/connector.ts';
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
import type { Schema } from './schema/infer-schema.ts';
import type { Server } from './server.ts';
import { unsteadyIndexesOf } from './unsteady-indexes.ts';
import { WIDEN_SAMPLE } from './url.ts';
import type { Selection } from './values/document-reader.ts';

/** What a scan asks of the server, and how the documents become rows. */
interface Query extends Pick<MongoScan, 'columns' | 'selection' | 'suspects' | 'emptyResult' | 'unsteadyIndexes'> {
  readonly pipelines: readonly (readonly Document[])[];
}

const USUAL_GROUPS = 1000;

/** Whether a filter is likely to keep most documents. For any other, ranges of `_id` could displace a better index. */
const keepsMost = (filter: Filter): boolean =>
  filter.kind === 'isNotNull' || filter.kind === 'notIn' || (filter.kind === 'compare' && filter.op === '<>');

function selectionOf(fields: readonly Field[], strict: readonly StoredField[], refusesOtherFields = false): Selection {
  const checked = new Set(strict.map(({ root }) => root).filter((root) => !fields.includes(root)));
  return { fields: [...fields, ...checked], strictPaths: strict.map(({ paths }) => paths[0]), refusesOtherFields };
}

function requireField(fields: readonly Field[], name: string, { collection }: Target): Field {
  const field = fieldNamed(fields, name);
  if (!field) throw new SpringbokError('INTERNAL', `${collection.name} has no column '${name}'`);
  return field;
}

function projectionOf(fields: readonly Field[], schema: Schema): Document[] {
  const stored = fields.flatMap(({ spellings }) => spellings);
  if (!stored.every(isPathName)) return [];
  const names = unique(['_id', ...stored]);
  if (schema.sampled !== undefined && names.length > 1) {
    // Dropping the known fields keeps any other spelling of the wanted ones, for the reader to report.
    const known = schema.fields.flatMap(({ spellings }) => spellings);
    const unwanted = known.filter((name) => isPathName(name) && !names.includes(name));
    return unwanted.length > 0 ? [{ $unset: unwanted }] : [];
  }
  return [{ $project: Object.fromEntries(names.map((name) => [name, 1])) }];
}

function groupQuery(target: Target, grouping: Grouping, request: AggregateRequest, columns: readonly Column[]): Query {
  const { groupBy, filters } = request;
  const all = grouping.columns.map(({ name, fieldType: type }) => ({ name, spellings: [name], bsonTypes: [], type }));
  const fields = columns.map(({ name }) => requireField(all, name, target));
  const zeros = Object.fromEntries(grouping.columns.filter(({ isCount }) => isCount).map(({ name }) => [name, 0]));
  return {
    pipelines: [grouping.pipeline],
    columns,
    selection: selectionOf(fields, []),
    suspects: selectionOf([], grouping.fields),
    unsteadyIndexes: unsteadyIndexesOf(target, matchAll(target, filters).fields, filters),
    ...(groupBy.length === 0 && { emptyResult: zeros }),
  };
}

export function collectionTable(server: Server, target: Target, request: ResolveRequest): Table {
  const { schema } = target;
  const { name, database, collection, size, isCapped } = target.collection;
  const { sampled, estimatedRows } = schema;
  const isSampled = sampled !== undefined;

  async function plan(query: Query, ranges: Document[], context: PlanContext): Promise<ScanPlan<MongoScan, MongoPart>> {
    const snapshot = isCapped ? undefined : await server.snapshotOf(request.query ?? context);
    const matches = ranges.length > 0 ? ranges : [undefined];
    const splits = matches.map((match) => ({
      part: encodeStages(matchStages(match)),
      label: match ? `${collection} ${pipelineText(match)}` : collection,
      bytes: Math.ceil((size?.bytes ?? estimatedRows) / matches.length),
      cacheBytes: 0,
    }));
    const origin = { source: server.source, url: server.url, database, collection, snapshot, table: name, isSampled };
    return {
      connector: 'mongodb',
      scan: { ...origin, ...query, pipelines: query.pipelines.map(encodeStages), splitCount: splits.length },
      splits,
      notes: [
        ...query.pipelines.map((pipeline) => `pipeline: ${pipelineText(pipeline)}`),
        ...(snapshot === undefined ? ['read without a snapshot'] : []),
        ...(isSampled ? [`columns inferred from ${sampled} documents`] : []),
      ],
    };
  }

  return {
    name,
    columns: schema.fields.map(columnOf),
    estimatedRows,
    unknownColumnAdvice: isSampled
      ? `The columns of ${name} come from ${sampled} documents. ${WIDEN_SAMPLE}`
      : undefined,
    hasSampledTypes: isSampled,

    async planScan({ columns, filters, limit }, context) {
      const fields = columns.map(({ name }) => requireField(schema.fields, name, target));
      const match = matchAll(target, filters);
      const limited = pushLimit(target, match, limit);
      const isStar =
        new Set(fields).size === schema.fields.length &&
        fields.some(({ name }) => !request.mentionedNames.has(name.toLowerCase()));
      const selection = selectionOf(fields, limited?.fields ?? [], isStar);
      const projection = isStar ? [] : projectionOf(selection.fields, schema);
      const pipelines = (limited?.pipelines ?? [matchStages(match.query)]).map((stages) => [...stages, ...projection]);
      const isBroad = !limited && (!match.query || filters.every(keepsMost));
      const ranges = isBroad ? await idRanges(server, target.collection, context.signal) : [];
      const unsteadyIndexes = unsteadyIndexesOf(target, limited?.fields ?? match.fields, filters);
      return plan({ pipelines, columns, selection, unsteadyIndexes }, ranges, context);
    },

    pushAggregate(aggregate) {
      const grouping = pushGrouping(target, aggregate);
      if (!grouping) return undefined;
      return {
        name,
        columns: grouping.columns.map(({ name, type }) => ({ name, type })),
        estimatedRows: aggregate.groupBy.length > 0 ? Math.min(estimatedRows, USUAL_GROUPS) : 1,
        planScan: ({ columns }, context) => plan(groupQuery(target, grouping, aggregate, columns), [], context),
      };
    },
  };
}
