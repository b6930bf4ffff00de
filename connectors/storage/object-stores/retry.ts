import { backOff, idleTimeoutMs, TimeoutError, waitFor } from '../timeouts.ts';

const ATTEMPTS = 3;
/** S3 answers SlowDown for as long as it takes to spread a busy prefix, so the wait is this many times the usual one. */
const THROTTLE_TIMEOUT_FACTOR = 3;
const THROTTLE_STATUSES = [429, 503];

export interface RetryPolicy {
  statusOf(error: unknown): number | undefined;
  /** Whether another attempt may succeed after a failure that is neither silence nor throttling. */
  isTransient?(error: unknown): boolean;
  /** How long each attempt may take. */
  readonly timeoutMs?: number;
}

/** Repeats a request to an object store. The SDKs do not retry silence, and give up on throttling within seconds. */
export async function withRetries<Reply>(
  signal: AbortSignal,
  policy: RetryPolicy,
  request: (signal: AbortSignal) => Promise<Reply>,
): Promise<Reply> {
  const deadline = performance.now() + THROTTLE_TIMEOUT_FACTOR * idleTimeoutMs();
  for (let attempt = 1, failures = 0; ; attempt++) {
    try {
      return await waitFor(signal, request, policy.timeoutMs);
    } catch (error) {
      const isWorthRetrying = THROTTLE_STATUSES.includes(policy.statusOf(error) ?? 0)
        ? performance.now() < deadline
        : (error instanceof TimeoutError || policy.isTransient?.(error)) && ++failures < ATTEMPTS;
      if (!isWorthRetrying) throw error;
      await backOff(attempt, signal);
    }
  }
}
