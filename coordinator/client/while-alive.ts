import { abortScope, SpringbokError } from '../../base/index.ts';
import { isAnswering, type Peer } from '../../impalad/index.ts';

const PROBE_EVERY_S = 5;
const SILENCE_LIMIT_S = 30;

/**
 * A server's items, unless it freezes or its network goes. A statement may rightly send nothing for hours, so a silent
 * server is asked whether it is there. Seconds are counted and not read from the clock, as the client may be suspended.
 */
export async function* whileAlive<Item>(
  peer: Peer,
  signal: AbortSignal,
  itemsOf: (signal: AbortSignal) => AsyncIterable<Item>,
): AsyncGenerator<Item> {
  const scope = abortScope(signal);
  const probes = new AbortController();
  let [silentSeconds, isWaiting] = [0, true];
  const probe = async (): Promise<void> => {
    if (await isAnswering(peer, probes.signal)) silentSeconds = 0;
  };
  const timer = setInterval(() => {
    if (!isWaiting || ++silentSeconds % PROBE_EVERY_S !== 0) return;
    if (silentSeconds < SILENCE_LIMIT_S) return void probe();
    const problem = `Cannot reach ${peer.description}: it has not answered for ${SILENCE_LIMIT_S} s`;
    scope.abort(new SpringbokError('UNAVAILABLE', `${problem}. A write may or may not have been made`));
  }, 1000).unref();
  try {
    for await (const item of itemsOf(scope.signal)) {
      isWaiting = false;
      yield item;
      [silentSeconds, isWaiting] = [0, true];
    }
  } finally {
    clearInterval(timer);
    probes.abort();
    scope.detach();
  }
}
