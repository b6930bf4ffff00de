import type { AsOf, Version } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { Lake, LakeEntry } from '../lake/lake.ts';
import { keptByConstants } from '../lake/pruning.ts';
import { tableOfLake } from '../lake/snapshot.ts';
import { noSuchVersion, versionAt } from '../lake/versions.ts';
import { withOpenedFolders } from '../scan/opened-folders.ts';
import type { TableFormatModule, TablePlace } from '../table-format.ts';
import { historyOf } from './history.ts';
import { type Log, listLog, newestSegment, segmentOf } from './log.ts';
import { findVector, locate } from './paths.ts';
import { type DeltaState, stateOf } from './state.ts';
import { statisticsTest } from './statistics.ts';

async function versionsIn(log: Log, place: TablePlace, context: PlanContext): Promise<Version[]> {
  return historyOf(log, await stateOf(segmentOf(log, log.newest, place), place, context), context);
}

async function stateAsOf(place: TablePlace, asOf: AsOf | undefined, context: PlanContext): Promise<DeltaState> {
  if (!asOf) return stateOf(await newestSegment(place, context), place, context);
  const log = await listLog(place, context);
  const version =
    'time' in asOf ? String(versionAt(await versionsIn(log, place, context), asOf.time, place.name).id) : asOf.version;
  if (!/^\d+$/.test(version) || Number(version) > log.newest) throw noSuchVersion(version, place.name);
  return stateOf(segmentOf(log, Number(version), place), place, context);
}

function lakeOf(state: DeltaState, place: TablePlace): Lake {
  const { columns, partitions, partitionColumns, fileCount, estimatedRows } = state;
  return {
    ...{ ...place, version: state, columns, estimatedRows },
    needsIds: state.usesIds,
    isPartitioned: partitionColumns.length > 0,
    async plan(request, context) {
      const kept = await keptByConstants(partitions, partitionColumns, request, context);
      const mayMatch = statisticsTest(request.filters, columns);
      const files = kept.flatMap(({ constants, files: own }) =>
        own.filter(mayMatch).map((file) => ({ ...file, constants })),
      );
      const entries = files
        .sort((a, b) => a.position - b.position)
        .map(
          ({ add: { path, deletionVector: vector }, origin, rows = 0, constants }): LakeEntry => ({
            location: locate(path, place.location, origin),
            format: 'parquet',
            constants,
            leastRows: Math.max(0, rows - (vector?.cardinality ?? 0)),
            findDeletes: vector ? async (own) => [await findVector(vector, origin, place, own)] : undefined,
          }),
        );
      const vectors = entries.filter(({ findDeletes }) => findDeletes).length;
      const notes = [
        `format: delta, version ${state.version}`,
        `files: ${entries.length}${entries.length < fileCount ? ` of ${fileCount}, pruned by metadata` : ''}`,
        ...(vectors > 0 ? [`deletion vectors: ${vectors}`] : []),
      ];
      return { entries, isWhole: entries.length === fileCount, notes };
    },
    history: async (context) => versionsIn(await listLog(place, context), place, context),
  };
}

export const resolveAt: TableFormatModule['resolveAt'] = async (place, request, context) => {
  const load = (): Promise<DeltaState> =>
    stateAsOf(place, request.asOf, withOpenedFolders(context, place.openedFolders));
  const state = await (context.snapshot?.once(JSON.stringify(['delta', place.location, request.asOf]), load) ?? load());
  return tableOfLake(lakeOf(state, place), request, context);
};
