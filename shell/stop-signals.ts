import { OutputClosed } from './output/standard-output.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const CLEAN_UP_DEADLINE_MS = 5000;

let onInterrupt: (() => void) | undefined;

/** From now on SIGINT calls `handler`, and stops nothing. */
export function divertInterrupts(handler: () => void): void {
  onInterrupt = handler;
}

/**
 * Runs `work` with a signal that Ctrl-C and its like abort. Work that then returns has shut down in order. Work that
 * throws was cut short, so the process dies of the signal, which is how a calling script knows to stop as well.
 */
export async function untilStopped(
  work: (stopping: AbortSignal) => Promise<void>,
  cleanUpMs = CLEAN_UP_DEADLINE_MS,
): Promise<void> {
  const stopping = new AbortController();
  let received: NodeJS.Signals | undefined;
  // Not `process.exit`, which waits for running kernel calls.
  const die = (): void => {
    for (const name of STOP_SIGNALS) process.off(name, stop);
    process.kill(process.pid, received);
  };
  // npm and other wrappers pass on a signal that has already reached us, so a second one means nothing.
  const stop = (name: NodeJS.Signals): void => {
    if (name === 'SIGINT' && onInterrupt) {
      onInterrupt();
      return;
    }
    received ??= name;
    stopping.abort();
    setTimeout(die, cleanUpMs).unref();
  };
  for (const name of STOP_SIGNALS) process.on(name, stop);
  try {
    await work(stopping.signal);
  } catch (error) {
    if (error instanceof OutputClosed) return;
    if (!received) throw error;
    die();
  }
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    signal.addEventListener('abort', () => resolve(), { once: true });
  });
}
