import { SpringbokError, throwIfCancelled } from '../../../kernel/errors.ts';
import { cutInto } from '../../cache/ranges.ts';
import { ShortMemory } from '../../cache/short-memory.ts';
import { countBytes } from '../../scan-metrics.ts';
import { exactChunksOf } from '../bodies.ts';
import { cannotRead, checkRange, reasonOf } from '../failures.ts';
import { backOff, TimeoutError } from '../patience.ts';
import type { ByteRange, FileInfo, StorageContext } from '../storage.ts';
import { blocksOf, forgetBlocksOf, type Route } from './blocks.ts';
import { isSameDataNode } from './datanodes.ts';
import { dataFolders, readLocalBlock } from './local-blocks.ts';
import { askNameNode } from './namenodes.ts';
import { checkUnchanged } from './namespace.ts';
import type { Target } from './target.ts';
import { getBody, operationUrl, Refusal } from './webhdfs.ts';

const ROUNDS_WITHOUT_PROGRESS = 3;
const MAX_UNCHECKED_BYTES = 8 << 20;

const deadDataNodes = new ShortMemory<true>(30_000, 10_000);
const rpcAddresses = new ShortMemory<string>(60_000, 100);

interface Reading {
  readonly target: Target;
  readonly file: FileInfo;
  readonly context: StorageContext;
}

interface RankedRoute extends Route {
  readonly isPaired: boolean;
}

export async function* readRange(reading: Reading, range: ByteRange): AsyncIterable<Uint8Array> {
  const { target, file, context } = reading;
  checkRange(file, range);
  if (dataFolders().length === 0) return yield* readFromDataNodes(reading, range);
  for (const { start, end, replica } of await blocksOf(target, file, context.signal)) {
    const wanted = { start: Math.max(start, range.start), end: Math.min(end, range.end) };
    for (const part of wanted.start < wanted.end ? cutInto(wanted, MAX_UNCHECKED_BYTES) : []) {
      throwIfCancelled(context.signal);
      const bytes = replica && (await readLocalBlock(replica, { start: part.start - start, end: part.end - start }));
      if (bytes) countBytes(context.metrics, 'hdfs', 'local', bytes.length);
      yield* bytes ? [bytes] : readFromDataNodes(reading, part);
    }
  }
}

/** DataNodes open files by path, so bytes are held back until the NameNode confirms that the file is the same. */
async function* readFromDataNodes(reading: Reading, range: ByteRange): AsyncIterable<Uint8Array> {
  const { target, file, context } = reading;
  let unchecked: Uint8Array[] = [];
  let [checkedEnd, end] = [range.start, range.start];
  try {
    for await (const chunk of readBlocks(reading, range)) {
      unchecked.push(chunk);
      end += chunk.length;
      if (end < range.end && end - checkedEnd < MAX_UNCHECKED_BYTES) continue;
      await checkUnchanged(target, file, context.signal);
      // One write to the cache is much cheaper than one for each of the socket's reads.
      yield Buffer.concat(unchecked);
      [unchecked, checkedEnd] = [[], end];
    }
  } catch (error) {
    if (error instanceof SpringbokError && error.code === 'NOT_FOUND')
      await checkUnchanged(target, file, context.signal);
    throw error;
  }
}

export function forgetDataNodes(): void {
  deadDataNodes.clear();
  rpcAddresses.clear();
}

async function* readBlocks(reading: Reading, range: ByteRange): AsyncIterable<Uint8Array> {
  const { target, file, context } = reading;
  let { start } = range;
  let rounds = 0;
  const failures = new Map<string, unknown>();
  while (start < range.end) {
    const block = (await blocksOf(target, file, context.signal)).find(({ end }) => end > start);
    const routes = await rankRoutes(block?.routes ?? [], context);
    const route = routes.find(({ webAddress }) => !failures.has(webAddress));
    if (!block || !route) {
      await prepareNextRound(reading, start, ++rounds, failures);
      failures.clear();
      continue;
    }
    try {
      for await (const chunk of readFrom(route, reading, { start, end: Math.min(block.end, range.end) })) {
        start += chunk.length;
        rounds = 0;
        failures.clear();
        countBytes(context.metrics, 'hdfs', route.isPaired ? 'local' : 'remote', chunk.length);
        yield chunk;
      }
    } catch (error) {
      if (error instanceof SpringbokError) throw error;
      if (!(error instanceof Refusal)) deadDataNodes.set(route.webAddress, true);
      const final = error instanceof Refusal && error.asFinalError(target);
      if (final) throw final;
      failures.set(route.webAddress, error);
    }
  }
}

async function* readFrom(route: Route, reading: Reading, { start, end }: ByteRange): AsyncIterable<Uint8Array> {
  const { target, context } = reading;
  const namenoderpcaddress = await rpcAddressOf(reading);
  const length = end - start;
  const url = operationUrl(target, route.webAddress, { op: 'OPEN', namenoderpcaddress, offset: start, length });
  yield* exactChunksOf(await getBody(url, context.signal), length, context.signal);
}

/** Live DataNodes before those that failed lately, and of those the paired one first. */
async function rankRoutes(routes: readonly Route[], { dataNode }: StorageContext): Promise<RankedRoute[]> {
  const ranked: RankedRoute[] = [];
  for (const route of routes) {
    const isPaired = !!dataNode && !!route.holder && (await isSameDataNode(dataNode, route.holder));
    ranked.push({ ...route, isPaired });
  }
  const rank = (route: RankedRoute): number => (deadDataNodes.get(route.webAddress) ? 2 : 0) + (route.isPaired ? 0 : 1);
  return ranked.sort((first, second) => rank(first) - rank(second));
}

/** Every replica has failed. The file may have changed or the block moved, so what is remembered is asked again. */
async function prepareNextRound(
  { target, file, context }: Reading,
  offset: number,
  rounds: number,
  failures: ReadonlyMap<string, unknown>,
): Promise<void> {
  await checkUnchanged(target, file, context.signal);
  forgetBlocksOf(target, file);
  rpcAddresses.delete(target.nameNodes.join());
  const allSilent = failures.size > 0 && [...failures.values()].every((error) => error instanceof TimeoutError);
  if (rounds < ROUNDS_WITHOUT_PROGRESS && !allSilent) return backOff(rounds, context.signal);
  const tried = [...failures].map(([address, error]) => `${address}: ${reasonOf(error)}`).join('; ');
  const reason = `no DataNode serves the block at byte ${offset} (${tried || 'it has no live replica'})`;
  throw cannotRead('UNAVAILABLE', file.location, reason);
}

/** The name by which DataNodes know the NameNode, which only its own redirects tell. */
function rpcAddressOf({ target, context }: Reading): Promise<string> {
  return rpcAddresses.getOrLoad(target.nameNodes.join(), async () => {
    const redirect = await askNameNode<string>(target, { op: 'OPEN', noredirect: 'true' }, 'Location', context.signal);
    const address = new URL(redirect).searchParams.get('namenoderpcaddress');
    if (address) return address;
    throw cannotRead('UNSUPPORTED', target.location, 'the server is a gateway such as HttpFS. Name a NameNode instead');
  });
}
