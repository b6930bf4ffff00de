import { mapBounded } from '../../../base/index.ts';
import type { Version } from '../../contracts/connector.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { checkPermission } from '../../storage/index.ts';
import { fileOf } from '../lake/named-files.ts';
import { readActions } from './actions.ts';
import type { Log } from './log.ts';
import type { DeltaState } from './state.ts';

/** A commit's time is that of its file, unless the table keeps times in its commits. `newest` is the table's current state. */
export async function historyOf({ commits }: Log, newest: DeltaState, context: ReadContext): Promise<Version[]> {
  const { 'delta.enableInCommitTimestamps': keepsTimes, 'delta.inCommitTimestampEnablementVersion': since } =
    newest.configuration;
  const firstTimed = keepsTimes?.toLowerCase() === 'true' ? Number(since ?? 0) : Infinity;
  const sorted = [...commits].sort(([a], [b]) => a - b);
  const times = await mapBounded(sorted, 16, async ([version, file]) => {
    if (version < firstTimed) return file.modified ?? 0;
    await checkPermission(file, context);
    return (await readActions(fileOf(file), context))[0]?.commitInfo?.inCommitTimestamp ?? file.modified ?? 0;
  });
  let latest = -Infinity;
  return sorted.map(([version], at) => {
    const own = times[at] as number;
    // Writers' clocks differ, and a later version must have a later time.
    latest = version === firstTimed ? own : Math.max(latest + 1, own);
    return {
      id: BigInt(version),
      parent: version > 0 ? BigInt(version - 1) : undefined,
      time: latest,
      isAncestor: true,
    };
  });
}
