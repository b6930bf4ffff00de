import { throwIfCancelled } from '../../../base/errors.ts';
import { TtlCache } from '../../../base/index.ts';
import type { BlockRead } from './blocks.ts';
import { checkedRange } from './chunk-checksums.ts';
import { deadDataNodes, type Route } from './routes.ts';
import { clusterCache } from './target.ts';
import { Silence, TransferConnection } from './transfer-connection.ts';
import { BadReplica, READ_IS_DONE, readReply, readRequest } from './transfer-messages.ts';

/** A firewall, block tokens and wire encryption each shut us out, and finding that out may take seconds. */
const closedPorts = clusterCache(new TtlCache<true>(300_000, 10_000));

/** Checksummed bytes of a block from a DataNode's transfer port. Undefined for any fault, as WebHDFS can still be asked. */
export async function transferBlock(route: Route, read: BlockRead, signal: AbortSignal): Promise<Buffer | undefined> {
  const { holder } = route;
  const { replica, range, room } = read;
  while (holder && !closedPorts.get(holder)) {
    throwIfCancelled(signal);
    const reused = TransferConnection.takeIdle(holder);
    try {
      const connection = reused ?? new TransferConnection(holder);
      const reply = await connection.exchange(readRequest(replica, range), readReply(range, room), signal);
      const bytes = await checkedRange(reply, range);
      if (bytes) connection.release(READ_IS_DONE);
      else connection.close();
      return bytes;
    } catch (error) {
      throwIfCancelled(signal);
      if (error instanceof BadReplica) break;
      if (error instanceof Silence) deadDataNodes.set(route.webAddress, true);
      // The DataNode may have closed an idle connection just as it was taken.
      if (!reused || error instanceof Silence) closedPorts.set(holder, true);
    }
  }
  return undefined;
}
