import { SpringbokError } from '../../../base/errors.ts';
import { TtlCache } from '../../../base/index.ts';
import { cannotRead, reasonOf } from '../failures.ts';
import { splitAddress } from '../locations.ts';
import { backOff, idleTimeoutMs, TimeoutError } from '../timeouts.ts';
import { clusterCache, type Target } from './target.ts';
import { getJmx, getJson, getText, operationUrl, type Parameters, Refusal } from './webhdfs.ts';

const ROUNDS_WITHOUT_AN_ANSWER = 3;
const NOT_READY = /\b(Standby|ObserverRetryOnActive|Retriable|SafeMode)Exception\b/;
const WEB_PORT_ADVICE = 'set HADOOP_CONF_DIR or write webhdfs://host:port/';
const NOT_ACTIVE_STATUS = 405;

class NotActive extends Error {
  constructor() {
    super('it is a standby or an Observer');
  }
}

/** The NameNode that last served each cluster. */
const lastServers = clusterCache(new Map<string, string>());
/** An active NameNode must step down or restart before it can become an Observer, which takes longer than this. */
const latelyActive = clusterCache(new TtlCache<true>(1000, 100));
const rpcPorts = clusterCache(new TtlCache<string>(60_000, 100));

/** Gives this field of the active NameNode's reply. */
export function askNameNode<Reply>(target: Target, parameters: Parameters, field: string): Promise<Reply> {
  return callNameNode(target, parameters, async (url, signal) => {
    const reply = await getJson<Record<string, Reply>>(url, signal);
    if (!reply[field] && reply[field] !== false) throw new Refusal(200, '');
    return reply[field] as Reply;
  });
}

/** Calls whichever NameNode is active. Waits out a failover or safe mode. */
export async function callNameNode<Reply>(
  target: Target,
  parameters: Parameters,
  call: (url: URL, signal: AbortSignal) => Promise<Reply>,
): Promise<Reply> {
  const cluster = target.nameNodes.join();
  const deadline = performance.now() + idleTimeoutMs();
  for (let round = 1; ; round++) {
    const failures = new Map<string, unknown>();
    for (const address of new Set([lastServers.get(cluster) ?? [], target.nameNodes].flat())) {
      try {
        await checkActive(target, address);
        await checkSameCluster(target, address);
        const reply = await call(operationUrl(target, address, parameters), target.signal);
        lastServers.set(cluster, address);
        return reply;
      } catch (error) {
        const final = finalError(error, target);
        if (final?.code === 'NOT_FOUND') lastServers.set(cluster, address);
        if (final) throw final;
        failures.set(address, error);
      }
    }
    const errors = [...failures.values()];
    const worthAnotherRound = errors.some(isNotReady)
      ? performance.now() < deadline
      : round < ROUNDS_WITHOUT_AN_ANSWER && !errors.some((error) => error instanceof TimeoutError);
    if (!worthAnotherRound) throw noNameNode(target, failures);
    await backOff(round, target.signal);
  }
}

/** An Observer answers WebHDFS from a copy of the namespace that may be minutes old, and its replies do not say so. */
async function checkActive({ protocol, signal }: Target, address: string): Promise<void> {
  await latelyActive.getOrLoad(address, async () => {
    await getText(new URL(`${protocol}://${address}/isActive`), signal).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      // Releases that lack this page have no Observers.
      if (error.status === NOT_ACTIVE_STATUS) throw new NotActive();
    });
    return true;
  });
}

/** A host may have several NameNodes, and the one on the usual web port need not be the one that the location names. */
async function checkSameCluster(target: Target, address: string): Promise<void> {
  const { expectedRpcPort, location } = target;
  if (!expectedRpcPort) return;
  const port = await rpcPorts.getOrLoad(address, async () => {
    const asking = getJmx(target, address, 'NameNodeStatus', 'HostAndPort');
    // A NameNode may show this to administrators only.
    return splitAddress(await asking.catch((error) => (error instanceof Refusal ? '' : Promise.reject(error)))).port;
  });
  if (port === '' || port === expectedRpcPort) return;
  const reason = `the NameNode at ${address} has the RPC port ${port}, so it may be another cluster's. To choose one, ${WEB_PORT_ADVICE}`;
  throw cannotRead('INVALID_QUERY', location, reason);
}

function isNotReady(error: unknown): boolean {
  if (error instanceof NotActive) return true;
  return error instanceof Refusal && NOT_READY.test(`${error.exception} ${error.message}`);
}

function finalError(error: unknown, target: Target): SpringbokError | undefined {
  if (error instanceof SpringbokError) return error;
  if (!(error instanceof Refusal)) return undefined;
  const final = error.asFinalError(target);
  if (final || isNotReady(error) || !error.exception || error.status >= 500) return final;
  return cannotRead('INVALID_QUERY', target.location, reasonOf(error), { cause: error });
}

function noNameNode(target: Target, failures: ReadonlyMap<string, unknown>): SpringbokError {
  const tried = [...failures].map(([address, error]) => `${address}: ${reasonOf(error)}`).join('; ');
  const hint = target.guessed ? `. If its web port is another, ${WEB_PORT_ADVICE}` : '';
  return cannotRead('UNAVAILABLE', target.location, `no NameNode is available (${tried})${hint}`);
}
