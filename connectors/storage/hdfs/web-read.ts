import { SpringbokError } from '../../../base/errors.ts';
import { TtlCache } from '../../../base/index.ts';
import { exactChunksOf } from '../bodies.ts';
import { cannotRead, reasonOf } from '../failures.ts';
import { countBytes } from '../scan-metrics.ts';
import type { ByteRange, FileInfo, StorageContext } from '../storage.ts';
import { backOff, TimeoutError } from '../timeouts.ts';
import { blocksOf, forgetBlocksOf } from './blocks.ts';
import { askNameNode } from './namenodes.ts';
import { checkUnchanged } from './namespace.ts';
import { deadDataNodes, type Route, rankRoutes } from './routes.ts';
import { clusterCache, type Target } from './target.ts';
import { getBody, operationUrl, Refusal } from './webhdfs.ts';

const ROUNDS_WITHOUT_PROGRESS = 3;

const rpcAddresses = clusterCache(new TtlCache<string>(60_000, 100));

export interface FileRead {
  readonly target: Target;
  readonly file: FileInfo;
  readonly context: StorageContext;
}

/** Tries every replica, and goes on at the same byte when one fails. */
export async function readFromWeb(fileRead: FileRead, range: ByteRange): Promise<Buffer> {
  const { target, file, context } = fileRead;
  const chunks: Uint8Array[] = [];
  let { start } = range;
  let rounds = 0;
  const failures = new Map<string, unknown>();
  while (start < range.end) {
    const block = (await blocksOf(target, file)).find(({ end }) => end > start);
    const routes = await rankRoutes(block?.routes ?? [], context);
    const route = routes.find(({ webAddress }) => !failures.has(webAddress));
    if (!block || !route) {
      await prepareNextRound(fileRead, start, ++rounds, failures);
      failures.clear();
      continue;
    }
    try {
      for await (const chunk of readFrom(route, target, { start, end: Math.min(block.end, range.end) })) {
        start += chunk.length;
        rounds = 0;
        failures.clear();
        countBytes(context.metrics, 'hdfs', route.isPaired ? 'local' : 'remote', chunk.length);
        chunks.push(chunk);
      }
    } catch (error) {
      if (error instanceof SpringbokError) throw error;
      if (!(error instanceof Refusal)) deadDataNodes.set(route.webAddress, true);
      const final = error instanceof Refusal && error.asFinalError(target);
      if (final) throw final;
      failures.set(route.webAddress, error);
    }
  }
  // One write to the cache is much cheaper than one for each of the socket's reads.
  return Buffer.concat(chunks);
}

async function* readFrom(route: Route, target: Target, { start, end }: ByteRange): AsyncIterable<Uint8Array> {
  const namenoderpcaddress = await rpcAddressOf(target);
  const length = end - start;
  const url = operationUrl(target, route.webAddress, { op: 'OPEN', namenoderpcaddress, offset: start, length });
  yield* exactChunksOf(await getBody(url, target.signal), length, target.signal);
}

/** Every replica has failed. The file may have changed or the block moved, so what is remembered is asked again. */
async function prepareNextRound(
  { target, file, context }: FileRead,
  offset: number,
  rounds: number,
  failures: ReadonlyMap<string, unknown>,
): Promise<void> {
  await checkUnchanged(target, file);
  forgetBlocksOf(target, file);
  rpcAddresses.delete(target.nameNodes.join());
  const allSilent = failures.size > 0 && [...failures.values()].every((error) => error instanceof TimeoutError);
  if (rounds < ROUNDS_WITHOUT_PROGRESS && !allSilent) return backOff(rounds, context.signal);
  const tried = [...failures].map(([address, error]) => `${address}: ${reasonOf(error)}`).join('; ');
  const reason = `no DataNode serves the block at byte ${offset} (${tried || 'it has no live replica'})`;
  throw cannotRead('UNAVAILABLE', file.location, reason);
}

/** The name by which DataNodes know the NameNode, which only its own redirects tell. */
function rpcAddressOf(target: Target): Promise<string> {
  return rpcAddresses.getOrLoad(target.nameNodes.join(), async () => {
    const redirect = await askNameNode<string>(target, { op: 'OPEN', noredirect: 'true' }, 'Location');
    const address = new URL(redirect).searchParams.get('namenoderpcaddress');
    if (address) return address;
    throw cannotRead('UNSUPPORTED', target.location, 'the server is a gateway such as HttpFS. Name a NameNode instead');
  });
}
