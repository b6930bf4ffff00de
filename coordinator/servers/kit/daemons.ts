import type { DaemonStatus } from '../../../impalad/index.ts';
import type { Engine } from '../../engine.ts';
import { totalBytes } from '../../execution/profile/figures.ts';
import type { DaemonUsage, DaemonView } from '../api.ts';

const STATUS_TIMEOUT_MS = 2000;

type Surveyed = Omit<DaemonView, 'usage'> & { readonly status: DaemonStatus | undefined };

/** Asks every daemon how it is, and the coordinator's own last. */
export function surveyDaemons({ cluster, ownDaemon }: Engine): Promise<Surveyed[]> {
  const { members, draining } = cluster;
  const dataNodes = cluster.pairWithDataNodes(members, []);
  const timeout = AbortSignal.timeout(STATUS_TIMEOUT_MS);
  return Promise.all(
    [...members, ...draining, ownDaemon].map(async (member): Promise<Surveyed> => {
      const status = await member.worker.status(timeout).catch(() => undefined);
      return {
        name: member.address.name,
        role: member === ownDaemon ? 'coordinator' : 'daemon',
        state: !status ? 'silent' : draining.includes(member) ? 'draining' : 'ready',
        dataNode: dataNodes.get(member) ?? member.dataNode,
        status,
      };
    }),
  );
}

function usageOf({ memory, hot, cache, threads, runningTasks, scan }: DaemonStatus): DaemonUsage {
  return {
    memory,
    hot,
    cache,
    threads,
    runningTasks,
    rowsScanned: scan.rowsScanned,
    bytesRead: totalBytes(scan.bytesRead),
  };
}

export async function listDaemons(engine: Engine): Promise<DaemonView[]> {
  return (await surveyDaemons(engine)).map(({ status, ...daemon }) => ({
    ...daemon,
    usage: status && usageOf(status),
  }));
}
